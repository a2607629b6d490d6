"""The Reflow tab: six ways to a straighter flow, on one clock."""

from functools import partial

import gradio as gr

from flowdemo.plane.reflow import REFLOW_MODELS, REFLOW_TARGETS, reflow
from flowdemo.ui import controls, plane_views
from flowdemo.ui.live import LiveTab, Opening, Preset

EXPLANATION = r"""
A flow is straight when $S = \int \mathbb{E}\,\|(Z_1 - Z_0) - v(Z_t, t)\|^2\,dt = 0$, and then one
step is enough. Reflow trains each *rectified* flow on the start and end points of the one before.
*Minibatch OT* pairs nearby points instead, and a *distilled* student learns the jump itself.
"""
_FIRST_TWO = "rectified-1,rectified-2"
PRESETS = [
    Preset(
        "One step",
        {"steps": 1},
        "In one step rectified-1 sends everything to the centre, the mean of the data. After one "
        "round of reflow the same single step lands on the modes.",
    ),
    Preset(
        "Bent and straight",
        {"steps": 50, "model": _FIRST_TWO},
        "With many steps both reach the ring, but rectified-1 dives inwards first. Reflow keeps "
        "its end points, and so its cost, and removes the detour.",
    ),
    Preset(
        "Curved target, two steps",
        {"target": "moons", "steps": 2},
        "Two steps are far too few for the bent flow, and plenty for the straightened ones.",
    ),
]


def build(opening: Opening) -> None:
    tab = LiveTab(opening, EXPLANATION, PRESETS)
    with tab.sidebar:
        with gr.Row():
            target = controls.dropdown("Target", REFLOW_TARGETS, "ring")
            models = ["all", ("first two", _FIRST_TWO), *REFLOW_MODELS]
            model = controls.dropdown("Model", models, "all")
        common = plane_views.common_controls(reflow, ("particles", "trails", "arrows", "grid"))
    tab.connect({"target": target, "model": model} | common, partial(plane_views.draw, reflow))
