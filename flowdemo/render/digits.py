"""A run of digits as a film, for the player, and as PNG, GIF and NPZ files."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from flowdemo.core.solvers import spread_out
from flowdemo.digits.requests import Request
from flowdemo.digits.sampling import DigitSamples
from flowdemo.render.files import GIF_CLOCK, at_time, gif_bytes, npz_bytes, png_bytes
from flowdemo.render.sheets import enlarged, tile, to_bytes

_MAX_TILES = 1_200  # images × frames: a longer run is shown by some of its steps


def reading_order(request: Request) -> tuple[Tensor, int]:
    """The samples row by row, and the row's length. Each row spells the digits once."""
    digits, count = len(request.digits), request.count
    order = torch.arange(digits * count).reshape(digits, count).T.flatten()
    # A short number repeats along the row, so that the sheet is not a tall strip.
    repeats = [n for n in range(1, count + 1) if count % n == 0 and digits * n <= 2 * count / n]
    return order, digits * max(repeats, default=1)


@dataclass(frozen=True)
class Film:
    times: Tensor
    states: Tensor  # (frames, height, width) bytes
    predictions: Tensor

    @classmethod
    def of(cls, samples: DigitSamples, max_tiles: int = _MAX_TILES) -> "Film":
        order, columns = reading_order(samples.request)
        steps = spread_out(len(samples.solution.times), max_tiles // len(order))
        frames = torch.stack([torch.stack(samples.frame(step)) for step in steps.tolist()], dim=1)
        return cls(
            samples.solution.times.cpu()[steps], *tile(to_bytes(frames)[:, :, order], columns)
        )

    @property
    def _zoom(self) -> int:
        return min(4, math.ceil(1000 / max(self.states.shape[1:])))

    def png(self) -> bytes:
        return png_bytes(enlarged(self.states[-1], self._zoom))

    def gif(self) -> bytes:
        """The state above the prediction."""
        both = torch.cat([self.states, self.predictions], dim=1).float()
        frames = (at_time(self.times, both, t).round().byte() for t in GIF_CLOCK)
        return gif_bytes([enlarged(frame, max(1, self._zoom // 2)) for frame in frames])


FORMATS: dict[str, Callable[[DigitSamples], bytes]] = {
    "png": lambda samples: Film.of(samples, max_tiles=0).png(),
    "gif": lambda samples: Film.of(samples).gif(),
    "npz": lambda s: npz_bytes(images=s.images, labels=s.labels, nfe=np.array(s.nfe)),
}
