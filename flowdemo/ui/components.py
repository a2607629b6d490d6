"""The hand-made components: the player, the drawing pad and a figure."""

import base64
import html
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
    """Its value is `payload.encode`'s. Its events: submit (Run), apply (Train), stop, download,
    and expand, which asks for the next piece of a growing picture."""
    return _scripted("", asset("unpack.js", "painters.js", "layout.js", "share.js", "player.js"))


def pad(pen: float, visible: bool = True) -> gr.HTML:
    values = json.dumps([HALF_WIDTH, pen, PALETTE[0], not visible])
    constants = f"const [HALF_WIDTH, PEN, INK, APPEARS_ON_DEMAND] = {values};\n"
    return _scripted("[]", constants + asset("pad.js"), visible)


def figure(png: bytes, caption: str) -> str:
    source, text = f"data:image/png;base64,{base64.b64encode(png).decode()}", html.escape(caption)
    picture = f'<div><img src="{source}" alt=""></div>'
    return f'<figure class="slide">{picture}<figcaption>{text}</figcaption></figure>'
