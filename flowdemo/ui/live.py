"""What every tab does alike: a change of any control redraws its player, and the last one wins.

Quick work runs at once. Work over the quick budget waits for Run, shows its progress and can be
stopped. Work over the web budget is refused.
"""

import base64
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import gradio as gr

from flowdemo.core.checks import SettingError
from flowdemo.core.solvers import Budget, WorkLimitError
from flowdemo.plane.learning import LearnedField
from flowdemo.plane.tasks import Task
from flowdemo.ui import components
from flowdemo.ui.panels import Json
from flowdemo.ui.payload import encode
from flowdemo.ui.threads import Report, on_own_thread, on_shared_thread, streamed

QUICK_BUDGET = Budget(flops=3e11, evaluations=400)
WEB_BUDGET = Budget(flops=6e12, evaluations=1_000)

# The page's own events. Our checks stand in for Gradio's, which let too much through.
PAGE_EVENT: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
_QUICK: Json = PAGE_EVENT | {"preprocess": False, "concurrency_id": "quick", "concurrency_limit": 4}
_LONG: Json = _QUICK | {"concurrency_id": "long", "concurrency_limit": 2}
_INLINE_MATHS: list[Json] = [{"left": "$", "right": "$", "display": False}]

Settings = dict[str, Any]


@dataclass(frozen=True)
class Preset:
    label: str
    settings: Settings  # the other controls go back to their defaults
    notice: str


@dataclass(frozen=True)
class View:
    scene: Json
    downloads: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)  # by file ending
    news: str = ""  # shown in place of any other note


@dataclass
class Visit:
    """What the server remembers of one visitor on one tab."""

    has_begun: bool = False
    settings: Settings | None = None  # those of the picture on show
    downloads: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)
    trained: dict[Task, LearnedField] = field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    settings: Settings
    visit: Visit
    budget: Budget
    report: Report[View] = lambda _make_update: None


class _Blank:
    def __repr__(self) -> str:
        return "blank"


def no_null(value: Any) -> Any:
    """An emptied field or a NaN arrives as null, which must not pass for "use the default"."""
    return _Blank() if value is None else value


def busy(text: str, share: float | None = None) -> Json:
    return {"busy": {"text": text, "share": share}}


class LiveTab:
    """Create it inside a `gr.Tab`, put the controls in its `sidebar`, and call `connect`."""

    def __init__(self, name: str, explanation: str, presets: Sequence[Preset] = ()) -> None:
        self.name, self.presets = name, presets
        with gr.Row():
            with gr.Column(scale=100, min_width=340):
                gr.Markdown(explanation, latex_delimiters=_INLINE_MATHS, elem_classes="explanation")
                with gr.Row(elem_classes="presets", visible=bool(presets)):
                    self._preset_buttons = [gr.Button(each.label, size="sm") for each in presets]
                self.player = components.player()
            self.sidebar = gr.Column(scale=1, min_width=320, elem_classes="controls")
        self._visit = gr.State(Visit())
        self._file = gr.Textbox(visible=False)

    def connect(
        self,
        opened: Callable[..., Any],
        controls: Mapping[str, Any],
        draw: Callable[[Job], View],
        train: tuple[gr.Button, Callable[[Job], None]] | None = None,
    ) -> None:
        """`opened` is the event that first shows the tab. `train` goes before a drawing."""
        self._draw, self._names = draw, list(controls)
        inputs, player = [self._visit, *controls.values()], self.player
        # Presets leave the visitor's own choices alone.
        self._defaults = {n: c.value for n, c in controls.items() if n not in ("seed", "drawing")}
        for preset, button in zip(self.presets, self._preset_buttons, strict=True):
            values = json.dumps(list((self._defaults | preset.settings).values()))
            outputs = [controls[name] for name in self._defaults]
            button.click(None, outputs=outputs, js=f"() => {values}")

        long_jobs = [player.submit(self._long_job(None), inputs, player, **_LONG)]
        if train:
            triggers = [player.apply, train[0].click]
            long_jobs.append(gr.on(triggers, self._long_job(train[1]), inputs, player, **_LONG))
        redraw = _QUICK | {"show_progress": "minimal"}  # which player.css turns into a late dimming
        opened(self._open, inputs, player, **redraw)
        changes = [player.stop, *(control.change for control in controls.values())]
        gr.on(changes, None, cancels=long_jobs, **PAGE_EVENT)
        gr.on(changes, self._refresh, inputs, player, trigger_mode="always_last", **redraw)

        made = player.download(self._download, self._visit, self._file, **_QUICK)
        made.then(None, self._file, js=components.asset("download.js"))

    def _settings(self, visit: Visit, values: Sequence[Any]) -> Settings:
        visit.has_begun = True
        return dict(zip(self._names, map(no_null, values), strict=True))

    def _open(self, visit: Visit, *values: Any) -> Any:
        """Coming back to a tab leaves it as it was, even in the middle of long work."""
        return gr.skip() if visit.has_begun else self._refresh(visit, *values)

    def _refresh(self, visit: Visit, *values: Any) -> Any:
        settings = self._settings(visit, values)
        if settings == visit.settings:
            return gr.skip()
        try:
            view = on_shared_thread(lambda: self._draw(Job(settings, visit, QUICK_BUDGET)))
        except WorkLimitError:
            view = View({"message": "These settings take a few seconds.", "can_run": True})
        except SettingError as error:
            view = View({"message": str(error)})
        return self._show(visit, settings, view)

    def _long_job(self, prepare: Callable[[Job], None] | None) -> Callable[..., Iterator[str]]:
        def handler(visit: Visit, *values: Any) -> Iterator[str]:
            settings = self._settings(visit, values)
            visit.settings = None

            def work(report: Report[View]) -> View:
                job = Job(settings, visit, WEB_BUDGET, report)
                try:
                    if prepare:
                        prepare(job)
                    return self._draw(job)
                except SettingError as error:
                    return View({"message": str(error)})

            yield encode(busy("Starting…"))
            for view in streamed(work):
                is_partial = "busy" in view.scene
                yield encode(view.scene) if is_partial else self._show(visit, settings, view)

        return handler

    def _show(self, visit: Visit, settings: Settings, view: View) -> str:
        visit.settings, visit.downloads = settings, view.downloads
        scene = view.scene | {"downloads": list(view.downloads)}
        for preset in self.presets:
            if (self._defaults | preset.settings).items() <= settings.items():
                scene["note"] = preset.notice
        scene["note"] = view.news or scene.get("note")
        return encode(scene)

    def _download(self, visit: Visit, event: gr.EventData) -> str:
        """The file travels in the reply, so that none is left on the server."""
        ending = str(event.format)
        if ending not in visit.downloads:
            gr.Warning("This picture has expired: change any setting to draw it again.")
            return ""
        content = on_own_thread(visit.downloads[ending])
        return f"{self.name}.{ending}:{base64.b64encode(content).decode()}"
