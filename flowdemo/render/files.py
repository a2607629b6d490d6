"""What the digits' and the plane's files have in common."""

import io
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

GIF_CLOCK: list[float] = torch.linspace(0, 1, 60).tolist()
_FRAME_MS, _FINAL_FRAME_MS = 40, 1500


def at_time(clock: Tensor, values: Tensor, now: float) -> Tensor:
    """Along the straight segment between the two real steps on either side of `now`."""
    after = int(torch.searchsorted(clock, now).clamp(1, len(clock) - 1))
    share = (now - clock[after - 1]) / (clock[after] - clock[after - 1])
    return torch.lerp(values[after - 1].float(), values[after].float(), share.float())


def png_bytes(picture: Image.Image) -> bytes:
    picture.save(file := io.BytesIO(), "png", compress_level=1)
    return file.getvalue()


def gif_bytes(frames: list[Image.Image]) -> bytes:
    first, *rest = frames
    durations = [_FRAME_MS] * len(rest) + [_FINAL_FRAME_MS]
    file = io.BytesIO()
    first.save(
        file, "gif", save_all=True, append_images=rest, duration=durations, loop=0, optimize=False
    )
    return file.getvalue()


def npz_bytes(**arrays: Any) -> bytes:
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()
