"""A person's drawing or photo of a digit, prepared as MNIST's digits were.

That is: light ink on black, fitted into 20 × 20 pixels, with its centre of mass in the middle of
a 28 × 28 image.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage
from torch import Tensor

from flowdemo.core.checks import SettingError

MAX_MEGAPIXELS = 64
_WORKING_SIZE = 400
_LEAST_CONTRAST = 0.1
_PEN_WIDTH = 0.12  # MNIST's strokes, as a share of the digit's height


def prepare_digit(picture: str | Path | Image.Image) -> Tensor:
    """(28, 28) in [0, 1], from an image or its file, in any colours."""
    ink = _ink(_pixels(picture))
    return _centred(_fitted(_cropped(ink)))


def draw_strokes(strokes: Sequence[Sequence[tuple[float, float]]]) -> Image.Image:
    """Strokes of (x, y) points, y upwards, written with a pen as thick as MNIST's."""
    points = np.concatenate([np.array(stroke) for stroke in strokes])
    centre, size = (points.min(0) + points.max(0)) / 2, max(np.ptp(points, axis=0).max(), 1e-6)
    picture, pen = Image.new("L", (300, 300)), round(200 * _PEN_WIDTH / (1 - _PEN_WIDTH))
    canvas = ImageDraw.Draw(picture)
    for stroke in strokes:
        line = [(x, y) for x, y in 150 + (np.array(stroke) - centre) * [200, -200] / size]
        canvas.line(line, 255, pen)
        for point in line:
            canvas.circle(point, pen / 2, 255)
    return picture


def _pixels(picture: str | Path | Image.Image) -> np.ndarray:
    """(height, width, channels) in [0, 1], upright and small."""
    try:
        image = picture if isinstance(picture, Image.Image) else Image.open(picture)
        if image.width * image.height > MAX_MEGAPIXELS * 1e6:
            raise Image.DecompressionBombError
        if image is not picture:
            image.draft(None, (_WORKING_SIZE, _WORKING_SIZE))  # decodes a JPEG at a fraction
        image = ImageOps.exif_transpose(image)
    except Image.DecompressionBombError as error:
        raise SettingError(f"The picture is over {MAX_MEGAPIXELS} megapixels.") from error
    except FileNotFoundError as error:
        raise SettingError(f"There is no file {picture}.") from error
    except (OSError, SyntaxError) as error:
        raise SettingError("The file is not a readable picture: use PNG or JPEG.") from error
    if image.mode.startswith("I;16"):  # converting these would clip them, not scale them
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("RGBA")
    image.thumbnail((_WORKING_SIZE, _WORKING_SIZE))
    pixels = np.asarray(image, dtype=np.float32) / 255
    colour, alpha = pixels[..., :3], pixels[..., 3:]
    # Transparency is a channel like the others, so ink of any colour stands out against it.
    return np.dstack([colour * alpha, alpha])


def _ink(pixels: np.ndarray) -> np.ndarray:
    """How far each pixel's colour is from the paper's around it, from 0 to 1."""
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    paper = np.median(border, axis=0)
    if np.median(np.abs(border - paper).max(axis=1)) > 0:  # a photo: the light varies
        pixels = ndimage.gaussian_filter(pixels, (0.7, 0.7, 0))  # calms the grain
        paper = _local_paper(pixels)
    contrast = np.abs(pixels - paper).max(axis=2)
    strongest = contrast.max()
    if strongest < _LEAST_CONTRAST:
        raise SettingError("The picture is blank: draw or upload a digit.")
    full = np.quantile(contrast[contrast > strongest / 2], 0.7)
    grain = min(3 * np.median(contrast), full / 2)
    ink: np.ndarray = ((contrast - grain) / (full - grain)).clip(0, 1)
    return ink


def _local_paper(pixels: np.ndarray) -> np.ndarray:
    """The picture without anything as thin as a stroke. Shadows and the table remain."""
    window = max(pixels.shape) // 4 + 1
    brightness = pixels[::4, ::4, :3].mean(axis=2)
    detail = brightness - ndimage.median_filter(brightness, window // 4 + 1)
    # Ink is the rare, large deviation. So is a corner of the sheet, hence the stress on the middle.
    middle = np.outer(*(np.hanning(side) ** 2 for side in detail.shape))
    is_dark_ink = (middle * detail**3).sum() < 0
    erase = ndimage.grey_closing if is_dark_ink else ndimage.grey_opening
    # Carried on outwards, a strip of table along the border is no longer thin.
    padded = np.pad(pixels, [(window, window), (window, window), (0, 0)], mode="edge")
    paper: np.ndarray = erase(padded, (window, window, 1))[window:-window, window:-window]
    return paper


def _cropped(ink: np.ndarray) -> np.ndarray:
    """The box around the digit, without specks of dust."""
    blots, count = ndimage.label(ink > 0.3, np.ones((3, 3)))
    masses = ndimage.sum_labels(ink, blots, range(1, count + 1))
    digit = np.isin(blots, 1 + np.flatnonzero(masses > masses.max() / 20))
    ink = ink * ndimage.binary_dilation(digit, iterations=2)
    (box,) = ndimage.find_objects((ink > 0.1).astype(int))
    cropped: np.ndarray = ink[box]
    return cropped


def _fitted(ink: np.ndarray) -> np.ndarray:
    """Within 20 × 20. A fine pen would fade to nothing at that size, so it is thickened first."""
    inside = np.pad(ink > 0.5, 1)
    # Counting pixel edges overstates a slanted outline, by 4 / π on average.
    outline = (np.diff(inside, axis=0).sum() + np.diff(inside, axis=1).sum()) * np.pi / 4
    pen = 2 * inside.sum() / outline
    if pen < _PEN_WIDTH / 2 * max(ink.shape):
        extra = round((_PEN_WIDTH * max(ink.shape) - pen) / 2)
        ink = ndimage.distance_transform_edt(np.pad(ink, extra) < 0.3) <= extra
    height, width = (max(1, round(20 * side / max(ink.shape))) for side in ink.shape)
    image = Image.fromarray(ink.astype(np.float32))
    return np.asarray(image.resize((width, height), Image.Resampling.HAMMING)).clip(0, 1)


def _centred(digit: np.ndarray) -> Tensor:
    image = torch.zeros(28, 28)
    top, left = (
        min(max(round(14 - centre), 0), 28 - side)
        for centre, side in zip(ndimage.center_of_mass(digit), digit.shape, strict=True)
    )
    image[top : top + digit.shape[0], left : left + digit.shape[1]] = torch.tensor(digit)
    return image
