"""From noise to handwriting."""

import re
import time
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from flowdemo.core import checks
from flowdemo.core.fields import Guided, passes_per_evaluation
from flowdemo.core.paths import get_path, predict, starting_state
from flowdemo.core.solvers import ADAPTIVE, UNLIMITED, Budget, Method, Solution, Trace, solve
from flowdemo.digits.models import DigitModel, load_model
from flowdemo.models import library
from flowdemo.models.checkpoints import Config, read_config

MAX_DIGITS = 20
MAX_COUNT = 1_000
MAX_IMAGE_EVALUATIONS = 250_000  # a run keeps every step, so this bounds its memory


def parse_digits(digits: Any) -> tuple[int, ...]:
    """Read 7, [2, 0, 2, 7], "2027", "2 0 2 7", "2,0,2,7" or "all"."""
    accepted = f'1 to {MAX_DIGITS} digits from 0 to 9, such as "2027", or "all"'
    if isinstance(digits, Tensor | np.ndarray):
        digits = digits.tolist()
    if isinstance(digits, str):
        text = re.sub(r"[\s,;]", "", unicodedata.normalize("NFKC", digits)).lower()
        if text != "all" and not (text.isdecimal() and len(text) <= MAX_DIGITS):
            checks.refuse("digits", accepted, digits)
        return tuple(range(10) if text == "all" else map(int, text))
    listed = list(islice(digits, MAX_DIGITS + 1)) if isinstance(digits, Iterable) else [digits]
    if not 1 <= len(listed) <= MAX_DIGITS:
        checks.refuse("digits", accepted, digits)
    return tuple(checks.whole("each of the digits", digit, 0, 9) for digit in listed)


@dataclass(frozen=True)
class Request:
    """Checked settings, with the model's defaults filled in."""

    config: Config
    digits: tuple[int, ...]
    count: int
    guidance: float
    method: Method
    seed: int

    @classmethod
    def checked(
        cls, config: Config, digits: object, count: object, seed: object, **settings: object
    ) -> "Request":
        chosen = config.sampling | {k: v for k, v in settings.items() if v is not None}
        guidance = checks.guidance(chosen.pop("guidance"))
        return cls(
            config,
            parse_digits(digits),
            checks.whole("count", count, 1, MAX_COUNT),
            guidance if takes_guidance(config) else float(takes_classes(config)),
            Method.checked(**chosen),
            checks.seed(seed),
        )

    @property
    def labels(self) -> Tensor:
        return torch.tensor(self.digits).repeat_interleave(self.count)

    @property
    def flops_per_evaluation(self) -> int:
        return len(self.labels) * passes_per_evaluation(self.guidance) * self.config.flops

    def noise(self) -> Tensor:
        """Each digit draws from its own stream, so more samples leave the earlier ones alone."""
        seen: Counter[int] = Counter()
        draws = []
        for digit in self.digits:
            seen[digit] += 1
            stream = np.random.default_rng([self.seed, digit, seen[digit]])
            draws.append(stream.standard_normal((self.count, 1, 28, 28), dtype=np.float32))
        return torch.from_numpy(np.concatenate(draws))


def takes_classes(config: Config) -> bool:
    return bool(config.arguments.get("classes", True))


def baked_guidance(config: Config) -> float | None:
    """A student learned from samples that were already guided, and never saw "no class"."""
    return config.data.get("sampler", {}).get("guidance")


def takes_guidance(config: Config) -> bool:
    return takes_classes(config) and baked_guidance(config) is None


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
        black, white = self.request.config.pixel_range or (0, 1)
        return (x[:, 0].cpu() - black) / (white - black)


DigitWatcher = Callable[[Request, Trace], None]  # called after each evaluation


def run_request(
    model: DigitModel,
    request: Request,
    budget: Budget = UNLIMITED,
    watch: DigitWatcher | None = None,
) -> DigitSamples:
    started = time.perf_counter()
    labels, path = request.labels, get_path(model.config.path or "linear")
    limit = budget.evaluations_at(request.flops_per_evaluation)
    limit = min(limit, MAX_IMAGE_EVALUATIONS // len(labels))
    request.method.check_cost(limit)
    # An adaptive solver would take bfloat16's rounding for its own error.
    conditional = model.field(precise=request.method.solver in ADAPTIVE)
    field = Guided(conditional, F.one_hot(labels, 10).float().to(model.device), request.guidance)
    x0 = starting_state(path, request.noise()).to(model.device)
    with torch.no_grad():
        solution = solve(
            field,
            x0,
            **asdict(request.method),
            path=path,
            max_evaluations=limit,
            watch=partial(watch, request) if watch else None,
        )
    return DigitSamples(request, solution, time.perf_counter() - started)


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
    return run_request(load_model(folder), request, budget, watch)
