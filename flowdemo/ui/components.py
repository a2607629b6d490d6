"""The two hand-made components: the player and the drawing pad."""

import json
from pathlib import Path

import gradio as gr

from flowdemo.plane.drawing import HALF_WIDTH
from flowdemo.render.palette import PALETTE


def asset(*names: str) -> str:
    return "\n".join((Path(__file__).parent / "assets" / name).read_text("utf-8") for name in names)


def _scripted(value: str, script: str, visible: bool = True) -> gr.HTML:
    return gr.HTML(
        value, html_template="", js_on_load=script, apply_default_css=False, visible=visible
    )


def player() -> gr.HTML:
    """Its value is `payload.encode`'s. Its events: submit (Run), apply (Train), stop, download."""
    return _scripted("", asset("unpack.js", "painters.js", "layout.js", "player.js"))


def pad(pen: float, visible: bool = True) -> gr.HTML:
    values = json.dumps([HALF_WIDTH, pen, PALETTE[0], not visible])
    constants = f"const [HALF_WIDTH, PEN, INK, APPEARS_ON_DEMAND] = {values};\n"
    return _scripted("[]", constants + asset("pad.js"), visible)
