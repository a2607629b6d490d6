"""The page, and how it is served."""

import os
from typing import Any

import gradio as gr

from flowdemo.core import checks
from flowdemo.core.hardware import reuse_large_blocks, share_one_heap, use_allotted_cores
from flowdemo.ui import (
    api,
    bridges_tab,
    digits_tab,
    experiments_tab,
    flows_tab,
    reflow_tab,
    training_tab,
    your_digit_tab,
)
from flowdemo.ui.components import asset
from flowdemo.ui.live import PAGE_EVENT, Opening

TABS = {
    "digits": ("Digits", digits_tab),
    "flows": ("Flows", flows_tab),
    "bridges": ("Bridges", bridges_tab),
    "reflow": ("Reflow", reflow_tab),
    "your-digit": ("Your digit", your_digit_tab),
    "training": ("Training", training_tab),
    "experiments": ("Experiments", experiments_tab),
}
_TITLE = "<h1>flowdemo</h1><span>Flow matching, from noise to data</span>"


def _select_linked_tab(request: gr.Request) -> Any:
    tab = dict(request.query_params).get("tab")
    return gr.update(selected=tab) if tab in TABS else gr.skip()


def build_app() -> gr.Blocks:
    # By default Gradio summarises all past events with pandas after each one, for its monitor.
    os.environ.setdefault("GRADIO_ANALYTICS_CACHE_FREQUENCY", "1000000000")
    use_allotted_cores()
    share_one_heap()
    reuse_large_blocks()
    with gr.Blocks(
        title="flowdemo", analytics_enabled=False, fill_width=True, delete_cache=(600, 600)
    ) as demo:
        gr.HTML(_TITLE, elem_id="title")
        with gr.Tabs() as tabs:
            for index, (slug, (name, module)) in enumerate(TABS.items()):
                with gr.Tab(name, id=slug, elem_id=slug) as tab:
                    listen = tab.select if index else demo.load
                    module.build(Opening(slug, listen, list(TABS)))
        demo.load(_select_linked_tab, None, tabs, queue=False, **PAGE_EVENT)
        api.build()
    return demo.queue(max_size=128, api_open=False)


def _theme() -> gr.themes.Base:
    """With the visitor's own fonts, so that the page asks no other host for anything."""
    return gr.themes.Default(
        primary_hue="sky",
        neutral_hue="slate",
        spacing_size="sm",
        font=["system-ui", "sans-serif"],
        font_mono=["ui-monospace", "monospace"],
    ).set(
        body_text_color_subdued="*neutral_500",
        body_text_color_subdued_dark="*neutral_400",
        block_padding="6px 10px",
        button_secondary_background_fill="*neutral_100",
        button_small_padding="4px 11px",
        button_small_text_weight="500",
        checkbox_border_color="*neutral_400",
        checkbox_border_color_dark="*neutral_400",
        checkbox_label_padding="3px 6px",
        checkbox_label_text_size="13px",
        input_padding="6px 8px",
        layout_gap="16px",
    )


def launch(demo: gr.Blocks, port: int | None = None, **options: Any) -> None:
    demo.launch(
        server_port=None if port is None else checks.whole("port", port, 1, 65535),
        theme=_theme(),
        css=asset("page.css", "player.css"),
        head=f"<script>{asset('page.js')}</script>",
        footer_links=["api", "settings"],
        ssr_mode=False,
        run_history=False,
        enable_monitoring=False,
        max_file_size="30mb",
        state_session_capacity=100,
        **options,
    )
