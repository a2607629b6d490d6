"""The Flows tab: the exact flow from noise to a 2-D target, beside the learned one."""

from functools import partial

import gradio as gr

from flowdemo.core.checks import MAX_GUIDANCE
from flowdemo.plane.distributions import FLOW_TARGETS
from flowdemo.plane.flows import PATH_TITLES, flow
from flowdemo.ui import components, controls, plane_views
from flowdemo.ui.live import LiveTab, Opening, Preset
from flowdemo.ui.plane_views import DRAWING, DRAWING_CHOICE

EXPLANATION = r"""
Particles ride a velocity field from noise to the target. The exact field averages the velocities
of all noise–data pairs through a point, $u_t(x) = \mathbb{E}[\dot x_t \mid x_t = x]$; a network
learns it from the pairs alone. Both start from the same noise.
"""
PRESETS = [
    Preset(
        "Lines cross, flows don't",
        {"view": "crossing", "field": "exact", "particles": 300, "layers": ["particles", "trails"]},
        "Training pairs noise with data at random, so its straight lines cross. A field has one "
        "velocity at each point, their average: its trajectories bend, and go to nearer modes.",
    ),
    Preset(
        "Three paths, one map",
        {"view": "paths", "field": "exact", "solver": "rk4"},
        "Linear, cosine and VP differ in route and pace, yet each particle ends in the same place: "
        "the end gap is only solver error. Click a particle to follow it in all three.",
    ),
    Preset(
        "Guidance",
        {"view": "guidance", "field": "exact", "target": "ring", "guidance": 5},
        "Each particle asks for the mode of its colour. γ = 0 ignores that, γ = 1 samples the mode "
        "exactly, and more guidance pushes away from the other modes, distorting this one.",
    ),
    Preset(
        "ODE and SDE",
        {"view": "sde", "field": "exact", "target": "moons", "steps": 50},
        "The velocity also gives the score, and with it a noisy sampler. Single particles wander, "
        "but at every moment both clouds have the same density.",
    ),
    Preset(
        "✎ Draw your own",
        {"target": DRAWING},
        "Your strokes become a mixture of small Gaussians, so their exact flow is known at once. "
        "Train a network to see how close it gets.",
    ),
]
_VIEWS = {
    "flow": "one flow",
    "crossing": "crossing",
    "paths": "3 paths",
    "guidance": "guidance",
    "sde": "ODE, SDE",
}


def build(opening: Opening) -> None:
    tab, defaults = LiveTab(opening, EXPLANATION, PRESETS), plane_views.defaults_of(flow)
    with tab.sidebar:
        with gr.Row():
            target = controls.dropdown("Target", [*FLOW_TARGETS, DRAWING_CHOICE], "ring")
            view = controls.dropdown(
                "View", [(text, name) for name, text in _VIEWS.items()], "flow"
            )
        pad = components.pad(pen=0.16, visible=False)
        guidance = controls.slider("Guidance γ", 0, MAX_GUIDANCE, 0.1, defaults["guidance"])
        guidance.visible = False
        path = gr.Radio(
            [(t, name) for name, t in PATH_TITLES.items()], value="linear", label="Path"
        )
        field, train = plane_views.field_and_training()
        common = plane_views.common_controls(flow)

    controls.follow([target], lambda name: gr.update(visible=name == DRAWING), pad)
    controls.follow(
        [view],
        lambda name: (gr.update(visible=name == "guidance"), gr.update(visible=name != "paths")),
        [guidance, path],
    )
    own = {"target": target, "view": view, "guidance": guidance, "path": path, "field": field}
    tab.connect(
        own | common | {DRAWING: pad},
        partial(plane_views.draw, flow),
        (train, partial(plane_views.train, flow)),
    )
