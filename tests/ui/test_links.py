import base64
import io
import shlex
import zlib
from urllib.parse import parse_qsl

import gradio as gr
import pytest
from PIL import Image
from playwright.sync_api import expect

from flowdemo.cli import main
from flowdemo.experiments import results
from flowdemo.ui import experiment_notes, links


def shared(visitor):
    """The link, the command and the Python call."""
    visitor.press("Code")
    return visitor.player.locator(".share code").all_text_contents()


def test_a_link_restores_the_tab_the_settings_and_the_picture(visit):
    author = visit()
    author.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    author.open("Flows")
    author.press("✎ Draw your own")
    author.draw((0.2, 0.2), (0.8, 0.3), (0.5, 0.8))
    author.number("Steps").fill("7")
    expect(author.figure("evaluations")).to_have_text(["14"])
    author.press("Copy link")
    link = author.page.evaluate("navigator.clipboard.readText()")

    reader = visit(query=link[link.index("?") :])
    expect(reader.page.get_by_role("tab", selected=True)).to_have_text("Flows")
    expect(reader.number("Steps")).to_have_value("7")
    expect(reader.page.locator(".pad:visible")).to_be_visible()
    assert reader.pixels() == author.pixels()


@pytest.mark.parametrize(
    "query",
    [
        "?tab=digits&digits=2+7&count=2&guidance=2.5&solver=bosh3&seed=9",
        "?tab=digits&vary=solver&digits=1&evaluations=8&seed=1",
        "?tab=your-digit&show=hand&example=4&steps=8&seed=0",
    ],
)
def test_the_code_shown_makes_the_same_picture(visit, query, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    visitor = visit(query=query)
    png = visitor.download("PNG").read_bytes()
    link, command, python = shared(visitor)
    assert dict(parse_qsl(link.split("?")[1])) == dict(parse_qsl(query[1:]))
    main([*shlex.split(command)[1:-1], "a.png"])
    exec(python, scope := {})
    assert scope["result"]

    def digits_only(content):  # the milliseconds beside a row differ from run to run
        picture = Image.open(io.BytesIO(content))
        return picture.crop((0, 0, 448, picture.height)).tobytes()

    assert digits_only((tmp_path / "a.png").read_bytes()) == digits_only(png)


@pytest.mark.parametrize(
    "query", ["?tab=<b>x</b>", "?steps=2.5&<b>x</b>=1", "?digits=<img src=x>", "?model=gone"]
)
def test_a_bad_link_gives_the_defaults_and_a_notice(visit, query):
    visitor = visit(query=query)
    expect(visitor.player.locator(".note")).to_contain_text("The link could not be read")
    expect(visitor.figure("evaluations")).to_have_text("10")
    assert "<" not in visitor.player.inner_text() and not visitor.player.locator("img").count()


def test_values_as_people_type_them_and_ones_that_no_control_could_hold():
    controls = {
        "solver": gr.Dropdown(["euler", "rk4"]),
        "steps": gr.Slider(1, 100, step=1),
        "tolerance": gr.Dropdown([1e-4]),
        "drawing": None,
    }
    typed = {
        "solver": "RK4",
        "steps": "8.0",
        "tolerance": "1e-4",
        "utm_source": "x",
        "__theme": "dark",
    }
    assert links.read(typed, controls) == ({"solver": "rk4", "steps": 8, "tolerance": 1e-4}, "")
    bomb = base64.urlsafe_b64encode(zlib.compress(b"0" * 10**7)).decode()
    for name, texts in {
        "steps": ["0", "101", "nan", ""],
        "drawing": ["", "é", "AAAA", bomb],
    }.items():
        for text in texts:
            settings, notice = links.read({name: text}, controls)
            assert not settings and f"its {name}" in notice


def test_the_experiments_tab_shows_the_record_and_opens_a_scene(visit):
    visitor = visit()
    page = visitor.page
    page.get_by_role("tab", name="Experiments").click()
    expect(page.get_by_role("row", name="W₂²")).to_contain_text("26.98")
    page.get_by_label("pitfalls").check()
    expect(page.locator(".experiment li")).to_have_count(7)
    address = page.get_by_role("link", name="Three paths, one map").get_attribute("href")
    expect(visit(query=address).canvases).to_have_count(3)


def test_every_scene_of_the_experiments_is_a_link_that_can_be_read(url, monkeypatch):
    from flowdemo.ui import app, live

    controls = {"experiments": {"name": gr.Radio(list(results.NAMES))}}
    monkeypatch.setattr(
        live.LiveTab, "connect", lambda tab, own, *_, **__: controls.update({tab.opening.tab: own})
    )
    app.build_app()
    groups = [*experiment_notes.SCENES.values(), *(each[2] for each in experiment_notes.PITFALLS)]
    for scene in (scene for group in groups for scene in group):
        query = dict(parse_qsl(links.write(scene.tab, scene.settings)[1:]))
        assert links.read(query, controls[scene.tab]) == (scene.settings, "")


def test_each_claim_that_does_not_hold_says_why():
    rows = [row for name in results.NAMES for row in results.read(results.RECORD / name)[0]]
    assert {row["claim"] for row in rows if not row["holds"]} == set(experiment_notes.WHY_NOT)


def test_no_tab_logs_an_error_asks_another_host_or_leaves_a_second_loop_running(visit):
    visitor = visit(reduced_motion="no-preference")
    page = visitor.page
    for name in ("Flows", "Bridges", "Reflow", "Your digit", "Training"):
        visitor.open(name)
    page.get_by_role("tab", name="Experiments").click()
    for name in results.NAMES:
        page.get_by_label(name, exact=True).check()
        expect(page.locator(".experiment code")).to_contain_text(name)
    visitor.open("Flows")
    page.set_viewport_size({"width": 1100, "height": 700})
    loops = """async () => {
      const next = requestAnimationFrame, frame = () => new Promise((done) => next(done));
      for (let i = 0; i < 30; i++) await frame();
      let calls = 0;
      window.requestAnimationFrame = (tick) => ((calls += tick.name === "tick"), next(tick));
      for (let i = 0; i < 20; i++) await frame();
      return Math.round(calls / 20);
    }"""
    assert page.evaluate(loops) == 1
