"""The Digits tab: noise turns into handwriting."""

from functools import cache
from typing import Any

import gradio as gr

from flowdemo.core import checks
from flowdemo.core.solvers import unread_by
from flowdemo.digits.requests import baked_guidance, takes_classes
from flowdemo.models import library
from flowdemo.models.checkpoints import Config, read_config
from flowdemo.ui import components, controls, digit_views
from flowdemo.ui.digit_views import MAX_COUNT, NOTHING
from flowdemo.ui.live import PAGE_EVENT, LiveTab, Opening, Preset
from flowdemo.ui.threads import on_own_thread

ALL_TEN = "0123456789"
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
        "One step, after reflow",
        {"vary": "student"},
        "one-step has learned where fast takes each noise. Its single step lands near fast's ten "
        "evaluations, where fast's own single step gives the average.",
    ),
    Preset(
        "From 1 to 64 steps",
        {"vary": "steps", "solver": "euler"},
        "The same noise in every row. Euler is a first-order method: once the steps are small, "
        "twice as many halve the distance from the tightly solved reference.",
    ),
    Preset(
        "From γ = 0 to 10",
        {"vary": "guidance", "solver": "euler", "steps": 16},
        "At γ = 0 the label never reaches the network, which writes any digit. Strong guidance "
        "pushes towards the most typical look of each digit: bold, and all in one handwriting.",
    ),
]
_COMPARISONS = {
    NOTHING: "nothing",
    "steps": "steps",
    "guidance": "guidance γ",
    "solver": "solvers, equal cost",
    "adaptive": "adaptive solvers",
    "grid": "time grids",
    "sde": "ODE and SDE",
    "path": "linear and VP",
    "student": "fast and one-step",
    "model": "fast and classic",
}
_CHARTS = (
    "Each point is 5,000 samples, scored by flowdemo evaluate. FID is the distance from real "
    "digits as a whole, and recall the share of real handwriting that the samples cover."
)


def _config(model: object) -> Config | None:
    try:
        return read_config(library.find(model, "digits"))
    except checks.SettingError:  # the player will say what is wrong
        return None


def _defaults(model: str) -> dict[str, Any]:
    return config.sampling if (config := _config(model)) else _FALLBACK


def _why_no_guidance(model: object) -> str:
    if not (config := _config(model)):
        return ""
    if (baked := baked_guidance(config)) is not None:
        return f"Baked in: this model learned from samples at γ = {baked:g}."
    return "" if takes_classes(config) else "This model takes no labels: it writes any digit."


def _show_what_applies(inputs: dict[str, Any]) -> None:
    names = ["count", "guidance", "evaluations", "steps", "tolerance", "solver", "grid", "model"]

    def updates(vary: Any, solver: Any, model: Any) -> list[Any]:
        hidden = digit_views.unused(vary if vary in [*_COMPARISONS] else NOTHING)
        hidden |= set() if "solver" in hidden else unread_by(solver)
        shown = {name: gr.update(visible=name not in hidden) for name in names}
        reason = "" if "model" in hidden else _why_no_guidance(model)
        shown["guidance"] |= gr.update(interactive=not reason, info=reason)
        return list(shown.values())

    leaders = [inputs[name] for name in ("vary", "solver", "model")]
    controls.follow(leaders, updates, [inputs[name] for name in names])


@cache
def _charts() -> str:
    from flowdemo.digits.scorecard import read_scorecard  # these two would slow the launch
    from flowdemo.render import scorecard, slides

    picture = on_own_thread(lambda: slides.slide(scorecard.charts(read_scorecard()), height=5))
    return components.figure(picture, _CHARTS)


def build(opening: Opening) -> None:
    tab, defaults = LiveTab(opening, EXPLANATION, PRESETS), _defaults("fast")
    with tab.main, gr.Accordion("How good are the digits? Two charts", open=False) as scores:
        scores.expand(_charts, None, gr.HTML(), **PAGE_EVENT)
    with tab.sidebar:
        digits = gr.Textbox(ALL_TEN, label="Digits: pick one or type a number", max_lines=1)
        with gr.Row(elem_classes="keypad"):
            for label, text in [*zip(ALL_TEN, ALL_TEN, strict=True), ("All", ALL_TEN)]:
                gr.Button(label, size="sm").click(None, outputs=digits, js=f"() => '{text}'")
        with gr.Row():
            vary = controls.dropdown(
                "Compare", [(t, n) for n, t in _COMPARISONS.items()], NOTHING, min_width=180
            )
            names = ["fast", *(name for name in library.names("digits") if name != "fast")]
            model = controls.dropdown("Model", names, "fast", min_width=110)
        guidance = controls.slider("Guidance γ", 0, checks.MAX_GUIDANCE, 0.05, defaults["guidance"])
        evaluations = controls.slider("Evaluations a row", 4, 64, 4, 16)
        evaluations.visible = False
        sampler = controls.accuracy(defaults, max_steps=100) | controls.solver(defaults)
        count = controls.slider("Samples per digit", 1, MAX_COUNT, 1, 8)
        seed = controls.seed()

    sampler["guidance"] = guidance
    controls.when_chosen(
        model, lambda name: [_defaults(name)[key] for key in sampler], [*sampler.values()]
    )
    inputs = {"vary": vary, "digits": digits, "count": count, "model": model} | sampler
    inputs |= {"evaluations": evaluations, "seed": seed}
    _show_what_applies(inputs)
    tab.connect(inputs, digit_views.draw)
