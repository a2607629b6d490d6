"""A stochastic sampler with the ODE's marginals: dx = (v + ε ∇log p_t) dt + √(2ε) dW.

Any ε(t) ≥ 0 will do. Ours is b (ȧ b − a ḃ), that of the path's own reverse diffusion on VP and
VE. It vanishes with b, and so tames the score, which is computed from the velocity.
"""

import torch
from torch import Tensor

from flowdemo.core.fields import Field
from flowdemo.core.mixtures import Mixture
from flowdemo.core.paths import Path, per_sample, predict


def euler_maruyama(
    field: Field, path: Path, source: Mixture, steps: int, generator: torch.Generator
) -> Field:
    """The field whose `steps` uniform Euler steps are Euler–Maruyama steps of the SDE.

    The source must be a single Gaussian.
    """
    (mean,), (std,) = source.means, source.stds

    def slope(x: Tensor, t: Tensor) -> Tensor:
        a, b, da, db = path(per_sample(t, x))
        velocity = field(x, t)
        score = (mean.to(x) - predict(path, x, t, velocity).noise) / (b * std.item() ** 2)
        epsilon = b * (da * b - a * db) * std.item() ** 2
        kick = torch.randn(x.shape, generator=generator).to(x)
        return velocity + epsilon * score + (2 * epsilon * steps).sqrt() * kick

    return slope
