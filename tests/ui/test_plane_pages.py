import re

import numpy as np
import pytest
from playwright.sync_api import expect

from flowdemo import flow
from flowdemo.plane.layers import LAYERS
from flowdemo.ui import plane_views
from flowdemo.ui.live import WEB_BUDGET, Job, Visit
from flowdemo.ui.payload import encode


def test_play_scrub_follow_and_download(visit):
    visitor = visit()
    visitor.open("Flows")
    expect(visitor.player.locator("figcaption")).to_have_text(["Exact", "Learned"])
    at_end = visitor.pixels()
    visitor.player.get_by_role("slider").fill("0")
    expect(visitor.readout).to_have_text("t = 0.00")
    assert visitor.pixels() != at_end

    expected = flow(field="both")
    outlier = int(expected.states[0].square().sum(dim=1).topk(30).indices[-1])
    x, y = (expected.states[0, outlier] / expected.panels[0].task.half_width).tolist()
    half = visitor.canvases.first.bounding_box()["width"] / 2
    visitor.canvases.first.click(position={"x": half * (1 + x), "y": half * (1 - y)})
    expect(visitor.player).to_have_attribute("data-following", str(outlier))

    visitor.press("Play")
    expect(visitor.readout).to_have_text("t = 1.00")
    assert (np.load(visitor.download("NPZ"))["states"] == expected.states.numpy()).all()


def test_draw_train_and_stop(visit):
    visitor = visit()
    visitor.open("Flows")
    visitor.press("✎ Draw your own")
    expect(visitor.player.locator(".message")).to_contain_text("blank")
    visitor.draw((0.2, 0.2), (0.8, 0.2))
    expect(visitor.player.locator(".gap")).to_be_visible()
    x, y = np.load(visitor.download("NPZ"))["states"][-1].T
    assert abs(y.mean() - 0.6 * 3.2) < 0.1 and x.min() < -1.8 and x.max() > 1.8

    visitor.press("Train it now")
    titles = visitor.player.locator("figcaption")
    expect(titles.first).to_have_text(re.compile(r"Samples after [\d,]{3,} steps"))
    expect(titles.last).to_contain_text("Loss")
    visitor.press("Stop")
    expect(titles.last).to_have_text(re.compile(r"Learned live, (?!2,500)"))
    expect(visitor.player.locator(".note")).to_contain_text("Training stopped at step")
    expect(visitor.player.locator(".bar")).to_be_visible()


def test_bridges_and_reflow(visit):
    visitor = visit()
    visitor.open("Bridges")
    visitor.press("There and back")
    expect(visitor.figure("round-trip error")).to_have_count(2)
    visitor.number("Latent noise").fill("0.5")
    expect(visitor.player.locator(".gap")).to_contain_text("No network has learned this")

    visitor.open("Reflow")
    visitor.number("Steps").fill("1")
    expect(visitor.figure("evaluations")).to_have_text(["1"] * 6)
    expect(visitor.figure("modes")).to_have_text(["0/8"] + ["8/8"] * 5)
    expect(visitor.player.locator(".bar")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("particles", [2000, 12_000])
def test_a_payload_with_every_layer_is_under_a_megabyte(particles):
    settings = {"field": "both", "view": "sde", "solver": "euler", "steps": 60, "layers": LAYERS}
    settings["particles"] = particles
    assert len(encode(plane_views.draw(flow, Job(settings, Visit(), WEB_BUDGET)).scene)) < 1e6
