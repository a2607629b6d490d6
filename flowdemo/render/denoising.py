"""The σ sweep as a picture."""

from collections.abc import Sequence

import torch
from torch import Tensor

from flowdemo.digits.denoising import Denoised
from flowdemo.render.sheets import tile, to_bytes


def sweep_sheet(result: Denoised, columns: Sequence[int]) -> Tensor:
    """The first image, noisy above and denoised below, at the σ of each of `columns`."""
    rows = [images[list(columns), 0] for images in (result.noisy, result.denoised)]
    return tile(to_bytes(torch.cat(rows)), len(columns))
