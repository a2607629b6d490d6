"""Muon (Jordan et al. 2024): momentum whose singular values are all pushed towards 1.

`torch.optim.Muon` takes only matrices, and most of our weights are convolutions.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor


def orthogonalise(matrix: Tensor) -> Tensor:
    """Five Newton–Schulz iterations towards U Vᵀ, where matrix = U S Vᵀ."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    x = matrix / matrix.norm().clamp_min(1e-12)
    for _ in range(5):
        gram = x @ x.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        x = torch.addmm(x, polynomial, x, beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(weights, {"lr": 0.0, "momentum": 0.95, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                gradient = weight.grad.flatten(1)
                if not self.state[weight]:
                    self.state[weight]["average"] = torch.zeros_like(gradient)
                average = self.state[weight]["average"].lerp_(gradient, 1 - group["momentum"])
                update = orthogonalise(gradient.lerp(average, group["momentum"]))
                # Sized like Adam's update (Liu et al. 2025), so that one learning rate serves both.
                size = group["lr"] * 0.2 * max(update.shape) ** 0.5
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update.reshape(weight.shape), alpha=size)
