"""One setting varied, and everything else held: the noise above all."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from flowdemo.core import checks
from flowdemo.core.grids import GRIDS
from flowdemo.core.solvers import ADAPTIVE, EVALUATIONS_PER_STEP, UNLIMITED, Budget, Method
from flowdemo.digits.requests import Request, takes_guidance
from flowdemo.digits.sampling import DigitSamples, DigitWatcher, run_checkpoint
from flowdemo.models import library
from flowdemo.models.checkpoints import read_config

MAX_ROWS = 12
MAX_ROW_LENGTH = 100
REFERENCE = Method("dopri5", steps=1, tolerance=1e-5, grid="uniform")

# What can vary, and the values that it takes unless others are given.
COMPARISONS: dict[str, tuple[Any, ...]] = {
    "steps": (1, 2, 4, 8, 16, 32, 64),
    "guidance": (0, 1, 2, 3, 5, 10),
    "solver": tuple(EVALUATIONS_PER_STEP),
    "adaptive": ADAPTIVE,
    "grid": GRIDS,
    "sde": ("ODE", "SDE"),
    "path": ("fast", "fast-vp"),
    "student": (1, 4),
    "model": ("fast", "classic"),
}


@dataclass(frozen=True)
class Row:
    label: str
    samples: DigitSamples
    distance: float | None = None  # RMS over pixels, from the reference. An SDE has none


@dataclass(frozen=True)
class Comparison:
    rows: tuple[Row, ...]
    waiting: tuple[str, ...] = ()  # the labels of rows still to come
    is_finished: bool = False


@dataclass(frozen=True)
class _Plan:
    label: str
    folder: Path
    request: Request

    @property
    def ode(self) -> tuple[object, ...]:
        """Rows that agree in this have the same true solution."""
        run = self.request
        return self.folder, repr(run.config), run.digits, run.count, run.seed, run.guidance


def _variations(vary: str, values: list[Any], evaluations: int) -> list[tuple[str, dict[str, Any]]]:
    """Each row's label, and what it changes. A label can name the checked request's parts."""
    one_step = {"solver": "euler", "steps": 1}
    match vary:
        case "steps":
            return [("{method.steps} × {method.solver}", {"steps": steps}) for steps in values]
        case "guidance":
            return [("γ = {guidance:g}", {"guidance": guidance}) for guidance in values]
        case "solver":
            names = [checks.choice("each solver", name, EVALUATIONS_PER_STEP) for name in values]
            steps = {name: evaluations // EVALUATIONS_PER_STEP[name] for name in names}
            return [(f"{steps[n]} × {n}", {"solver": n, "steps": steps[n]}) for n in names]
        case "adaptive":
            names = [checks.choice("each solver", name, ADAPTIVE) for name in values]
            return [(name, {"solver": name}) for name in names]
        case "grid":
            return [("{method.grid}", {"grid": grid}) for grid in values]
        case "sde":
            kinds = [checks.choice("each value", kind, COMPARISONS[vary]) for kind in values]
            euler = {"solver": "euler", "steps": evaluations, "grid": "uniform"}
            return [(kind, euler | {"sde": kind == "SDE"}) for kind in kinds]
        case "student":
            label, student = "{model}, {method.steps} × {method.solver}", {"model": "one-step"}
            students = [(label, one_step | student | {"steps": steps}) for steps in values]
            return [(label, {"model": "fast"}), (label, one_step | {"model": "fast"}), *students]
    return [("{model}", {"model": model}) for model in values]


def _plans(
    vary: object, values: object, evaluations: object, shared: dict[str, Any]
) -> list[_Plan]:
    vary = checks.choice("vary", vary, COMPARISONS)
    if isinstance(values, str) or not isinstance(values, Iterable | None):
        checks.refuse("values", "a list", values)
    listed = list(islice(COMPARISONS[vary] if values is None else values, MAX_ROWS + 1))
    if not 1 <= len(listed) <= MAX_ROWS or any(value is None for value in listed):
        checks.refuse("values", f"a list of 1 to {MAX_ROWS} settings", values)
    if (budget := checks.whole("evaluations", evaluations, 4, 1000)) % 4:
        checks.refuse("evaluations", "a multiple of 4, which every solver can spend", evaluations)

    if vary == "path":  # one sampler for all, although each model has defaults of its own
        defaults = read_config(library.find(listed[0], "digits")).sampling
        shared = shared | {key: defaults[key] for key in defaults if shared.get(key) is None}

    plans = []
    for label, changes in _variations(vary, listed, budget):
        settings = shared | changes
        folder, is_sde = library.find(settings.pop("model"), "digits"), settings.pop("sde", False)
        # In float32, so that rounding does not pass for the solver's error.
        request = replace(
            Request.checked(read_config(folder), **settings), precise=True, sde=is_sde
        )
        checks.whole("digits × count", len(request.labels), 1, MAX_ROW_LENGTH)
        if vary == "guidance" and not takes_guidance(request.config):
            raise checks.SettingError(f"{folder.name} takes no guidance: choose another model.")
        if vary in ("steps", "grid") and request.method.solver in ADAPTIVE:
            checks.refuse("solver", f"a fixed-step one to vary the {vary}", request.method.solver)
        plans.append(_Plan(label.format(model=folder.name, **vars(request)), folder, request))
    return plans


@lru_cache(maxsize=16)
def _kept_reference(_ode: tuple[object, ...]) -> list[DigitSamples]:
    """Empty until solved. The solving is the caller's, whose budget and Stop must reach it."""
    return []


def comparing(
    vary: str,
    values: Iterable[Any] | None = None,
    evaluations: int = 16,
    *,
    budget: Budget = UNLIMITED,
    watch: DigitWatcher | None = None,
    **shared: Any,
) -> Iterator[Comparison]:
    """`compare_digits` as it grows: a row at a time, and then a reference at a time."""
    plans = _plans(vary, values, evaluations, shared)
    for plan in plans:
        plan.request.limit(budget)
    odes = {plan.ode: plan for plan in plans if not plan.request.sde}
    labels = [plan.label for plan in plans] + ["reference"] * (len(odes) == 1)

    rows: list[Row] = []
    for plan in plans:
        rows.append(Row(plan.label, run_checkpoint(plan.folder, plan.request, budget, watch)))
        yield Comparison(tuple(rows), tuple(labels[len(rows) :]), is_finished=not odes)
    for done, (ode, plan) in enumerate(odes.items(), 1):
        if not (kept := _kept_reference(ode)):
            tight = replace(plan.request, method=REFERENCE)
            kept.append(run_checkpoint(plan.folder, tight, budget, watch))
        for index, each in enumerate(plans):
            if each.ode == ode and not each.request.sde:
                gap = rows[index].samples.images - kept[0].images
                rows[index] = replace(rows[index], distance=gap.square().mean().sqrt().item())
        shared_reference = [Row("reference", kept[0], 0.0)] * (len(odes) == 1)
        yield Comparison((*rows, *shared_reference), is_finished=done == len(odes))


def compare_digits(
    vary: str = "steps",
    values: Iterable[Any] | None = None,
    digits: int | str | Iterable[int] = "all",
    count: int = 1,
    model: str | Path = "fast",
    guidance: float | None = None,
    solver: str | None = None,
    steps: int | None = None,
    seed: int = 0,
    tolerance: float | None = None,
    grid: str | None = None,
    evaluations: int = 16,
) -> Comparison:
    """A row of digits for each value of one setting. The rest are as in `sample_digits`."""
    method = {"solver": solver, "steps": steps, "tolerance": tolerance, "grid": grid}
    shared: dict[str, Any] = {"digits": digits, "count": count, "model": model, "seed": seed}
    shared |= method | {"guidance": guidance}
    return deque(comparing(vary, values, evaluations, **shared), maxlen=1)[0]
