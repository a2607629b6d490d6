"""A comparison as strips, and as files."""

import numpy as np
import torch

from flowdemo.core.solvers import spread_out
from flowdemo.digits.comparing import Comparison, Row
from flowdemo.render.files import npz_bytes
from flowdemo.render.strips import Strip, formats

_MAX_FRAMES = 17  # a longer run is shown by some of its steps


def figures(row: Row) -> dict[str, str]:
    return {
        "evaluations": str(row.samples.nfe),
        "ms": f"{row.samples.seconds * 1e3:,.0f}",
        "distance": "–" if row.distance is None else f"{row.distance:.4f}",
    }


def strips(comparison: Comparison) -> list[Strip]:
    def strip(row: Row) -> Strip:
        run = row.samples.solution
        steps = spread_out(len(run.times), _MAX_FRAMES)
        states = row.samples.request.config.to_brightness(run.states[steps, :, 0].cpu())
        return Strip.of(row.label, states, run.times[steps].cpu(), figures=figures(row))

    return [strip(row) for row in comparison.rows]


def _npz(comparison: Comparison) -> bytes:
    rows = comparison.rows
    return npz_bytes(
        rows=[row.label for row in rows],
        images=torch.stack([row.samples.images for row in rows]),
        labels=rows[0].samples.labels,
        nfe=[row.samples.nfe for row in rows],
        distance=[np.nan if row.distance is None else row.distance for row in rows],
    )


FORMATS = formats(strips, _npz)
