import base64
import io
import threading
import time

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from flowdemo import compare_digits, sample_digits
from flowdemo.core.solvers import Budget, Trace
from flowdemo.ui import live


def test_it_opens_moving_and_plays_without_the_server(visit):
    visitor = visit(reduced_motion="no-preference")
    expect(visitor.player.locator(".bar")).to_be_in_viewport(ratio=1)
    requests, first = [], visitor.pixels()
    visitor.page.on(
        "request", lambda request: "gradio_api" in request.url and requests.append(request)
    )
    expect(visitor.readout).to_have_text("t = 1.00")
    assert visitor.pixels() != first and not requests

    visitor.press("Pause")
    visitor.player.get_by_role("slider").press("Home")
    visitor.page.keyboard.press("ArrowRight")
    expect(visitor.readout).to_have_text("t = 0.20")  # the first of five real steps
    visitor.press("Next step")
    expect(visitor.readout).to_have_text("t = 0.40")


def test_the_canvas_and_the_download_show_pythons_digits(visit):
    visitor = visit()
    visitor.page.get_by_label("Digits: pick").press_sequentially("x")
    expect(visitor.player.locator(".message")).to_contain_text("digits must be")
    visitor.page.get_by_label("Digits: pick").fill("<b>2</b>")
    expect(visitor.player.locator(".message")).to_contain_text("<b>2</b>")
    visitor.page.get_by_label("Digits: pick").fill("2 0 2 7")
    for count in "5231":  # the last change wins
        visitor.number("Samples per digit").fill(count)
    expect(visitor.figure("read as asked")).to_have_text("4/4")

    expected = np.hstack(sample_digits("2027", count=1).images.numpy()) * 255
    canvas = io.BytesIO(base64.b64decode(visitor.pixels().split(",")[1]))
    for file in (canvas, visitor.download("PNG")):
        shown = Image.open(file).convert("L").resize((4 * 28, 28), Image.Resampling.NEAREST)
        assert abs(np.asarray(shown) - expected).max() < 1.5
    assert Image.open(visitor.download("GIF")).n_frames > 30


def test_presets_and_controls_that_do_not_apply(visit):
    visitor = visit()
    visitor.press("One step: the average")
    expect(visitor.figure("network passes")).to_have_text("1")
    expect(visitor.player.locator(".note")).to_contain_text("average of the class")
    visitor.press("7")
    visitor.choose("Solver", "dopri5 (adaptive)")
    expect(visitor.number("Steps")).to_have_count(0)
    expect(visitor.page.get_by_label("Tolerance")).to_be_visible()
    evaluations = sample_digits(7, 8, guidance=1, solver="dopri5").nfe
    expect(visitor.figure("evaluations")).to_have_text(str(evaluations))


def test_slow_work_waits_for_run_and_ends_on_stop_or_close(visit, monkeypatch):
    monkeypatch.setattr(live, "QUICK_BUDGET", Budget(evaluations=20))
    visitor, evaluate, workers = visit(), Trace.__call__, []

    def slowly(*arguments):
        workers.append(threading.current_thread())
        time.sleep(0.2)
        return evaluate(*arguments)

    visitor.number("Steps").fill("100")
    expect(visitor.player.locator(".message")).to_contain_text("a few seconds")
    monkeypatch.setattr(Trace, "__call__", slowly)
    for interrupt in (lambda: visitor.press("Stop"), visitor.page.close):
        visitor.press("Run")
        expect(visitor.player.locator(".busy")).to_contain_text("t = 0.0")
        interrupt()
        workers[-1].join(timeout=20)  # the whole run would take 40 seconds
        assert not workers[-1].is_alive()


def test_on_a_phone_nothing_overflows(visit):
    visitor = visit(width=390, height=800)
    assert visitor.page.evaluate("document.documentElement.scrollWidth") <= 390
    assert 340 < visitor.canvases.first.bounding_box()["width"] < 390


def test_a_comparison_grows_row_by_row_and_then_plays(visit):
    visitor = visit()
    visitor.press("From 1 to 64 steps")
    expect(visitor.figure("evaluations").nth(-1)).to_have_text("…")
    expect(visitor.figure("distance").nth(-1)).to_have_text("0.0000")
    rows = compare_digits("steps", solver="euler").rows
    expect(visitor.figure("distance")).to_have_text([f"{row.distance:.4f}" for row in rows])
    expect(visitor.number("Steps")).to_have_count(0)
    expect(visitor.player.locator(".bar")).to_be_in_viewport(ratio=1)

    visitor.choose("Compare", "adaptive solvers")
    expect(visitor.player.locator(".ticks > div")).to_have_count(6)
    accepted = compare_digits("adaptive").rows[0].samples.solution.times
    expect(visitor.player.locator(".ticks > div").first.locator("i")).to_have_count(len(accepted))


def test_one_step_says_that_its_guidance_is_baked_in_and_the_charts_open(visit):
    visitor = visit()
    visitor.choose("Model", "one-step")
    expect(visitor.figure("network passes")).to_have_text("1")
    expect(visitor.page.get_by_text("Baked in")).to_be_visible()
    expect(visitor.number("Guidance γ")).to_be_disabled()
    visitor.page.get_by_role("button", name="Two charts").click()
    expect(visitor.page.locator("#digits .slide img")).to_have_js_property("naturalWidth", 1920)


def test_tabbing_through_the_controls_changes_nothing_and_leaves_no_list_open(visit):
    visitor = visit(query="?steps=7")
    expect(visitor.number("Steps")).to_have_value("7")
    visitor.page.get_by_role("button", name="All", exact=True).focus()
    for _ in range(12):
        visitor.page.keyboard.press("Tab", delay=50)
    expect(visitor.page.get_by_role("option")).to_have_count(0)
    visitor.number("Samples per digit").fill("1")
    expect(visitor.figure("read as asked")).to_contain_text("/10")
    expect(visitor.figure("evaluations")).to_have_text("14")
