import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage

from flowdemo import prepare_digit
from flowdemo.digits.handwriting import draw_strokes
from flowdemo.digits.scoring import read_digits

SEVEN = [[(-1, 2), (1.2, 2), (-0.3, -1.5)]]
INK = draw_strokes(SEVEN)  # white on black


def painted(ink, paper, mode="RGB", mask=INK):
    return Image.composite(Image.new(mode, mask.size, ink), Image.new(mode, mask.size, paper), mask)


def off_centre():
    page = Image.new("L", (900, 600), 255)
    page.paste(ImageOps.invert(INK), (580, 20))
    return page


def phone_photo():
    """A fine blue pen on unevenly lit, grainy paper with a speck on it: 12 megapixels."""
    mask = Image.new("L", (750, 1000))
    pen = ImageDraw.Draw(mask)
    pen.line([(350 + 120 * x, 560 - 120 * y) for x, y in SEVEN[0]], 255, 7)
    pen.circle((80, 900), 3, 255)
    light = np.linspace(0.5, 0.95, 750)[None, :, None] * np.linspace(1, 0.85, 1000)[:, None, None]
    grain = np.random.default_rng(0).normal(0, 4, (1000, 750, 3))
    pixels = np.asarray(painted("navy", "cornsilk", mask=mask)) * light + grain
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).resize((3000, 4000))


def on_a_table():
    grain = np.random.default_rng(1).normal(0, 5, (400, 300, 3))
    table = Image.fromarray((grain + np.array([110, 70, 40])).astype(np.uint8))
    table.paste(phone_photo().resize((240, 320)), (25, 45))
    return table.resize((900, 1200))


FORMS = {
    "dark on light.png": lambda: ImageOps.invert(INK),
    "black on transparent.png": lambda: painted("black", (0, 0, 0, 0), "RGBA"),
    "white on transparent.png": lambda: painted("white", (255, 255, 255, 0), "RGBA"),
    "red on an equally bright green.png": lambda: painted((200, 40, 40), (40, 122, 40)),
    "pale pencil.jpg": lambda: painted("darkgray", "white"),
    "palette.gif": lambda: painted("purple", "yellow"),
    "print.jpg": lambda: painted("black", "white").convert("CMYK"),
    "16 bits.png": lambda: Image.fromarray(np.asarray(INK).astype(np.uint16) * 200 + 5000),
    "tightly cropped.png": lambda: INK.crop(INK.getbbox()),
    "off centre.png": off_centre,
    "phone photo.jpg": phone_photo,
    "paper on a table.jpg": on_a_table,
}


def assert_is_the_seven(digit):
    # Centring moves by whole pixels, so the same digit can land one pixel away.
    shifted = torch.stack([digit.roll((y, x), (0, 1)) for y in (-1, 0, 1) for x in (-1, 0, 1)])
    similarities = torch.cosine_similarity(shifted.flatten(1), prepare_digit(INK).reshape(1, -1))
    assert similarities.max() > 0.9
    assert read_digits(digit[None]).item() == 7


def test_prepared_as_mnist_was():
    digit = prepare_digit(INK)
    assert digit.any(dim=1).sum() == 20 and digit.max() > 0.95
    assert ndimage.center_of_mass(digit.numpy()) == pytest.approx((14, 14), abs=0.5)


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_digit(name, tmp_path):
    FORMS[name]().save(tmp_path / name)
    assert_is_the_seven(prepare_digit(tmp_path / name))


def test_a_photo_taken_sideways(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    INK.rotate(90).save(tmp_path / "sideways.jpg", exif=exif)
    assert_is_the_seven(prepare_digit(tmp_path / "sideways.jpg"))


@pytest.mark.parametrize("colour", ["white", "black", (0, 0, 0, 0)])
def test_a_blank_picture_gets_a_message(colour):
    with pytest.raises(ValueError, match="blank"):
        prepare_digit(Image.new("RGBA", (200, 200), colour))


def test_a_file_that_is_no_picture(tmp_path):
    (tmp_path / "notes.png").write_text("seven")
    with pytest.raises(ValueError, match="not a readable picture"):
        prepare_digit(tmp_path / "notes.png")
