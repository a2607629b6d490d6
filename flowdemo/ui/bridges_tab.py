"""The Bridges tab: a flow between any two distributions."""

from functools import partial

import gradio as gr

from flowdemo.plane.bridges import MAX_LATENT_NOISE, ROUTES, bridge
from flowdemo.plane.distributions import BRIDGE_ENDS
from flowdemo.ui import components, controls, plane_views
from flowdemo.ui.live import LiveTab, Opening, Preset
from flowdemo.ui.plane_views import DRAWING, DRAWING_CHOICE

EXPLANATION = r"""
Neither end of a flow has to be noise. Join random pairs from two distributions by
$x_t = (1-t)\,x_0 + t\,x_1 + g \sin(\pi t)\,z$, and the same regression learns a map between them
that also runs backwards. The latent noise $g$ blurs the middle and leaves both ends alone.
"""
PRESETS = [
    Preset(
        "No latent noise",
        {"latent_noise": 0},
        "Each tiny ring mode must fan out to several grid modes, so the field turns sharply at the "
        "start. The exact field manages; the network leaves more samples between the modes.",
    ),
    Preset(
        "A little helps",
        {},
        "A little latent noise smooths the densities on the way, and the network's quality comes "
        "close to the exact field's. Compare it with no latent noise.",
    ),
    Preset(
        "A lot",
        {"latent_noise": 1},
        "With this much noise the middle is one blur that has forgotten the ring, and the modes "
        "must form again at the last moment.",
    ),
    Preset(
        "There and back",
        {"direction": "round-trip"},
        "An ODE can be undone: each particle retraces its route. The round-trip error is the "
        "solver's alone, so it shrinks with more steps.",
    ),
    Preset(
        "✎ Spiral to your drawing",
        {"source": "spiral", "target": DRAWING, "steps": 20, "particles": 800},
        "The exact bridge exists between any two mixtures, your drawing included.",
    ),
]


def build(opening: Opening) -> None:
    tab, defaults = LiveTab(opening, EXPLANATION, PRESETS), plane_views.defaults_of(bridge)
    with tab.sidebar:
        with gr.Row():
            ends = {
                end: controls.dropdown(end.title(), [*BRIDGE_ENDS, DRAWING_CHOICE], defaults[end])
                for end in ("source", "target")
            }
        pad = components.pad(pen=0.16, visible=False)
        noise = controls.slider(
            "Latent noise g", 0, MAX_LATENT_NOISE, 0.05, defaults["latent_noise"]
        )
        direction = gr.Radio(list(ROUTES), value=defaults["direction"], label="Direction")
        field, train = plane_views.field_and_training()
        common = plane_views.common_controls(bridge)

    controls.follow([*ends.values()], lambda *names: gr.update(visible=DRAWING in names), pad)
    own = {"latent_noise": noise, "direction": direction, "field": field, DRAWING: pad}
    tab.connect(
        ends | own | common,
        partial(plane_views.draw, bridge, ends=("source", "target")),
        (train, partial(plane_views.train, bridge)),
    )
