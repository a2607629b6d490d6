"""The Your digit tab: add noise to a digit of one's own, and watch the denoiser remove it."""

import json
from collections.abc import Callable
from typing import Any

import gradio as gr
import torch
from torch import Tensor

from flowdemo.core import checks
from flowdemo.digits.denoising import SWEEP, denoise, example_digits
from flowdemo.digits.handwriting import draw_strokes, prepare_digit
from flowdemo.plane.drawing import Drawing
from flowdemo.render.denoising import sweep_sheet
from flowdemo.render.files import png_bytes
from flowdemo.render.sheets import enlarged, to_bytes
from flowdemo.ui import components, controls, panels
from flowdemo.ui.live import PAGE_EVENT, Job, LiveTab, View
from flowdemo.ui.plane_views import strokes

SIGMAS = [tenth / 10 for tenth in range(11)]

EXPLANATION = r"""
The simplest model is a denoiser: one pass from $z = x + \sigma\,\varepsilon$ back to the digit
$x$. This one saw only σ = 0.5 in training. Drag the σ slider under the picture past that and it
fails, which is why a flow's network is told the time.
"""


def _digit(settings: dict[str, Any]) -> Tensor:
    match checks.choice("source", settings["source"], ("test digit", "drawing", "upload")):
        case "test digit":
            return example_digits()[checks.whole("The test digit", settings["example"], 0, 9)]
        case "drawing":
            return prepare_digit(
                draw_strokes(Drawing.checked(strokes(settings["drawing"])).strokes)
            )
    if not settings["upload"]:
        raise checks.SettingError("Upload a picture of one digit, in any colours.")
    try:
        return torch.tensor(json.loads(settings["upload"]), dtype=torch.float32).reshape(28, 28)
    except (TypeError, ValueError, RuntimeError) as error:
        raise checks.SettingError("The upload could not be read: upload it again.") from error


def _read_upload(file: str) -> tuple[str, str]:
    """The page keeps the prepared pixels, so that the file is read only once."""
    try:
        return json.dumps(prepare_digit(file).tolist()), "upload"
    except checks.SettingError as error:
        raise gr.Error(str(error), print_exception=False) from error


def draw(job: Job) -> View:
    result = denoise(_digit(job.settings), SIGMAS, job.settings["seed"])

    def stage(name: str, images: Tensor, psnr: Tensor) -> panels.Json:
        titles = [f"{name}: {db:.1f} dB" if db.isfinite() else name for db in psnr]
        return panels.sheet(name, SIGMAS, to_bytes(images[:, 0]), titles=titles, holds=True)

    columns = [SIGMAS.index(sigma) for sigma in SWEEP]
    sweep = sweep_sheet(result, columns)
    labels = [
        [f"σ = {SIGMAS[column]:g}" for column in columns],
        [f"{result.denoised_psnr[column]:.1f} dB" for column in columns],
    ]
    title = "The sweep: noisy, denoised, and its PSNR"
    shown = [
        panels.sheet("Clean", [0], to_bytes(result.clean)),
        stage("Noisy", result.noisy, result.noisy_psnr),
        stage("Denoised", result.denoised, result.denoised_psnr),
        panels.sheet(title, [0], sweep[None], wide=True, labels=labels),
    ]
    clock = panels.clock(
        SIGMAS,
        label="Noise σ",
        name="σ =",
        digits=1,
        ends=["noise σ: 0", "1"],
        seconds=6,
        rest=result.trained_sigma,
        holds=True,
    )
    note = "PSNR compares an image with the clean one: higher is closer."
    scene = {"panels": shown, "clock": clock, "note": note}
    return View(scene, {"png": lambda: png_bytes(enlarged(sweep, zoom=4))})


def build(opened: Callable[..., Any]) -> None:
    tab = LiveTab("denoised", EXPLANATION)
    with tab.sidebar:
        source = gr.Radio(["test digit", "drawing", "upload"], value="test digit", label="Show")
        pad = components.pad(pen=0.45)
        upload = gr.UploadButton("Upload a picture of a digit", size="md")
        example = gr.Radio(list(range(10)), value=2, label="Test digit from MNIST")
        seed = controls.seed()
    pixels = gr.Textbox("", visible=False)

    pad.change(None, outputs=source, js="() => 'drawing'")
    example.select(None, outputs=source, js="() => 'test digit'")
    upload.upload(_read_upload, upload, [pixels, source], **PAGE_EVENT)
    inputs = {"source": source, "drawing": pad, "upload": pixels, "example": example, "seed": seed}
    tab.connect(opened, inputs, draw)
