"""What the Flows, Bridges and Reflow tabs share: showing a scene, and training its networks."""

import inspect
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import gradio as gr

from flowdemo.core.checks import SettingError
from flowdemo.core.solvers import Trace, unread_by
from flowdemo.plane.layers import LAYERS
from flowdemo.plane.learning import LIVE_RECIPE, LiveProgress, train_live
from flowdemo.plane.scenes import FIELDS, MAX_PARTICLES, Scene, preview
from flowdemo.render.calls import calls
from flowdemo.render.plane import FORMATS
from flowdemo.ui import controls, panels
from flowdemo.ui.jobs import Job, Settings, View, busy
from flowdemo.ui.payload import encode

UseCase = Callable[..., Scene]

DRAWING = "drawing"
DRAWING_CHOICE = ("✎ drawing", DRAWING)
_MAX_PAYLOAD = 990_000  # bytes
_FRAME_LIMITS = (201, 31, 16, 8, 4, 2)
_NETWORKS_KEPT = 8
_GLOSSARY = {
    "quality": "The share of samples within 3σ of a mode. On the ring, perfect is 0.989",
    "modes": "The target's Gaussians that got at least a fifth of their fair share",
    "spread": "The std of those samples around their mode, over the true std. Perfect is 0.97",
    "straightness": "Lower is straighter: 0 is lines at constant speed. One step cannot show it",
    "cost": "The mean squared distance from start to end",
    "evaluations": "How often the solver asked for the velocity",
    "end gap": "The mean distance from the first panel's end points",
    "on class": "The share of particles that end at the mode they asked for",
    "round-trip error": "The mean distance between where a particle started and where it returned",
}


def defaults_of(use_case: UseCase) -> dict[str, Any]:
    return {name: each.default for name, each in inspect.signature(use_case).parameters.items()}


def field_and_training() -> tuple[gr.Radio, gr.Button]:
    field = gr.Radio(list(FIELDS), value="both", label="Field")
    train = gr.Button("Train a network live", size="md")

    def offer(chosen: str) -> Any:
        text = "To train, show the learned field" if chosen == "exact" else train.value
        return gr.update(value=text, interactive=chosen != "exact")

    controls.follow([field], offer, train)
    return field, train


def common_controls(use_case: UseCase, layers: Sequence[str] = LAYERS) -> dict[str, Any]:
    defaults = defaults_of(use_case)
    accuracy = controls.accuracy(defaults, max_steps=100)
    shown = gr.CheckboxGroup(list(layers), value=list(defaults["layers"]), label="Layers")
    with gr.Accordion("More", open=False):
        method = accuracy | controls.solver(defaults)
        particles = controls.slider("Particles", 100, MAX_PARTICLES, 100, defaults["particles"])
        seed = controls.seed()
    parts = ("steps", "grid", "tolerance")
    controls.follow(
        [method["solver"]],
        lambda solver: [gr.update(visible=part not in unread_by(solver)) for part in parts],
        [method[part] for part in parts],
    )
    return method | {"layers": shown, "particles": particles, "seed": seed}


def strokes(pad_value: Any) -> Any:
    try:
        return json.loads(pad_value)
    except (TypeError, ValueError) as error:
        raise SettingError("The drawing could not be read: clear the pad.") from error


def _arguments(job: Job) -> Settings:
    settings = dict(job.settings)
    drawing = settings.pop(DRAWING, None)
    for end in ("source", "target"):
        if settings.get(end) == DRAWING:
            settings[end] = strokes(drawing)
    if "field" in settings:
        settings["trained"] = dict(job.visit.trained)
    return settings


def _within_payload(scene: Scene) -> list[panels.Json]:
    """The panels, with as many of their steps as fit."""
    points = sum(panel.states.shape[1] for panel in scene.panels)
    for most in (min(limit, _MAX_PAYLOAD // points) for limit in _FRAME_LIMITS):  # a byte at best
        shown = [panels.plane(panel, scene.layers, most) for panel in scene.panels]
        if len(encode({"panels": shown})) < _MAX_PAYLOAD:
            break
    return shown


def draw(use_case: UseCase, job: Job, ends: Sequence[str] = ("noise", "data")) -> View:
    def watch(trace: Trace) -> None:
        job.report(lambda: View(busy(f"Solving: evaluation {trace.nfe}")))

    # A download computes the scene again, so that no visitor's trajectories stay in memory.
    compute = partial(use_case, **_arguments(job), budget=job.budget)
    scene = compute(watch=watch)
    shown = _within_payload(scene)
    steps = max((panel["clock"] for panel in shown), key=len)
    ends = [ends[round(scene.route[0])], ends[round(scene.route[-1])]]
    clock = panels.clock(steps, route=scene.route, ends=ends, seconds=3 * (len(scene.route) - 1))
    if scene.untrained:
        shown.append(panels.gap("Learned", "No network has learned this yet."))
    note = "Click or tap a picture to follow the nearest particle."
    if scene.panels[0].task.path == "ve":
        note = "VE's noise starts 50 times as wide as the picture, which zooms in as it shrinks."

    def file(ending: str) -> bytes:
        return FORMATS[ending](compute())

    downloads = {ending: partial(file, ending) for ending in ("gif", "svg", "pdf", "npz")}
    live = [job.visit.trained[p.task] for p in scene.panels if p.task in job.visit.trained]
    stopped = [each.live_steps for each in live if each.live_steps < LIVE_RECIPE.steps]
    news = ""
    if stopped and job.settings["field"] != "exact":
        news = (
            f"Training stopped at step {stopped[0]:,} of {LIVE_RECIPE.steps:,}. Train starts anew."
        )
    shared = {"panels": shown, "clock": clock, "note": note, "glossary": _GLOSSARY}
    return View(shared, downloads, news, _calls(use_case, job, bool(scene.untrained or live)))


def _calls(use_case: UseCase, job: Job, is_learned_here: bool) -> dict[str, str]:
    settings = {name: value for name, value in _arguments(job).items() if name != "trained"}
    if is_learned_here:  # a network that is not shipped exists only on this page
        settings["field"] = "exact"
    return calls(use_case, f"animate {use_case.__name__} --out {use_case.__name__}.gif", settings)


def train(use_case: UseCase, job: Job) -> None:
    """Train the networks that the scene lacks or, if it lacks none, its first one afresh."""
    least = {"particles": 1, "solver": "euler", "steps": 1, "layers": []}
    scene = use_case(**_arguments(job) | least)
    for task in scene.untrained or [scene.panels[0].task]:
        curve: dict[int, float] = {}
        for progress in train_live(task, int(job.settings["seed"])):
            job.report(partial(_training_view, job, progress, curve))
        _keep(job, progress)


def _keep(job: Job, progress: LiveProgress) -> None:
    trained = job.visit.trained
    trained.pop(progress.field.task, None)
    trained[progress.field.task] = progress.field.frozen()
    if len(trained) > _NETWORKS_KEPT:
        del trained[next(iter(trained))]


def _training_view(job: Job, progress: LiveProgress, curve: dict[int, float]) -> View:
    _keep(job, progress)  # so that Stop leaves the visitor what has been learned
    step = progress.field.live_steps
    curve[step] = progress.loss()
    samples = replace(preview(progress.field), title=f"Samples after {step:,} steps")
    shown = [
        panels.plane(samples, ["particles"], max_frames=2),
        panels.loss_chart([*curve], [*curve.values()], "step", progress.steps, progress.floor),
    ]
    note = (
        "Even the exact field has a loss, since pairs with many velocities pass through each "
        "point. Stop, or any change of a control, ends training and keeps what was learned."
    )
    scene = {"panels": shown, "clock": panels.clock([0, 1]), "note": note, "glossary": _GLOSSARY}
    return View(scene | busy(f"Training: loss {curve[step]:.3f}", step / progress.steps))
