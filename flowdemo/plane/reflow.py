"""Straighter flows: reflow, distillation and minibatch OT, from the same noise."""

from dataclasses import replace
from typing import Any

from flowdemo.core import checks
from flowdemo.core.solvers import UNLIMITED, Budget, Method, Watcher
from flowdemo.plane.learning import shipped_field
from flowdemo.plane.scenes import Run, Scene, Stage
from flowdemo.plane.tasks import Task

REFLOW_TARGETS = ("ring", "moons")
REFLOW_MODELS = (
    "rectified-1",
    "rectified-2",
    "rectified-3",
    "minibatch-ot",
    "distilled-1",
    "distilled-2",
)


def checkpoint_name(task: Task, model: str) -> str:
    """The first rectified flow is plain flow matching on the linear path."""
    return task.name if model == "rectified-1" else f"{task.target}-{model}"


def reflow(
    target: str = "ring",
    model: str = "all",
    solver: str = "euler",
    steps: int = 8,
    particles: int = 1000,
    seed: int = 0,
    tolerance: float = 1e-4,
    grid: str = "uniform",
    layers: Any = ("particles", "trails"),
    *,
    budget: Budget = UNLIMITED,
    watch: Watcher | None = None,
) -> Scene:
    """Run "all" six models, one, or several with commas between. Students always take one step."""
    method = Method.checked(solver, steps, tolerance, grid)
    stage = Stage(method, particles, seed, layers, budget, watch, trained=None)
    task = Task(checks.choice("target", target, REFLOW_TARGETS))
    listed = model.split(",") if isinstance(model, str) else [model]
    names = [checks.choice("model", name, ("all", *REFLOW_MODELS)) for name in listed]
    noise = task.noise(stage.particles, stage.seed)

    def run_of(name: str) -> Run:
        field = shipped_field(task, checkpoint_name(task, name))
        run = Run(name, task, field, noise, method, is_learned=True)
        if name.startswith("distilled"):  # a student's field means nothing after t = 0
            return replace(run, method=replace(method, solver="euler", steps=1), drawable=["grid"])
        # Only independent pairs give the p_t that we can compute.
        return run if name == "rectified-1" else replace(run, drawable=["arrows", "grid"])

    chosen = [name for name in REFLOW_MODELS if name in names or "all" in names]
    return stage.scene(stage.panels([run_of(name) for name in chosen]))
