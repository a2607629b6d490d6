"""A scene is panels on one clock. Each panel is one field, run once and measured."""

import math
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor

from flowdemo.core import checks
from flowdemo.core.fields import Field
from flowdemo.core.mixtures import Mixture
from flowdemo.core.solvers import Budget, Method, Solution, Watcher, solve
from flowdemo.plane import layers
from flowdemo.plane.layers import LAYERS, Frames
from flowdemo.plane.learning import LearnedField, NotTrainedError, shipped_field
from flowdemo.plane.metrics import Metrics, measure
from flowdemo.plane.tasks import Task

FIELDS = ("exact", "learned", "both")
MAX_PARTICLES = 20_000
MAX_PARTICLE_EVALUATIONS = 20_000_000  # a run keeps every step, so this bounds its memory
COLOURS = 8

# What evaluating one particle costs, in the time of a network's floating-point operations.
_NETWORK_FLOPS, _FLOPS_PER_PAIR_OF_MODES, _OVERHEAD_FLOPS = 100_000, 300, 10_000

Trained = Mapping[Task, LearnedField]  # networks trained live, which go before shipped ones


@dataclass(frozen=True)
class Panel:
    title: str
    task: Task
    times: Tensor  # (frames,): the solver's own steps
    states: Tensor  # (frames, particles, 2)
    colours: Tensor  # (particles,), each below COLOURS
    goal: Mixture
    metrics: Metrics
    nfe: int
    extras: dict[str, float] = field(default_factory=dict)  # figures particular to the view
    layers: dict[str, Frames] = field(default_factory=dict)


@dataclass(frozen=True)
class Scene:
    panels: tuple[Panel, ...]
    layers: tuple[str, ...]
    route: tuple[float, ...] = (0, 1)  # t at evenly spaced points of the clock
    untrained: tuple[Task, ...] = ()  # learned panels that were asked for, but have no network

    @property
    def times(self) -> Tensor:
        return self.panels[0].times

    @property
    def states(self) -> Tensor:
        return self.panels[0].states


@dataclass(frozen=True)
class Run:
    """One panel to compute."""

    title: str
    task: Task
    field: Field
    start: Tensor
    method: Method
    is_learned: bool
    drawable: Collection[str] = LAYERS  # the layers that mean something for this run

    @property
    def flops_per_evaluation(self) -> int:
        pairs = len(self.task.exact.source) * len(self.task.exact.target)
        each = _NETWORK_FLOPS if self.is_learned else _FLOPS_PER_PAIR_OF_MODES * pairs
        return len(self.start) * (each + _OVERHEAD_FLOPS) * (2 if self.task.guided else 1)


@dataclass
class Stage:
    """What the panels of one scene share: checked settings, the networks, and the budget."""

    method: Method
    particles: int
    seed: int
    layers: tuple[str, ...]
    budget: Budget
    watch: Watcher | None
    trained: Trained | None  # if given, a missing network leaves a gap; if None, it is an error
    untrained: list[Task] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.particles = checks.whole("particles", self.particles, 1, MAX_PARTICLES)
        self.seed = checks.seed(self.seed)
        chosen: Any = self.layers
        if isinstance(chosen, str):
            chosen = chosen.replace(",", " ").split()
        if not isinstance(chosen, list | tuple):
            checks.refuse("layers", f"a list of any of {', '.join(LAYERS)}", chosen)
        chosen = {checks.choice("each of the layers", layer, LAYERS) for layer in chosen}
        self.layers = tuple(layer for layer in LAYERS if layer in chosen)

    def runs(self, task: Task, fields: object, start: Tensor) -> list[Run]:
        """The exact run, the learned one, or both."""
        fields = checks.choice("field", fields, FIELDS)
        exact = Run("Exact", task, task.exact, start, self.method, is_learned=False)
        if fields == "exact":
            return [exact]
        try:
            learned = (self.trained or {}).get(task) or shipped_field(task)
        except NotTrainedError:
            if self.trained is None:
                raise
            self.untrained += [] if task in self.untrained else [task]
            return [exact]
        title = f"Learned live, {learned.live_steps:,} steps" if learned.live_steps else "Learned"
        run = replace(exact, title=title, field=learned, is_learned=True)
        return [exact, run] if fields == "both" else [run]

    def limit(self, runs: list[Run]) -> int:
        """The evaluations that each run may take. Known costs are refused before any computing."""
        flops = sum(run.flops_per_evaluation for run in runs)
        limit = min(self.budget.evaluations_at(flops), MAX_PARTICLE_EVALUATIONS // self.particles)
        for run in runs:
            run.method.check_cost(limit)
        return limit

    def solve(self, run: Run, limit: int, backwards: bool = False) -> Solution:
        with torch.no_grad():
            return solve(
                run.field,
                run.start,
                **asdict(run.method),
                path=run.task.path,
                backwards=backwards,
                max_evaluations=limit,
                watch=self.watch,
            )

    def panel(self, run: Run, limit: int, backwards: bool = False) -> Panel:
        solution = self.solve(run, limit, backwards)
        panel = measured(
            run.title, run.task, solution.times, solution.states, solution.nfe, backwards
        )
        shown = set(self.layers) & set(run.drawable)
        if "density" in shown:
            panel.layers["density"] = layers.density(run.task)
        if "arrows" in shown:
            panel.layers["arrows"] = layers.arrows(run.task, run.field)
        if "grid" in shown:
            lines = layers.grid_lines(run.task, backwards)
            warped = self.solve(replace(run, start=lines.flatten(0, 1)), limit, backwards)
            states = run.task.zoomed(warped.times, warped.states)
            panel.layers["grid"] = Frames(warped.times, states.unflatten(1, lines.shape[:2]))
        return panel

    def panels(self, runs: list[Run], backwards: bool = False) -> list[Panel]:
        limit = self.limit(runs)
        return [self.panel(run, limit, backwards) for run in runs]

    def scene(self, panels: list[Panel], route: tuple[float, ...] = (0, 1)) -> Scene:
        return Scene(tuple(panels), self.layers, route, tuple(self.untrained))


def measured(
    title: str, task: Task, times: Tensor, states: Tensor, nfe: int, backwards: bool = False
) -> Panel:
    goal = task.exact.source if backwards else task.exact.target
    colours, metrics = colours_by_end(states[-1], goal), measure(times, states, goal)
    return Panel(title, task, times, states, colours, goal, metrics, nfe)


def preview(learned: LearnedField, steps: int = 12) -> Panel:
    """A quick look at where a network in training takes the source."""
    task, start = learned.task, learned.task.start(learned.task.noise(1000, seed=0))
    classes = torch.zeros(len(start), len(task.exact.target)) if task.guided else None
    field = partial(learned, classes=classes)
    with torch.no_grad():
        run = solve(field, start, "midpoint", 3 * steps if task.path == "ve" else steps)
    return measured("Samples", task, run.times, run.states, run.nfe)


def colours_by_end(ends: Tensor, goal: Mixture) -> Tensor:
    if len(goal) == 1:  # by direction from the centre
        x, y = (ends - goal.mean.to(ends)).T
        return (torch.atan2(y, x) / (2 * math.pi) * COLOURS).floor().long() % COLOURS
    return colours_of_modes(goal.nearest_modes(ends), goal)


def colours_of_modes(modes: Tensor, goal: Mixture) -> Tensor:
    """A few modes alternate in colour. Many make up a curve, which is coloured in stretches."""
    return modes % COLOURS if len(goal) <= 32 else modes * COLOURS // len(goal)
