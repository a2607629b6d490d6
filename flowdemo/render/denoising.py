"""The σ sweep as a picture."""

from collections.abc import Sequence

import torch
from torch import Tensor

from flowdemo.digits.denoising import Denoised
from flowdemo.render.files import npz_bytes
from flowdemo.render.sheets import tile, to_bytes
from flowdemo.render.strips import Strip, formats


def sweep_sheet(result: Denoised, columns: Sequence[int]) -> Tensor:
    """The first image, noisy above and denoised below, at the σ of each of `columns`."""
    rows = [images[list(columns), 0] for images in (result.noisy, result.denoised)]
    return tile(to_bytes(torch.cat(rows)), len(columns))


def _strips(result: Denoised) -> list[Strip]:
    sigmas = {"σ": ", ".join(f"{sigma:g}" for sigma in result.sigmas)}
    psnr = {"PSNR": ", ".join(f"{db:.1f}" for db in result.denoised_psnr)}
    return [
        Strip.of("Noisy", result.noisy[None, :, 0], figures=sigmas),
        Strip.of("Denoised", result.denoised[None, :, 0], figures=psnr),
    ]


def _npz(result: Denoised) -> bytes:
    return npz_bytes(sigmas=result.sigmas, noisy=result.noisy, denoised=result.denoised)


FORMATS = {name: render for name, render in formats(_strips, _npz).items() if name != "gif"}
