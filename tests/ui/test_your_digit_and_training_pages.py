import numpy as np
import torch
from PIL import Image, ImageOps
from playwright.sync_api import expect

from flowdemo.digits.handwriting import draw_strokes
from flowdemo.digits.scoring import read_digits


def denoised_at_its_own_noise(visitor):
    sweep = np.asarray(Image.open(visitor.download("PNG")))[::4, ::4] / 255
    return read_digits(torch.tensor(sweep[None, 28:, 3 * 28 : 4 * 28]).float()).item()


def test_a_digit_drawn_with_the_mouse_comes_back_denoised(visit):
    visitor = visit()
    visitor.open("Your digit")
    expect(visitor.readout).to_have_text("σ = 0.5")
    visitor.page.get_by_label("drawing", exact=True).check()
    expect(visitor.player.locator(".message")).to_contain_text("blank")
    visitor.draw((0.1, 0.1), (0.45, 0.1), (0.25, 0.6))
    expect(visitor.player.locator(".message")).to_be_hidden()
    assert denoised_at_its_own_noise(visitor) == 7


def test_an_upload(visit, tmp_path):
    ImageOps.invert(draw_strokes([[(0, 1), (-0.1, -1)]])).save(tmp_path / "one.jpg")
    visitor = visit()
    visitor.open("Your digit")
    shown = visitor.player.get_attribute("data-shown")
    visitor.page.locator("#your-digit input[type=file]").set_input_files(tmp_path / "one.jpg")
    expect(visitor.player).not_to_have_attribute("data-shown", shown)
    assert denoised_at_its_own_noise(visitor) == 1


def test_the_training_tab_steps_through_the_epochs(visit):
    visitor = visit()
    visitor.open("Training")
    expect(visitor.readout).to_have_text("epoch 5")
    visitor.page.get_by_label("4. fast").check()
    expect(visitor.readout).to_have_text("epoch 100")
    expect(visitor.page.locator(".diagram svg")).to_contain_text("time enters here")
    last = visitor.pixels()
    visitor.player.get_by_role("slider").press("Home")
    expect(visitor.player.locator("figcaption").first).to_have_text("Samples after epoch 1")
    assert visitor.pixels() != last


def test_a_drawn_digit_runs_backwards_and_forwards_and_writes_all_ten(visit):
    visitor = visit()
    visitor.open("Your digit")
    visitor.press("To its noise and back")
    visitor.draw((0.1, 0.1), (0.45, 0.1), (0.25, 0.6))
    expect(visitor.figure("is the label")).to_have_text("7")
    assert 0 < float(visitor.figure("round-trip error").inner_text()) < 0.02
    visitor.press("All ten in your hand")
    expect(visitor.player.locator("figcaption").last).to_have_text("All ten from its noise")
    visitor.press("Morph it")
    visitor.choose("Morph to", "3")
    expect(visitor.figure("is the label")).to_have_text("7 → 3")
