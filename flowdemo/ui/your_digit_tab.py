"""The Your digit tab: a digit of one's own, denoised or run backwards through the flow."""

import json
from typing import Any

import gradio as gr

from flowdemo.core import checks
from flowdemo.digits.handwriting import prepare_digit
from flowdemo.digits.inverting import STEPS
from flowdemo.render.sheets import to_bytes
from flowdemo.ui import components, controls, temporary
from flowdemo.ui.live import PAGE_EVENT, LiveTab, Opening, Preset
from flowdemo.ui.threads import on_shared_thread
from flowdemo.ui.your_digit_views import AUTO, MAX_STEPS, NOTES, SOURCES, draw

EXPLANATION = r"""
Draw a digit, upload one or pick one. A denoiser cleans it in one pass. A flow can do more, because
its ODE also runs backwards, $x_0 = x_1 - \int_0^1 v(x_t, t)\,dt$, to the one noise that it would
turn into your digit.
"""
_SHOWS = {
    "denoise": "Denoise it",
    "invert": "To its noise and back",
    "hand": "All ten in your hand",
    "morph": "Morph it",
}
PRESETS = [Preset(label, {"show": show}, NOTES[show]) for show, label in _SHOWS.items()]


def _read_upload(file: str) -> tuple[str, str]:
    """The page keeps the prepared pixels, so that the file is read only once."""
    temporary.keep(file)
    try:
        pixels = on_shared_thread(lambda: to_bytes(prepare_digit(file)).flatten().tolist())
    except checks.SettingError as error:
        raise gr.Error(str(error), print_exception=False) from error
    return json.dumps(pixels), "upload"


def _show_what_applies(show: Any) -> list[Any]:
    return [gr.update(visible=is_shown) for is_shown in (show == "denoise", show != "denoise")] + [
        gr.update(visible=show == "morph")
    ]


def build(opening: Opening) -> None:
    tab = LiveTab(opening, EXPLANATION, PRESETS)
    with tab.sidebar:
        show = gr.Radio(list(_SHOWS), value="denoise", visible="hidden")  # the presets set it
        source = gr.Radio(list(SOURCES), value="test digit", label="Start from")
        pad = components.pad(pen=0.45)
        upload = gr.UploadButton("Upload a picture of a digit", size="md")
        with gr.Row():
            example = controls.dropdown("Test digit", range(10), 2)
            to = controls.dropdown("Morph to", range(10), 7, visible=False)
        with gr.Column() as for_denoising:
            seed = controls.seed()
        with gr.Column(visible=False) as for_the_flow:
            steps = controls.slider("Steps each way", 1, MAX_STEPS, 1, STEPS)
            labels = [("what the classifier reads", AUTO), *((str(d), d) for d in range(10))]
            digit = controls.dropdown("Its label", labels, AUTO)
    pixels = gr.Textbox("", visible=False)

    # A label given for one digit would be wrong for the next.
    pad.edit(None, outputs=[source, digit], js=f"() => ['drawing', '{AUTO}']")
    controls.when_chosen(example, lambda _: ("test digit", AUTO), [source, digit])
    uploaded = upload.upload(_read_upload, upload, [pixels, source], **PAGE_EVENT)
    uploaded.success(None, outputs=digit, js=f"() => '{AUTO}'")
    controls.follow([show], _show_what_applies, [for_denoising, for_the_flow, to])
    inputs = {"source": source, "drawing": pad, "upload": pixels, "example": example, "to": to}
    inputs |= {"digit": digit, "steps": steps, "seed": seed}
    tab.connect({"show": show} | inputs, draw, kept=list(inputs))
