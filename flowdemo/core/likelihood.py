"""Likelihood through the ODE: log p_1(x_1) = log p_0(x_0) − ∫ ∇·v dt."""

from typing import Any

import torch
from torch import Tensor

from flowdemo.core.fields import Field
from flowdemo.core.mixtures import Mixture
from flowdemo.core.solvers import solve


def with_divergence(field: Field, x: Tensor, t: Tensor) -> tuple[Tensor, Tensor]:
    """v and ∇·v at points (batch, d), at the cost of one backward pass per dimension."""
    with torch.enable_grad():
        x = x.detach().requires_grad_()
        velocity = field(x, t)
        diagonal = [
            torch.autograd.grad(velocity[:, axis].sum(), x, retain_graph=True)[0][:, axis]
            for axis in range(x.shape[1])
        ]
    return velocity.detach(), torch.stack(diagonal).sum(dim=0)


def log_likelihood(field: Field, x1: Tensor, source: Mixture, **method: Any) -> Tensor:
    """log p_1 at points (batch, d), where p_0 is `source`. `method` goes to `solve`."""

    def augmented(state: Tensor, t: Tensor) -> Tensor:
        return torch.column_stack(with_divergence(field, state[:, :-1], t))

    start = torch.column_stack([x1, x1.new_zeros(len(x1))])
    end = solve(augmented, start, backwards=True, **method).states[-1]
    return source.log_prob(end[:, :-1]) + end[:, -1]
