"""The Digits tab: noise turns into handwriting."""

from collections.abc import Callable
from typing import Any

import gradio as gr

from flowdemo.core import checks
from flowdemo.core.solvers import Solution, Trace
from flowdemo.digits.sampling import DigitSamples, Request, sample_digits, takes_classes
from flowdemo.digits.scoring import read_as_asked
from flowdemo.models import library
from flowdemo.models.checkpoints import read_config
from flowdemo.render.digits import Film, reading_order
from flowdemo.ui import controls, panels
from flowdemo.ui.live import Job, LiveTab, Preset, View, busy

ALL_TEN = "0123456789"
MAX_COUNT = 10
_FALLBACK = {"guidance": 1, "solver": "euler", "steps": 8, "tolerance": 1e-2, "grid": "uniform"}

EXPLANATION = r"""
Each digit starts as noise and follows a velocity that a network has learned, one solver step at a
time. Guidance mixes the velocities with and without the label,
$u = u_\text{uncond} + \gamma\,(u_\text{cond} - u_\text{uncond})$: more of it makes digits
more legible and less varied.
"""
PRESETS = [
    Preset(
        "The defaults",
        {},
        "Drag the time bar: the network's prediction settles on a digit long before the state "
        "shows one. An orange frame marks a sample that the classifier misreads.",
    ),
    Preset(
        "One step: the average",
        {"solver": "euler", "steps": 1, "guidance": 1},
        "Pure noise says nothing about where it will end, so the first velocity points at the "
        "average of the class. One step lands there, whatever the noise was.",
    ),
    Preset(
        "γ = 0: any digit",
        {"guidance": 0},
        "At γ = 0 the label never reaches the network. The samples are still digits, but "
        "only about one in ten is the one asked for; the rest get an orange frame.",
    ),
    Preset(
        "γ = 5: bold and alike",
        {"guidance": 5, "solver": "euler", "steps": 16},
        "Strong guidance pushes every sample towards the most typical look of its digit. Compare "
        "down a column: the strokes are bold, and the handwriting has lost its variety.",
    ),
]
_GLOSSARY = {
    "evaluations": "How often the solver asked for the velocity",
    "network passes": "Guidance needs two passes an evaluation, unless γ is 0 or 1",
    "ms": "The time that sampling took on the server",
    "read as asked": "Samples in which a separate classifier sees the digit asked for",
}


def _sheets(film: Film, **extras: Any) -> panels.Json:
    times = film.times.tolist()
    state = panels.sheet("Current state", times, film.states, **extras)
    prediction = panels.sheet(
        "The network's prediction of the final digit", times, film.predictions
    )
    return {"panels": [state, prediction], "clock": panels.clock(times)}


def _so_far(request: Request, trace: Trace) -> View:
    t, state, velocity = trace.times[-1], trace.states[-1], trace.velocities[-1]
    latest = Solution(t[None].to(state), state[None], velocity[None], trace.nfe)
    film = Film.of(DigitSamples(request, latest, seconds=0))
    return View(_sheets(film) | busy(f"t = {t:.2f}, {trace.nfe} evaluations", float(t)))


def draw(job: Job) -> View:
    checks.whole("Samples per digit", job.settings["count"], 1, MAX_COUNT)
    samples = sample_digits(
        **job.settings,
        budget=job.budget,
        watch=lambda request, trace: job.report(lambda: _so_far(request, trace)),
    )
    figures = {
        "evaluations": str(samples.nfe),
        "network passes": str(samples.passes),
        "ms": f"{samples.seconds * 1e3:,.0f}",
    }
    marks = []
    if (legible := read_as_asked(samples)) is not None:
        order, columns = reading_order(samples.request)
        marks = [divmod(place, columns) for place, ok in enumerate(legible[order]) if not ok]
        figures["read as asked"] = f"{len(order) - len(marks)}/{len(order)}"
    film = Film.of(samples)
    scene = _sheets(film, marks=marks) | {"figures": figures, "glossary": _GLOSSARY}
    scene["note"] = "An orange frame marks a sample that the classifier misreads." if marks else ""
    return View(scene, {"png": film.png, "gif": film.gif})


def _defaults(model: str) -> dict[str, Any]:
    try:
        return read_config(library.find(model, "digits")).sampling
    except checks.SettingError:  # the player will say what is wrong
        return _FALLBACK


def _guidance_for(model: str) -> Any:
    try:
        has_classes = takes_classes(read_config(library.find(model, "digits")))
    except checks.SettingError:
        has_classes = True
    reason = "" if has_classes else "This model takes no labels: it writes any digit."
    return gr.update(interactive=has_classes, info=reason)


def build(opened: Callable[..., Any]) -> None:
    tab, defaults = LiveTab("digits", EXPLANATION, PRESETS), _defaults("fast")
    with tab.sidebar:
        digits = gr.Textbox(ALL_TEN, label="Digits: pick one or type a number", max_lines=1)
        with gr.Row(elem_classes="keypad"):
            for label, text in [*zip(ALL_TEN, ALL_TEN, strict=True), ("All", ALL_TEN)]:
                gr.Button(label, size="sm").click(None, outputs=digits, js=f"() => '{text}'")
        count = controls.slider("Samples per digit", 1, MAX_COUNT, 1, 8)
        guidance = controls.slider("Guidance γ", 0, checks.MAX_GUIDANCE, 0.05, defaults["guidance"])
        method = controls.solver(defaults, controls.accuracy(defaults, max_steps=100))
        names = ["fast", *(name for name in library.names("digits") if name != "fast")]
        model = controls.dropdown("Model", names, "fast")
        seed = controls.seed()

    sampler = method | {"guidance": guidance}
    controls.follow(
        model, lambda name: [_defaults(name)[key] for key in sampler], [*sampler.values()], "input"
    )
    controls.follow(model, _guidance_for, guidance)
    tab.connect(
        opened, sampler | {"digits": digits, "count": count, "model": model, "seed": seed}, draw
    )
