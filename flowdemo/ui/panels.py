"""Results as the panels and clocks that assets/painters.js draws."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from matplotlib.ticker import MaxNLocator
from torch import Tensor

from flowdemo.core.solvers import spread_out
from flowdemo.plane.scenes import Panel
from flowdemo.render.captions import captions
from flowdemo.render.plane import TRAILS, clock_of
from flowdemo.ui.payload import Packed

Json = dict[str, Any]

_UNITS = 1024  # from the centre of a plane to its edge


def clock(steps: Sequence[float], **changes: Any) -> Json:
    """`steps` are the real frames, from 0 to 1. The readout runs through the values of `route`."""
    return {
        "steps": list(steps),
        "label": "Time",
        "name": "t =",
        "route": [0, 1],
        "digits": 2,
        "ends": ["noise", "data"],
        "seconds": 2.5,
        "rest": 1,  # where a still picture stands
        "holds": False,  # jump from frame to frame rather than glide
    } | changes


def sheet(title: str, times: Sequence[float], frames: Tensor, **extras: Any) -> Json:
    """`frames` is (times, height, width) bytes."""
    return {
        "kind": "sheet",
        "title": title,
        "aspect": frames.shape[2] / frames.shape[1],
        "clock": list(times),
        "frames": Packed(frames, order=1),
    } | extras


def gap(title: str, text: str) -> Json:
    return {"kind": "gap", "title": title, "aspect": 1, "text": text}


def plane(panel: Panel, layers: Sequence[str], max_frames: int) -> Json:
    """A run of more than `max_frames` frames is shown by some of its steps."""
    scale = _UNITS / panel.task.half_width

    def moving(times: Tensor, values: Tensor) -> Json:
        if values.dtype == torch.uint8:  # an image, not points
            return {"clock": clock_of(times).tolist(), "frames": Packed(values, order=1)}
        kept = spread_out(len(times), max_frames)
        points = (values[kept] * scale).clamp(-30_000, 30_000).round()
        return {"clock": clock_of(times)[kept].tolist(), "frames": Packed(points, order=2)}

    states = panel.task.zoomed(panel.times, panel.states)
    goal = torch.column_stack([panel.goal.means, 2 * panel.goal.stds]) * scale
    return {
        "kind": "plane",
        "title": panel.title,
        "aspect": 1,
        "stats": captions(panel),
        "colours": Packed(panel.colours, order=0),
        "goal": goal.round().long().tolist(),
        "particles": "particles" in layers,
        "trails": TRAILS if "trails" in layers else 0,
        **moving(panel.times, states),
        **{name: moving(*frames) for name, frames in panel.layers.items()},
    }


def loss_chart(
    xs: Sequence[float],
    losses: Sequence[float],
    x_name: str,
    x_end: float,
    floor: float | None = None,
    **extras: Any,
) -> Json:
    """On a logarithmic axis, scaled to the tail: the first losses would flatten all the rest."""
    low = min(*losses, floor or math.inf)
    high = max(*losses[min(1, len(losses) - 1) :], low * 1.1)
    bottom, top = math.log(low) - 0.12 * math.log(high / low), math.log(high)

    def height(loss: float) -> float:
        return min(1.0, (math.log(loss) - bottom) / (top - bottom))

    y_ticks = [f"{y:.{2 if high > 2 * low else 3}g}" for y in np.geomspace(low, high, 5)]
    x_ticks = MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]).tick_values(0, x_end)
    return {
        "kind": "chart",
        "title": "Loss, on a log scale",
        "aspect": 1,
        "points": [(x / x_end, height(loss)) for x, loss in zip(xs, losses, strict=True)],
        "x_name": x_name,
        "x_ticks": [(x / x_end, f"{x:,.0f}") for x in x_ticks if x <= x_end],
        "y_ticks": [(height(float(text)), text) for text in y_ticks],
        "floor": floor and (height(floor), f"floor {floor:.3g}: the exact field's loss"),
    } | extras
