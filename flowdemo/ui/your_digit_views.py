"""What the Your digit tab shows: a digit denoised, run backwards, rewritten or morphed."""

import json
from typing import Any

import torch
from torch import Tensor

from flowdemo.core import checks
from flowdemo.digits.denoising import SWEEP, denoise
from flowdemo.digits.handwriting import draw_strokes, prepare_digit
from flowdemo.digits.inverting import USE_CASES
from flowdemo.digits.pictures import one_image
from flowdemo.plane.drawing import Drawing
from flowdemo.render import inversions
from flowdemo.render.calls import calls
from flowdemo.render.denoising import sweep_sheet
from flowdemo.render.files import png_bytes
from flowdemo.render.sheets import enlarged, to_bytes
from flowdemo.render.strips import downloads
from flowdemo.ui import panels
from flowdemo.ui.jobs import Job, Settings, View
from flowdemo.ui.plane_views import strokes

SIGMAS = [tenth / 10 for tenth in range(11)]
SOURCES = ("test digit", "drawing", "upload")
AUTO = "auto"
MAX_STEPS = 40

NOTES = {
    "denoise": "This denoiser saw only σ = 0.5 in training. Drag the σ bar past that and it fails, "
    "which is why a flow's network is told the time. PSNR: higher is closer to the clean digit.",
    "invert": "The error is the solver's alone, so more steps shrink it. The noise keeps a ghost "
    "of the digit, because a perfectly black background needs no noise to explain it.",
    "hand": "One noise, ten labels. The label chooses the digit, and the noise carries much of the "
    "rest: slant, size and the thickness of the pen. Try a slanted or a wide 0; a 1 tells little.",
    "morph": "Both digits run back to their noises. Each frame is written from a noise and a label "
    "between theirs, so it is never a cross-fade. The flow avoids non-digits, and switches fast.",
}
_CLOCKS: dict[str, panels.Json] = {
    "invert": {"route": [1, 0, 1], "ends": ["digit", "digit"], "seconds": 5},
    "hand": {},
    "morph": {"label": "Morph", "name": "morphed", "ends": ["from", "to"], "seconds": 4},
}
_GLOSSARY = {
    "round-trip error": "The mean absolute difference of the pixels, which run from 0 to 1",
    "is the label": "The digit that the flow was told it is. If it is wrong, choose another",
    "evaluations": "How often the solver asked for the velocity, both ways together",
    "ms": "The time that solving took on the server",
}


def _digit(settings: Settings) -> Tensor:
    match checks.choice("source", settings["source"], SOURCES):
        case "test digit":
            return one_image(checks.whole("The test digit", settings["example"], 0, 9))
        case "drawing":
            drawing = Drawing.checked(strokes(settings["drawing"]))
            return prepare_digit(draw_strokes(drawing.strokes))
    if not settings["upload"]:
        raise checks.SettingError("Upload a picture of one digit, in any colours.")
    try:
        return torch.tensor(json.loads(settings["upload"])).reshape(28, 28) / 255
    except (TypeError, ValueError, RuntimeError) as error:
        raise checks.SettingError("The upload could not be read: upload it again.") from error


def draw(job: Job) -> View:
    settings, show = job.settings, checks.choice("Show", job.settings["show"], NOTES)
    image = _digit(settings)
    # How the code for this scene names the picture.
    picture = settings["example"] if settings["source"] == "test digit" else "your-digit.png"
    if show == "denoise":
        return _denoised(image, picture, settings["seed"])
    arguments: dict[str, Any] = {"steps": checks.whole("Steps", settings["steps"], 1, MAX_STEPS)}
    if settings["digit"] != AUTO:
        arguments["digit"] = settings["digit"]
    if show == "morph":
        arguments["to"] = checks.whole("The digit to morph to", settings["to"], 0, 9)
    return _rewritten(show, image, picture, arguments)


def _rewritten(show: str, image: Tensor, picture: object, arguments: dict[str, Any]) -> View:
    result = USE_CASES[show](image, **arguments)
    strips = inversions.STRIPS[show](result)
    shown = [
        panels.sheet(each.label, each.times.tolist(), each.frames, wide=each is strips[-1])
        for each in strips
    ]
    if show == "hand":  # two lines of five, beside the original, are larger than one of ten
        lines = torch.cat(strips[-1].frames.chunk(2, dim=2), dim=1)
        shown[-1] = panels.sheet(strips[-1].label, shown[-1]["clock"], lines)
    figures = inversions.figures(result)
    figures["is the label"] = figures.pop("label")  # the page puts a name after its value
    clock = panels.clock(max((panel["clock"] for panel in shown), key=len), **_CLOCKS[show])
    scene = {"panels": shown, "clock": clock, "figures": figures}
    files = downloads(inversions.two_rows(show, result))
    code = calls(USE_CASES[show], f"{show} --out {show}.gif", {"picture": picture} | arguments)
    return View(scene | {"note": NOTES[show], "glossary": _GLOSSARY}, files, calls=code)


def _denoised(image: Tensor, picture: object, seed: int) -> View:
    result = denoise(image, SIGMAS, seed)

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
    code = calls(denoise, "denoise --out denoised.png", {"images": picture, "seed": seed})
    code["Command"] = code["Command"].replace("--images", "--picture")
    scene = {"panels": shown, "clock": clock, "note": NOTES["denoise"]}
    return View(scene, {"png": lambda: png_bytes(enlarged(sweep, zoom=4))}, calls=code)
