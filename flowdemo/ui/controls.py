"""Controls that several tabs have."""

from collections.abc import Callable, Sequence
from typing import Any

import gradio as gr

from flowdemo.core.grids import GRIDS
from flowdemo.core.solvers import ADAPTIVE, SOLVERS
from flowdemo.ui.live import PAGE_EVENT

_TOLERANCES = [(f"1e-{power}", 10.0**-power) for power in range(1, 8)]


def dropdown(label: str, choices: Any, value: Any, **options: Any) -> gr.Dropdown:
    options = {"filterable": False, "min_width": 120, "interactive": True} | options
    return gr.Dropdown(list(choices), value=value, label=label, **options)


def slider(label: str, low: float, high: float, step: float, value: float) -> gr.Slider:
    return gr.Slider(low, high, value, step=step, label=label, buttons=[], interactive=True)


def follow(leaders: Sequence[Any], update: Any, outputs: Any) -> None:
    """Keep some controls in step with others."""
    triggers = [leader.change for leader in leaders]
    gr.on(triggers, update, leaders, outputs, queue=False, trigger_mode="always_last", **PAGE_EVENT)


def when_chosen(dropdown: gr.Dropdown, update: Callable[[Any], Any], outputs: Any) -> None:
    """Only when the visitor picks another value: not for a link, a preset, or tabbing through."""
    before = gr.Textbox(visible=False)
    dropdown.focus(None, dropdown, before, js="(value) => String(value)")

    def if_changed(value: Any, earlier: str) -> Any:
        return gr.skip() if str(value) == earlier else update(value)

    dropdown.input(if_changed, [dropdown, before], outputs, queue=False, **PAGE_EVENT)


def seed() -> gr.Number:
    with gr.Row(equal_height=True):
        number = gr.Number(0, label="Seed", step=1, min_width=120, interactive=True)
        shuffle = gr.Button("Shuffle", size="md", min_width=100)
    shuffle.click(None, outputs=number, js="() => Math.floor(Math.random() * 1e6)")
    return number


def accuracy(defaults: dict[str, Any], max_steps: int) -> dict[str, Any]:
    """Steps, or in their place the tolerance of an adaptive solver."""
    return {
        "steps": slider("Steps", 1, max_steps, 1, defaults["steps"]),
        "tolerance": dropdown("Tolerance", _TOLERANCES, defaults["tolerance"], visible=False),
    }


def solver(defaults: dict[str, Any]) -> dict[str, Any]:
    names = [(f"{name} (adaptive)" if name in ADAPTIVE else name, name) for name in SOLVERS]
    with gr.Row():
        return {
            "solver": dropdown("Solver", names, defaults["solver"]),
            "grid": dropdown("Time grid", GRIDS, defaults["grid"]),
        }
