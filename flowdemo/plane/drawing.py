"""A visitor's drawing as a Gaussian mixture, so that its exact flow exists too."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from flowdemo.core import checks
from flowdemo.core.mixtures import Mixture

HALF_WIDTH = 3.2  # of the square that is drawn on, and that most scenes show
MAX_POINTS = 50_000
_DOT_INK = 0.3  # a tap weighs as much as a line of this length
_INK_DROPS = 4_000

Strokes = tuple[tuple[tuple[float, float], ...], ...]


@dataclass(frozen=True)
class Drawing:
    strokes: Strokes
    max_modes: int = 256

    @classmethod
    def checked(cls, strokes: Any) -> "Drawing":
        """From a list of strokes, each a list of [x, y] points."""
        accepted = (
            f"a list of strokes of [x, y] points, {MAX_POINTS:,} at most, within ±{HALF_WIDTH}"
        )
        try:
            is_small = sum(map(len, strokes)) <= MAX_POINTS
            lines = [np.asarray(stroke, dtype=float) for stroke in strokes if is_small]
        except (TypeError, ValueError):
            checks.refuse("a drawing", accepted, strokes)
        if not is_small or not all(
            line.shape[1:] == (2,) and len(line) and (abs(line) <= HALF_WIDTH).all()
            for line in lines
        ):
            checks.refuse("a drawing", accepted, strokes)
        if not lines:
            raise checks.SettingError("The drawing is blank: draw something on the pad.")
        return cls(tuple(tuple((x, y) for x, y in line.tolist()) for line in lines))

    def ink(self) -> np.ndarray:
        """Points evenly spaced along the strokes, however fast or slowly they were drawn."""
        points, lengths = [], []
        for stroke in self.strokes:
            line = np.array(stroke + stroke[-1:])
            steps = np.linalg.norm(np.diff(line, axis=0), axis=1)
            steps[-1] = max(0.0, _DOT_INK - steps.sum())
            points.append(line)
            lengths.append(np.append(0, steps))  # the pen's jump to the stroke takes no ink
        along = np.concatenate(lengths).cumsum()
        wanted = (np.arange(_INK_DROPS) + 0.5) / _INK_DROPS * along[-1]
        return np.stack([np.interp(wanted, along, axis) for axis in np.concatenate(points).T], 1)


@lru_cache(maxsize=32)
def drawn_mixture(drawing: Drawing) -> Mixture:
    """One mode per inked cell. A dense drawing gets larger cells, so its cost is bounded."""
    ink, cell = drawing.ink(), 0.14
    while True:
        column, row = np.floor(ink / cell).astype(int).T
        _, first, owner, drops = np.unique(column * 1000 + row, True, True, True)
        if len(drops) <= drawing.max_modes:
            break
        cell *= 1.15
    centres = np.stack([np.bincount(owner, axis) for axis in ink.T], axis=1) / drops[:, None]
    as_drawn = first.argsort()
    return Mixture(centres[as_drawn], np.full(len(drops), cell / 2), drops[as_drawn])
