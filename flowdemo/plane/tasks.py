"""A task is what a field must do: carry this source to that target along this path."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional as F

from flowdemo.core.exact import ExactField, exact_field
from flowdemo.core.paths import starting_state
from flowdemo.core.randomness import seeded
from flowdemo.plane.distributions import PAIRS, Shape, mixture
from flowdemo.plane.drawing import HALF_WIDTH


@dataclass(frozen=True)
class Task:
    target: Shape
    source: Shape = "noise"
    path: str = "linear"
    latent_noise: float = 0.0
    guided: bool = False  # the target's modes are classes

    @cached_property
    def exact(self) -> ExactField:
        source = PAIRS[self.target][0] if self.target in PAIRS else mixture(self.source)
        return exact_field(source, mixture(self.target), self.path, self.latent_noise)

    @property
    def name(self) -> str:
        """That of its checkpoint, such as "ring-to-grid-linear-0.25"."""
        source, target = (s if isinstance(s, str) else "yours" for s in (self.source, self.target))
        route = target if source == "noise" else f"{source}-to-{target}"
        noise = f"-{self.latent_noise:g}" if self.latent_noise else ""
        return f"{route}-{self.path}{noise}{'-guided' if self.guided else ''}"

    @cached_property
    def half_width(self) -> float:
        """Of a square around the origin that shows both ends."""
        ends = self.exact.source, self.exact.target
        reach = max(float((end.means.abs().amax(dim=1) + 2.5 * end.stds).max()) for end in ends)
        return max(HALF_WIDTH, 1.05 * reach)

    def zoom(self, t: Tensor) -> Tensor:
        """VE starts 50 times too wide for a picture or a network, so both work in these units."""
        return (1 + self.exact.path(t).b ** 2).sqrt() if self.path == "ve" else torch.ones_like(t)

    def zoomed(self, times: Tensor, states: Tensor) -> Tensor:
        return states / self.zoom(times)[:, None, None]

    def noise(self, count: int, seed: int) -> Tensor:
        """Draws from the source. Tasks with the same source share them."""
        return self.exact.source.sample(count, seeded(seed))

    def start(self, noise: Tensor) -> Tensor:
        return starting_state(self.exact.path, noise, self.exact.target.mean.to(noise))

    def one_hot(self, modes: Tensor) -> Tensor:
        return F.one_hot(modes, len(self.exact.target)).float()
