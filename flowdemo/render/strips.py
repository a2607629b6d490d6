"""Labelled rows of digits on one clock, as PNG and GIF files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

from flowdemo.render.files import GIF_CLOCK, at_time, gif_bytes, png_bytes
from flowdemo.render.sheets import enlarged, tile, to_bytes

_ZOOM, _GAP = 3, 12
_FONT = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")  # it has γ and σ


@dataclass(frozen=True)
class Strip:
    label: str
    frames: Tensor  # (frames, height, width) bytes
    times: Tensor  # (frames,), rising from 0 to 1
    figures: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, label: str, states: Tensor, times: Tensor | None = None, **rest: Any) -> "Strip":
        """From brightness (frames, n, 28, 28), by default evenly spaced on the clock."""
        times = torch.linspace(0, 1, len(states)) if times is None else times
        return cls(label, tile(to_bytes(states), states.shape[1]), times, **rest)

    def at(self, now: float) -> Image.Image:
        frame = self.frames[0] if len(self.times) == 1 else at_time(self.times, self.frames, now)
        return enlarged(frame.round().byte(), _ZOOM)


def _pictures(strips: Sequence[Strip], clock: Sequence[float]) -> list[Image.Image]:
    font = ImageFont.truetype(_FONT, 16)
    notes = [[f"{name}: {text}" for name, text in strip.figures.items()] for strip in strips]
    left = (
        round(max(font.getlength(n) for each in strips for n in each.label.split("\n"))) + 2 * _GAP
    )
    right = left + _ZOOM * max(strip.frames.shape[2] for strip in strips) + _GAP
    width = right + round(
        max((font.getlength(n) + _GAP for lines in notes for n in lines), default=0)
    )
    pitch = 28 * _ZOOM + _GAP // 2

    page = Image.new("L", (width, pitch * len(strips) + _GAP // 2), "white")
    pen, tops = ImageDraw.Draw(page), range(_GAP // 2, page.height, pitch)
    for strip, lines, top in zip(strips, notes, tops, strict=True):
        middle = top + 14 * _ZOOM
        pen.multiline_text((left - _GAP, middle), strip.label, "black", font, "rm", align="right")
        pen.multiline_text((right, middle), "\n".join(lines), "black", font, "lm")

    pictures = [page.copy() for _ in clock]
    for picture, now in zip(pictures, clock, strict=True):
        for strip, top in zip(strips, tops, strict=True):
            picture.paste(strip.at(now), (left, top))
    return pictures


def png(strips: Sequence[Strip]) -> bytes:
    return png_bytes(_pictures(strips, [1.0])[0])


def gif(strips: Sequence[Strip]) -> bytes:
    return gif_bytes(_pictures(strips, GIF_CLOCK))


def downloads(strips: Sequence[Strip]) -> dict[str, Callable[[], bytes]]:
    """For the page, which keeps them for each visitor: strips are far smaller than their runs."""
    return {"png": partial(png, strips), "gif": partial(gif, strips)}


def formats(
    strips_of: Callable[[Any], Sequence[Strip]], npz: Callable[[Any], bytes]
) -> dict[str, Callable[[Any], bytes]]:
    """The files of a result that can be shown as strips."""
    return {"png": lambda r: png(strips_of(r)), "gif": lambda r: gif(strips_of(r)), "npz": npz}
