"""From launch to the first page, beside an empty Gradio app that imports torch."""

from functools import partial

import httpx

from benchmarks import harness

EMPTY_APP = """
import torch, gradio as gr
with gr.Blocks(analytics_enabled=False) as demo:
    gr.Markdown("# flowdemo")
demo.launch()
"""


def main() -> None:
    harness.print_machine()
    http = httpx.Client()

    def first_page(*arguments: str) -> None:
        with harness.served(*arguments) as url:
            http.get(url).raise_for_status()

    apps = [partial(first_page, *harness.APP), partial(first_page, "-c", EMPTY_APP)]
    ours, empty = harness.taking_turns([(app, 1) for app in apps], rounds=5)
    harness.show("An empty Gradio app that imports torch", empty)
    harness.show("flowdemo serve", ours, f"{ours / empty:.2f}×")


if __name__ == "__main__":
    main()
