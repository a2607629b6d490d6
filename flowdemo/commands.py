"""What each command does. Each imports only what it needs."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import flowdemo
from flowdemo.core import checks


def _write(
    out: Path, formats: Mapping[str, Callable[[Any], bytes]], make: Callable[[], Any]
) -> Any:
    from flowdemo.models.checkpoints import replace_files

    render = formats[checks.choice("the ending of --out", out.suffix[1:], formats)]
    result = make()
    replace_files(out.parent, {out.name: render(result)})
    return result


def _print_figures(title: object, figures: Mapping[str, str]) -> None:
    print(f"{title}: " + ", ".join(map(" ".join, figures.items())))


def add_weights(source: str) -> None:
    from flowdemo.models import library

    if Path(source).exists():
        library.add(Path(source))
    else:
        from flowdemo.hub.weights import download

        library.add(download(source), source)


def serve(port: int | None = None) -> None:
    from flowdemo.ui.app import build_app, launch

    launch(build_app(), port)


def sample(out: Path, **settings: Any) -> None:
    from flowdemo.digits.requests import sampler_name
    from flowdemo.render.digits import FORMATS

    run = _write(out, FORMATS, lambda: flowdemo.sample_digits(**settings))
    cost = f"{run.nfe} evaluations, {run.seconds * 1e3:.0f} ms"
    print(f"{out}: {len(run.labels)} digits, {cost} ({sampler_name(run.request)})")


def compare(out: Path, **settings: Any) -> None:
    from flowdemo.render.comparisons import FORMATS, figures

    for row in _write(out, FORMATS, lambda: flowdemo.compare_digits(**settings)).rows:
        _print_figures(row.label, figures(row))


def denoise(out: Path, picture: Any, **settings: Any) -> None:
    from flowdemo.render.denoising import FORMATS

    result = _write(out, FORMATS, lambda: flowdemo.denoise(picture, **settings))
    for sigma, psnr in zip(result.sigmas, result.denoised_psnr, strict=True):
        print(f"σ = {sigma:g}: {psnr:.1f} dB")


def _rewrite(kind: str, out: Path, **settings: Any) -> None:
    from flowdemo.digits.inverting import USE_CASES
    from flowdemo.render.inversions import FORMATS, figures

    _print_figures(out, figures(_write(out, FORMATS[kind], partial(USE_CASES[kind], **settings))))


invert, hand, morph = (partial(_rewrite, kind) for kind in ("invert", "hand", "morph"))


def animate(scene: str, out: Path, **settings: Any) -> None:
    from flowdemo.render.captions import captions
    from flowdemo.render.plane import FORMATS

    for panel in _write(out, FORMATS, lambda: getattr(flowdemo, scene)(**settings)).panels:
        _print_figures(panel.title, captions(panel))


def evaluate(**settings: Any) -> None:
    from flowdemo.render.report import report

    for line in report(**settings):
        print(line, flush=True)


def experiment(name: str, out: Path, quick: bool = False) -> None:
    from flowdemo.experiments.running import run_and_write

    for line in run_and_write(name, out, quick):
        print(line, flush=True)


def deploy(space: str, hardware: str | None = None, dry_run: bool = False) -> None:
    from flowdemo.hub.space import deploying

    for line in deploying(space, hardware, dry_run):
        print(line, flush=True)
