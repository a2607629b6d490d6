"""What every tab does alike: a change of any control redraws its player, and the last one wins.

Quick work runs at once. Work over the quick budget waits for Run, shows its progress and can be
stopped. Work over the web budget is refused.
"""

import base64
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import gradio as gr

from flowdemo.core.checks import SettingError
from flowdemo.core.solvers import WorkLimitError
from flowdemo.ui import components, links
from flowdemo.ui.jobs import QUICK_BUDGET, WEB_BUDGET, Job, Settings, View, Visit, busy, no_null
from flowdemo.ui.panels import Json
from flowdemo.ui.payload import encode
from flowdemo.ui.threads import Report, on_own_thread, on_shared_thread, streamed

# The page's own events. Our checks stand in for Gradio's, which let too much through.
PAGE_EVENT: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
_QUICK: Json = PAGE_EVENT | {"preprocess": False, "concurrency_id": "quick", "concurrency_limit": 4}
_LONG: Json = _QUICK | {"concurrency_id": "long", "concurrency_limit": 2}
_INLINE_MATHS: list[Json] = [{"left": "$", "right": "$", "display": False}]
_VISITORS_OWN = ("seed", *links.PICTURES)


@dataclass(frozen=True)
class Preset:
    label: str
    settings: Settings  # the other controls go back to their defaults
    notice: str


@dataclass(frozen=True)
class Opening:
    """How a tab comes to be shown."""

    tab: str  # its name in a link
    listen: Callable[..., Any]  # attaches a handler to the event that shows it
    all_tabs: Sequence[str]

    def read_link(self, request: gr.Request, controls: Mapping[str, Any]) -> tuple[Settings, str]:
        """Its settings, if the visitor's link is meant for this tab, and any notice about it."""
        query, first = dict(request.query_params), self.all_tabs[0]
        if (tab := query.get("tab", first)) == self.tab:
            return links.read(query, controls)
        return {}, links.notice("its tab") if self.tab == first and tab not in self.all_tabs else ""


def _quickly(draw: Callable[[], View]) -> View:
    try:
        return on_shared_thread(draw)
    except WorkLimitError:
        return View({"message": "These settings take a few seconds.", "can_run": True})
    except SettingError as error:
        return View({"message": str(error)})


class LiveTab:
    """Create it inside a `gr.Tab`, put the controls in its `sidebar`, and call `connect`."""

    def __init__(self, opening: Opening, explanation: str, presets: Sequence[Preset] = ()) -> None:
        self.opening, self.presets = opening, presets
        with gr.Row():
            with gr.Column(scale=100, min_width=340) as self.main:
                gr.Markdown(explanation, latex_delimiters=_INLINE_MATHS, elem_classes="explanation")
                with gr.Row(elem_classes="presets", visible=bool(presets)):
                    self._preset_buttons = [gr.Button(each.label, size="sm") for each in presets]
                self.player = components.player()
            self.sidebar = gr.Column(scale=1, min_width=320, elem_classes="controls")
        self._visit = gr.State(Visit())
        self._file = gr.Textbox(visible=False)

    def connect(
        self,
        controls: Mapping[str, Any],
        draw: Callable[[Job], View],
        train: tuple[gr.Button, Callable[[Job], None]] | None = None,
        kept: Sequence[str] = (),
    ) -> None:
        """`train` goes before a drawing. Presets leave alone the controls named in `kept`."""
        self._draw, self._controls = draw, controls
        inputs, player = [self._visit, *controls.values()], self.player
        self._defaults = {
            n: c.value for n, c in controls.items() if n not in (*_VISITORS_OWN, *kept)
        }
        for preset, button in zip(self.presets, self._preset_buttons, strict=True):
            values = json.dumps(list((self._defaults | preset.settings).values()))
            outputs = [controls[name] for name in self._defaults]
            button.click(None, outputs=outputs, js=f"() => {values}")

        long_jobs = [player.submit(self._long_job(None), inputs, player, **_LONG)]
        if train:
            triggers = [player.apply, train[0].click]
            long_jobs.append(gr.on(triggers, self._long_job(train[1]), inputs, player, **_LONG))
        redraw = _QUICK | {"show_progress": "minimal"}  # which player.css turns into a late dimming
        outputs = [player, *controls.values()]
        self.opening.listen(self._open, inputs, outputs, show_progress_on=player, **redraw)
        changes = [player.stop, *(control.change for control in controls.values())]
        gr.on(changes, None, cancels=long_jobs, **PAGE_EVENT)
        gr.on(changes, self._refresh, inputs, player, trigger_mode="always_last", **redraw)
        player.expand(self._grow, self._visit, player, trigger_mode="multiple", **_QUICK)

        made = player.download(self._download, self._visit, self._file, **_QUICK)
        made.then(None, self._file, js=components.asset("download.js"))

    def _settings(self, visit: Visit, values: Sequence[Any]) -> Settings:
        visit.has_begun = True
        return dict(zip(self._controls, map(no_null, values), strict=True))

    def _drawn(self, visit: Visit, settings: Settings) -> View:
        visit.grow = None
        return _quickly(partial(self._draw, Job(settings, visit, QUICK_BUDGET)))

    def _open(self, request: gr.Request, visit: Visit, *values: Any) -> Any:
        """The first time, it follows the link that the visitor came by."""
        if visit.has_begun:  # coming back leaves a tab as it was, even in the middle of long work
            return gr.skip()
        settings = self._settings(visit, values)
        linked, notice = self.opening.read_link(request, self._controls)
        view = self._drawn(visit, settings | linked)
        if linked and "panels" not in view.scene and "can_run" not in view.scene:
            linked, notice = {}, links.notice("its settings do not work together")
            view = self._drawn(visit, settings)
        shown = self._show(visit, settings | linked, replace(view, news=notice or view.news))
        return shown, *(linked.get(name, gr.skip()) for name in self._controls)

    def _refresh(self, visit: Visit, *values: Any) -> Any:
        settings = self._settings(visit, values)
        if settings == visit.settings:
            return gr.skip()
        return self._show(visit, settings, self._drawn(visit, settings))

    def _grow(self, visit: Visit) -> Any:
        """The player asks for a growing picture piece by piece, so others get turns in between."""
        grow, settings, visit.grow = visit.grow, visit.settings, None
        if not (grow and settings):
            return gr.skip()
        view = replace(_quickly(grow), news=visit.news)
        return self._show(visit, settings, view) if visit.settings is settings else gr.skip()

    def _long_job(self, prepare: Callable[[Job], None] | None) -> Callable[..., Iterator[str]]:
        def handler(visit: Visit, *values: Any) -> Iterator[str]:
            settings = self._settings(visit, values)
            visit.settings = None

            def work(report: Report[View]) -> View:
                job = Job(settings, visit, WEB_BUDGET, report)
                try:
                    if prepare:
                        prepare(job)
                    view = self._draw(job)
                    while view.grow:
                        view = view.grow()
                except SettingError as error:
                    return View({"message": str(error)})
                return view

            yield encode(busy("Starting…"))
            for view in streamed(work):
                is_partial = "busy" in view.scene
                yield encode(view.scene) if is_partial else self._show(visit, settings, view)

        return handler

    def _show(self, visit: Visit, settings: Settings, view: View) -> str:
        visit.settings, visit.downloads = settings, view.downloads
        visit.grow, visit.news = view.grow, view.news
        scene = view.scene | {"downloads": list(view.downloads), "grows": bool(view.grow)}
        for index, preset in enumerate(self.presets):
            if (self._defaults | preset.settings).items() <= settings.items():
                scene |= {"note": preset.notice, "preset": index}
        scene["note"] = view.news or scene.get("note")
        if "panels" in scene:
            scene |= {"link": self._link(settings), "calls": view.calls}
        return encode(scene)

    def _link(self, settings: Settings) -> str | None:
        """Only what differs from the defaults, and a picture only if it is in use."""
        changed = {
            name: value
            for name, value in settings.items()
            if (value != self._controls[name].value or name == "seed")
            and (name not in links.PICTURES or name in settings.values())
        }
        return links.write(self.opening.tab, changed)

    def _download(self, visit: Visit, event: gr.EventData) -> str:
        """The file travels in the reply, so that none is left on the server."""
        ending = str(event.format)
        if ending not in visit.downloads:
            gr.Warning("This picture has expired: change any setting to draw it again.")
            return ""
        content = on_own_thread(visit.downloads[ending])
        return f"{self.opening.tab}.{ending}:{base64.b64encode(content).decode()}"
