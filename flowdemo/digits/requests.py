"""What is asked of a digit model, checked once for every way in."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from flowdemo.core import checks
from flowdemo.core.fields import passes_per_evaluation
from flowdemo.core.solvers import Budget, Method
from flowdemo.models.checkpoints import Config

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
    precise: bool = False  # float32, even where bfloat16 is faster
    sde: bool = False  # Euler's steps become Euler–Maruyama's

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

    def limit(self, budget: Budget) -> int:
        """The evaluations that it may take. A known cost over that is refused at once."""
        limit = budget.evaluations_at(self.flops_per_evaluation)
        limit = min(limit, MAX_IMAGE_EVALUATIONS // len(self.labels))
        self.method.check_cost(limit)
        return limit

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


def sampler_name(request: Request) -> str:
    method, baked = request.method, baked_guidance(request.config)
    name = f"{method.solver} to {method.tolerance:g}"
    if method.evaluations:
        name = f"{method.steps} {method.solver}, {method.grid}"
    if baked is not None:
        return f"{name}, γ = {baked:g} baked in"
    return f"{name}, γ = {request.guidance:g}" if takes_classes(request.config) else name
