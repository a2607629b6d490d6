"""The Experiments tab: the recorded results of `flowdemo experiment all`."""

from functools import cache
from html import escape
from typing import Any

import gradio as gr

from flowdemo.core import checks
from flowdemo.experiments import results
from flowdemo.experiments.results import COLUMNS, NAMES, RECORD, Result
from flowdemo.ui import components, links
from flowdemo.ui.experiment_notes import PITFALLS, QUESTIONS, SCENES, WHY_NOT, Scene
from flowdemo.ui.live import PAGE_EVENT, Opening

PAGES = (*NAMES, "pitfalls")
INTRODUCTION = """
Six experiments from a lecture on flow matching (MIT 6.S978, lecture 16), run again with this app's
own code. *Exact* rows are fixed by the mathematics. *Learned* rows depend on a network, so they
test the lecture's conclusion more than its figure. ± is the std over seeds.
"""


def _button(scene: Scene) -> str:
    address = escape(links.write(scene.tab, scene.settings) or "")
    return f'<a class="scene" href="{address}" target="_blank">{escape(scene.label)} ↗</a>'


def _row(row: Result) -> str:
    cells = "".join(
        f'<td data-name="{name}">{escape(text)}<small>{escape(remark)}</small></td>'
        for name, (text, remark) in zip(COLUMNS, results.cells(row), strict=True)
    )
    if row["holds"]:
        return f"<tr>{cells}</tr>"
    why = f'<td></td><td colspan="5">{escape(WHY_NOT.get(row["claim"], ""))}</td>'
    return f'<tr class="fails">{cells}</tr><tr class="fails why">{why}</tr>'


def _experiment(name: str) -> str:
    rows, run = results.read(RECORD / name)
    figures = [
        components.figure((RECORD / name / file).read_bytes(), caption)
        for file, caption in run["figures"].items()
    ]
    question, answer = map(escape, QUESTIONS[name])
    return f"""
        <h2>{question}</h2><p>{answer}</p><p>{"".join(map(_button, SCENES[name]))}</p>
        {figures[0]}
        <h3>{sum(row["holds"] for row in rows)} of {len(rows)} claims hold</h3>
        <table>
          <thead><tr>{"".join(f"<th>{column}</th>" for column in COLUMNS)}</tr></thead>
          <tbody>{"".join(map(_row, rows))}</tbody>
        </table>
        {"".join(figures[1:])}
        <p>To run it yourself: <code>flowdemo experiment {name} --out results</code></p>"""


def _pitfalls() -> str:
    items = (
        f"<li><b>“{escape(belief)}”</b> {escape(truth)}<br>{''.join(map(_button, scenes))}</li>"
        for belief, truth, scenes in PITFALLS
    )
    return f"<h2>Seven things that sound right</h2><ol>{''.join(items)}</ol>"


@cache
def _page(name: str) -> str:
    return _pitfalls() if name == "pitfalls" else _experiment(name)


def _show(name: Any) -> str:
    try:
        return _page(checks.choice("The experiment", name, PAGES))
    except checks.SettingError as error:
        return escape(str(error))


def build(opening: Opening) -> None:
    gr.Markdown(INTRODUCTION, elem_classes="explanation")
    with gr.Row(elem_classes="chooser"):
        name = gr.Radio(list(PAGES), value=PAGES[0], label="Experiment", container=False)
        copy = gr.Button("Copy link", size="sm", scale=0, min_width=100)
    page = gr.HTML(elem_classes="experiment")
    has_begun = gr.State(False)

    def open_(request: gr.Request, has_begun: bool) -> Any:
        if has_begun:
            return gr.skip()
        linked, notice = opening.read_link(request, {"name": name})
        shown = linked.get("name", PAGES[0])
        return f"<p>{notice}</p>" * bool(notice) + _show(shown), shown, True

    opening.listen(open_, has_begun, [page, name, has_begun], queue=False, **PAGE_EVENT)
    name.input(_show, name, page, queue=False, trigger_mode="always_last", **PAGE_EVENT)
    address = f"new URL(`?tab={opening.tab}&name=${{name}}`, location.href).href"
    script = f"(name) => navigator.clipboard?.writeText({address}) ?? prompt('Link', {address})"
    copy.click(None, name, js=script)
