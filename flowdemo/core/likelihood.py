"""Likelihood through the ODE: log p_1(x_1) = log p_0(x_0) − ∫ ∇·v dt.

The divergence is the trace of the Jacobian J. The sum of pᵀ J p gives it exactly when the p are the
axes, and on average when they are random signs (Hutchinson 1989).
"""

from typing import Any

import torch
from torch import Tensor

from flowdemo.core import checks
from flowdemo.core.fields import Field
from flowdemo.core.mixtures import Mixture
from flowdemo.core.randomness import seeded
from flowdemo.core.solvers import solve


def with_divergence(
    field: Field, x: Tensor, t: Tensor, probes: Tensor | None = None, differentiable: bool = False
) -> tuple[Tensor, Tensor]:
    """v and ∇·v at points (batch, d), at the cost of one backward pass per probe or axis."""
    if probes is None:
        probes = torch.eye(x.shape[1]).to(x)[:, None].expand(-1, *x.shape)
    with torch.enable_grad():
        x = x if differentiable and x.requires_grad else x.detach().requires_grad_()
        velocity = field(x, t)
        products = [
            torch.autograd.grad(velocity, x, probe, True, create_graph=differentiable)[0]
            for probe in probes
        ]
    divergence = (torch.stack(products) * probes).sum(dim=(0, 2))
    return velocity if differentiable else velocity.detach(), divergence


def log_likelihood(
    field: Field,
    x1: Tensor,
    source: Mixture,
    probes: int | None = None,
    seed: int = 0,
    differentiable: bool = False,
    **method: Any,
) -> Tensor:
    """log p_1 at points (batch, d), where p_0 is `source`. `method` goes to `solve`.

    With some `probes` it is Hutchinson's estimate. If `differentiable`, it can be trained on.
    """
    signs = None
    if probes is not None:
        shape = checks.whole("probes", probes, 1, 1000), *x1.shape
        coins = torch.randint(2, shape, generator=seeded(checks.seed(seed)))
        signs = (2 * coins - 1).to(x1) / probes**0.5

    def augmented(state: Tensor, t: Tensor) -> Tensor:
        return torch.column_stack(with_divergence(field, state[:, :-1], t, signs, differentiable))

    start = torch.column_stack([x1, x1.new_zeros(len(x1))])
    end = solve(augmented, start, backwards=True, **method).states[-1]
    return source.log_prob(end[:, :-1]) + end[:, -1]
