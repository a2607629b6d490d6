"""Solve dx/dt = v(x, t) between t = 0 and t = 1, on torchdiffeq."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torchdiffeq import odeint

from flowdemo.core import checks
from flowdemo.core.fields import Field
from flowdemo.core.grids import GRIDS, time_grid
from flowdemo.core.paths import Path, get_path

EVALUATIONS_PER_STEP = {"euler": 1, "midpoint": 2, "heun": 2, "rk4": 4}
ADAPTIVE = ("dopri5", "dopri8", "bosh3", "fehlberg2", "adaptive_heun")
SOLVERS = (*EVALUATIONS_PER_STEP, *ADAPTIVE)

DEFAULT_STEPS = 50
DEFAULT_TOLERANCE = 1e-5
MAX_STEPS = 10_000
MAX_EVALUATIONS = 4 * MAX_STEPS

# Left to choose its own first step, torchdiffeq probes the field far beyond t = 1.
_FIRST_STEP = 0.05


class SolverError(checks.SettingError):
    """The run could not be finished with these settings."""


class WorkLimitError(SolverError):
    """The run would take more evaluations than it was allowed."""


@dataclass(frozen=True)
class Budget:
    """How much work a caller allows one request."""

    flops: float = 1e18
    evaluations: int = MAX_EVALUATIONS

    def evaluations_at(self, flops_per_evaluation: float) -> int:
        return min(self.evaluations, int(self.flops / flops_per_evaluation))


UNLIMITED = Budget()


@dataclass(frozen=True)
class Method:
    """How to solve. Fixed-step solvers use `steps` and `grid`, adaptive ones `tolerance`."""

    solver: str
    steps: int
    tolerance: float
    grid: str

    @classmethod
    def checked(cls, solver: object, steps: object, tolerance: object, grid: object) -> "Method":
        return cls(
            checks.choice("solver", solver, SOLVERS),
            checks.whole("steps", steps, 1, MAX_STEPS),
            checks.number("tolerance", tolerance, 1e-12, 1),
            checks.choice("grid", grid, GRIDS),
        )

    @property
    def evaluations(self) -> int | None:
        """The cost of a run, if it is known beforehand."""
        return None if self.solver in ADAPTIVE else self.steps * EVALUATIONS_PER_STEP[self.solver]

    def check_cost(self, limit: int) -> None:
        if self.evaluations and self.evaluations > limit:
            raise WorkLimitError(
                f"{self.steps:,} steps of {self.solver} take {self.evaluations:,} evaluations, "
                f"over the work limit of {limit:,} for this run: ask for fewer steps or samples."
            )


def unread_by(solver: object) -> set[str]:
    """The parts of a `Method` that mean nothing to this solver."""
    return {"steps", "grid"} if solver in ADAPTIVE else {"tolerance"}


@dataclass(frozen=True)
class Solution:
    times: Tensor  # (steps + 1,): the grid, or the steps that an adaptive solver accepted
    states: Tensor  # (steps + 1, batch, ...)
    velocities: Tensor  # (steps, batch, ...): the slope with which each step set out
    nfe: int  # evaluations of the field, those of rejected steps included


def spread_out(count: int, most: int) -> Tensor:
    """At most `most` of the indices below `count`, evenly spread, the first and last among them."""
    return torch.linspace(0, count - 1, min(count, max(most, 2))).round().long()


class Trace:
    """The field as torchdiffeq calls it: counted, checked, and recorded step by step."""

    def __init__(self, field: Field, adaptive: bool, limit: int, watch: "Watcher | None") -> None:
        self._field, self._adaptive, self._limit, self._watch = field, adaptive, limit, watch
        self.times: list[Tensor] = []
        self.states: list[Tensor] = []
        self.velocities: list[Tensor] = []
        self.nfe = 0

    def __call__(self, t: Tensor, x: Tensor) -> Tensor:
        if self.nfe >= self._limit:
            raise WorkLimitError(
                f"The solver reached the work limit of {self._limit:,} evaluations: "
                "raise the tolerance or ask for fewer samples."
            )
        # Rounding can carry the last stage of the last step a hair past the end.
        self._latest = self._field(x, t.clamp(0, 1).expand(len(x))).to(x.dtype)
        self.nfe += 1
        if not self._latest.sum().isfinite():
            raise SolverError(f"The field is not finite at t = {t:.3g}: try more steps.")
        if len(self.velocities) < len(self.states):
            self.velocities.append(self._latest)
        if self._watch:
            self._watch(self)
        return self._latest

    def callback_step(self, t: Tensor, x: Tensor, _dt: Tensor | None = None) -> None:
        """torchdiffeq calls this before each attempt at a step. A retry repeats its time."""
        if self.times and t == self.times[-1]:
            return
        self.times.append(t)
        self.states.append(x)
        if self._adaptive:  # these set out with the last slope of the step before
            self.velocities.append(self._latest)

    def solution(self) -> Solution:
        """The steps finished so far."""
        states = torch.stack(self.states)
        velocities = torch.stack(self.velocities)[: len(states) - 1]
        return Solution(torch.stack(self.times).to(states), states, velocities, self.nfe)


Watcher = Callable[[Trace], None]


def solve(
    field: Field,
    x0: Tensor,
    solver: str = "euler",
    steps: int = DEFAULT_STEPS,
    tolerance: float = DEFAULT_TOLERANCE,
    grid: str = "uniform",
    *,
    path: str | Path = "linear",
    backwards: bool = False,
    max_evaluations: int = MAX_EVALUATIONS,
    watch: Watcher | None = None,
) -> Solution:
    """Carry the batch x0 along the field from t = 0 to 1, or backwards from 1 to 0.

    Only the "log-snr" grid reads `path`. `watch` is called after each evaluation, and can end
    the run by raising.
    """
    method = Method.checked(solver, steps, tolerance, grid)
    method.check_cost(max_evaluations)
    path = get_path(path)
    if not (isinstance(x0, Tensor) and x0.is_floating_point() and x0.ndim and x0.isfinite().all()):
        checks.refuse("x0", "a batch of finite floating-point values in a tensor", x0)

    ends = x0.new_tensor([1.0, 0.0] if backwards else [0.0, 1.0])
    adaptive = method.solver in ADAPTIVE
    options: dict[str, object]
    if adaptive:
        clock = torch.float32 if x0.device.type == "mps" else torch.float64  # MPS has no float64
        options = {"first_step": _FIRST_STEP, "step_t": ends[1:], "dtype": clock}
    else:
        times = time_grid(method.grid, method.steps, path).to(x0.dtype).to(x0.device)
        options = {"grid_constructor": lambda *_: times.flip(0) if backwards else times}

    trace = Trace(field, adaptive, max_evaluations, watch)
    name = "heun2" if method.solver == "heun" else method.solver
    try:
        _, end = odeint(
            trace, x0, ends, rtol=tolerance, atol=tolerance, method=name, options=options
        )
    except AssertionError as error:
        if "underflow in dt" not in str(error):
            raise
        raise SolverError("The solver's steps shrank to nothing: raise the tolerance.") from error
    trace.callback_step(ends[1], end)
    return trace.solution()
