"""The web API. Each endpoint returns a file, and then the figures measured on that run."""

import inspect
from collections.abc import Callable
from typing import Any

import gradio as gr
from gradio.processing_utils import save_bytes_to_cache

from flowdemo.core.checks import SettingError
from flowdemo.core.solvers import WorkLimitError
from flowdemo.digits.sampling import DigitSamples, sample_digits
from flowdemo.digits.scoring import read_as_asked
from flowdemo.plane.bridges import bridge
from flowdemo.plane.flows import flow
from flowdemo.plane.reflow import reflow
from flowdemo.plane.scenes import Scene
from flowdemo.render import captions, digits, plane
from flowdemo.ui import temporary
from flowdemo.ui.jobs import QUICK_BUDGET, WEB_BUDGET, no_null
from flowdemo.ui.threads import Courtesy, on_own_thread, on_shared_thread

AUTO = "auto"  # the model's own default

Reply = tuple[str, bytes, dict[str, Any]]  # the file's name and content, and the figures


def _digits_reply(samples: DigitSamples) -> Reply:
    figures: dict[str, Any] = {
        "nfe": samples.nfe,
        "passes": samples.passes,
        "samples": len(samples.labels),
    }
    figures["milliseconds"] = round(samples.seconds * 1e3, 1)
    if (legible := read_as_asked(samples)) is not None:
        figures["read_as_asked"] = int(legible.sum())
    return "digits.png", digits.FORMATS["png"](samples), figures


def _scene_reply(scene: Scene) -> Reply:
    figures = {panel.title: captions.figures(panel) for panel in scene.panels}
    return "trajectories.npz", plane.FORMATS["npz"](scene), figures


def _add_endpoint(
    use_case: Callable[..., Any], reply: Callable[[Any], Reply], cache: gr.File
) -> None:
    """An endpoint with the use case's own parameters and defaults."""

    def compute(*values: Any) -> Reply:
        try:
            return on_shared_thread(lambda: reply(use_case(*values, budget=QUICK_BUDGET)))
        except WorkLimitError:
            return on_own_thread(
                lambda: reply(use_case(*values, budget=WEB_BUDGET, watch=Courtesy()))
            )

    def endpoint(*values: Any) -> tuple[gr.FileData, dict[str, Any]]:
        given = zip(public, values, strict=True)
        values = tuple(None if v == each.default == AUTO else no_null(v) for each, v in given)
        try:
            name, content, figures = compute(*values)
        except SettingError as error:
            raise gr.Error(str(error), print_exception=False) from error
        path = save_bytes_to_cache(content, name, cache.GRADIO_CACHE)
        cache.temp_files.add(path)  # Gradio's cleaning finds only the files of a component
        temporary.keep(path)
        return gr.FileData(path=path, orig_name=name), figures

    public = [
        _for_the_web(each)
        for each in inspect.signature(use_case).parameters.values()
        if each.kind is each.POSITIONAL_OR_KEYWORD
    ]
    endpoint.__signature__ = inspect.signature(endpoint).replace(parameters=public)  # type: ignore[attr-defined]
    endpoint.__annotations__ |= {each.name: each.annotation for each in public}
    gr.api(
        endpoint,
        api_name=use_case.__name__,
        api_description=use_case.__doc__,
        concurrency_id="api",
        concurrency_limit=4,
    )


def _for_the_web(parameter: inspect.Parameter) -> inspect.Parameter:
    if parameter.default is None:
        return parameter.replace(default=AUTO, annotation=Any)
    kind = list[str] if isinstance(parameter.default, tuple) else type(parameter.default)
    return parameter.replace(annotation=kind)


def build() -> None:
    cache = gr.File(visible=False)
    _add_endpoint(sample_digits, _digits_reply, cache)
    for use_case in (flow, bridge, reflow):
        _add_endpoint(use_case, _scene_reply, cache)
