import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from flowdemo.ui.app import build_app, launch

expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def url():
    demo = build_app()
    launch(demo, prevent_thread_lock=True, quiet=True)
    yield demo.local_url
    demo.close()


@pytest.fixture(scope="session")
def browser():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("no browser: install Chromium, or set CHROMIUM to its path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


class Visitor:
    """A page, with the few things that a visitor does to a player."""

    def __init__(self, page):
        self.page = page
        self.player = page.locator(".player:visible")
        self.canvases = self.player.locator("canvas")
        self.readout = self.player.locator("output")

    def open(self, tab):
        self.page.get_by_role("tab", name=tab).click()
        expect(self.canvases.first).to_be_visible()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def choose(self, label, option):
        self.page.get_by_label(label, exact=True).locator("visible=true").click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def number(self, label):
        return self.page.get_by_label(f"number input for {label}").locator("visible=true")

    def figure(self, name):
        return self.player.locator(f"dt:text-is('{name}') + dd")

    def pixels(self):
        return self.canvases.first.evaluate("canvas => canvas.toDataURL()")

    def draw(self, *points):
        """Points are in shares of the pad, from its top left corner."""
        pad = self.page.locator(".pad canvas:visible")
        pad.hover()
        box, mouse = pad.bounding_box(), self.page.mouse
        first, *rest = [
            (box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points
        ]
        mouse.move(*first)
        mouse.down()
        for point in rest:
            mouse.move(*point, steps=4)
        mouse.up()

    def download(self, ending):
        with self.page.expect_download() as caught:
            self.press(f"Download {ending}")
        return caught.value.path()


@pytest.fixture
def visit(browser, url):
    """Opens the app, paused by default. No page may log an error or call another host."""
    pages, faults = [], []

    def start(width=1366, height=768, reduced_motion="reduce", query=""):
        size = {"width": width, "height": height}
        pages.append(page := browser.new_page(viewport=size, reduced_motion=reduced_motion))
        page.on("pageerror", faults.append)
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        own = (url, "blob:", "data:")
        page.on(
            "request", lambda request: request.url.startswith(own) or faults.append(request.url)
        )
        page.goto(url + query)
        visitor = Visitor(page)
        if "tab=" in query and "tab=<" not in query:
            expect(page.locator(f"#{query[5:].split('&')[0]} canvas").first).to_be_visible()
        expect(visitor.canvases.first).to_be_visible()
        return visitor

    yield start
    for page in pages:
        page.close()
    assert not faults
