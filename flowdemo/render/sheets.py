"""Digits side by side, as pictures."""

import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F


def to_bytes(images: Tensor) -> Tensor:
    """Brightness in [0, 1], clipped, as 0 to 255."""
    return images if images.dtype == torch.uint8 else (images.clamp(0, 1) * 255).round().byte()


def tile(images: Tensor, columns: int) -> Tensor:
    """(..., n, 28, 28) as (..., rows × 28, columns × 28), row by row."""
    images = F.pad(images, (0, 0, 0, 0, 0, -images.shape[-3] % columns))
    return images.unflatten(-3, (-1, columns)).transpose(-3, -2).flatten(-2).flatten(-3, -2)


def sheet(images: Tensor, columns: int) -> Image.Image:
    return enlarged(tile(to_bytes(images), columns), zoom=4)


def enlarged(pixels: Tensor, zoom: int) -> Image.Image:
    picture = Image.fromarray(pixels.numpy())
    return picture.resize((picture.width * zoom, picture.height * zoom), Image.Resampling.NEAREST)
