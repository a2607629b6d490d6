"""A small network for fields in the plane."""

import torch
from torch import Tensor, nn


class MLP(nn.Module):
    frequencies: Tensor

    def __init__(
        self, width: int = 128, features: int = 32, scale: float = 1.0, classes: int = 0
    ) -> None:
        """`scale` is the size of the data, relative to the ring's."""
        super().__init__()
        self.scale = scale
        # Random Fourier features of (x, t) let the network turn sharply between narrow modes.
        self.register_buffer("frequencies", torch.randn(3, features) * 2)
        self.layers = nn.Sequential(
            nn.Linear(3 + 2 * features + classes, width),
            nn.SiLU(),
            nn.Linear(width, width),
            nn.SiLU(),
            nn.Linear(width, width),
            nn.SiLU(),
            nn.Linear(width, 2),
        )

    def forward(self, x: Tensor, t: Tensor, classes: Tensor | None = None) -> Tensor:
        point = torch.cat([x / self.scale, 2 * t[:, None] - 1], dim=1)
        angles = point @ self.frequencies
        inputs = [point, angles.sin(), angles.cos()] + ([] if classes is None else [classes])
        return self.scale * self.layers(torch.cat(inputs, dim=1))
