"""From noise to handwriting."""

import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F

from flowdemo.core.fields import Field, Guided, passes_per_evaluation
from flowdemo.core.mixtures import Mixture
from flowdemo.core.paths import get_path, predict, starting_state
from flowdemo.core.randomness import seeded
from flowdemo.core.sde import euler_maruyama
from flowdemo.core.solvers import ADAPTIVE, UNLIMITED, Budget, Solution, Trace, solve
from flowdemo.digits.models import DigitModel, load_model
from flowdemo.digits.requests import Request
from flowdemo.models import library
from flowdemo.models.checkpoints import read_config


@dataclass(frozen=True)
class DigitSamples:
    request: Request
    solution: Solution  # in the model's pixel range
    seconds: float

    @property
    def images(self) -> Tensor:
        """(n, 28, 28) in [0, 1]: all samples of the first digit, then all of the next."""
        return self._brightness(self.solution.states[-1]).clamp(0, 1)

    @property
    def labels(self) -> Tensor:
        return self.request.labels

    @property
    def nfe(self) -> int:
        return self.solution.nfe

    @property
    def passes(self) -> int:
        return self.nfe * passes_per_evaluation(self.request.guidance)

    def frame(self, step: int) -> tuple[Tensor, Tensor]:
        """After `step` steps: the state, and the network's prediction of the final digit."""
        run, config = self.solution, self.request.config
        state = prediction = run.states[step]
        if step < len(run.velocities):
            path = get_path(config.path or "linear")
            prediction = predict(path, state, run.times[step], run.velocities[step]).data
        return self._brightness(state), self._brightness(prediction)

    def _brightness(self, x: Tensor) -> Tensor:
        return self.request.config.to_brightness(x[:, 0].cpu())


DigitWatcher = Callable[[Request, Trace], None]  # called after each evaluation


def run_request(
    model: DigitModel,
    request: Request,
    budget: Budget = UNLIMITED,
    watch: DigitWatcher | None = None,
) -> DigitSamples:
    started = time.perf_counter()
    labels, path = request.labels, get_path(model.config.path or "linear")
    # An adaptive solver would take bfloat16's rounding for its own error.
    conditional = model.field(precise=request.precise or request.method.solver in ADAPTIVE)
    classes = F.one_hot(labels, 10).float().to(model.device)
    field: Field = Guided(conditional, classes, request.guidance)
    if request.sde:
        pixel = Mixture([[0]], [1])
        field = euler_maruyama(field, path, pixel, request.method.steps, seeded(request.seed))
    x0 = starting_state(path, request.noise()).to(model.device)
    with torch.no_grad():
        solution = solve(
            field,
            x0,
            **asdict(request.method),
            path=path,
            max_evaluations=request.limit(budget),
            watch=partial(watch, request) if watch else None,
        )
    return DigitSamples(request, solution, time.perf_counter() - started)


# Checkpoints that run somewhere else, such as on a borrowed GPU.
ELSEWHERE: dict[Path, Callable[[Request, Budget, DigitWatcher | None], DigitSamples]] = {}


def run_checkpoint(
    folder: Path, request: Request, budget: Budget, watch: DigitWatcher | None
) -> DigitSamples:
    request.limit(budget)  # before the wait for a model
    if folder in ELSEWHERE:
        return ELSEWHERE[folder](request, budget, watch)
    return run_request(load_model(folder), request, budget, watch)


def sample_digits(
    digits: int | str | Iterable[int] = "all",
    count: int = 4,
    model: str | Path = "fast",
    guidance: float | None = None,
    solver: str | None = None,
    steps: int | None = None,
    seed: int = 0,
    tolerance: float | None = None,
    grid: str | None = None,
    *,
    budget: Budget = UNLIMITED,
    watch: DigitWatcher | None = None,
) -> DigitSamples:
    """Write each digit `count` times. Settings left out take the model's defaults."""
    folder = library.find(model, "digits")
    request = Request.checked(
        read_config(folder),
        digits,
        count,
        seed,
        guidance=guidance,
        solver=solver,
        steps=steps,
        tolerance=tolerance,
        grid=grid,
    )
    return run_checkpoint(folder, request, budget, watch)
