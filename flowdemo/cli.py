"""The `flowdemo` command. Commands import what they need, so that --help answers at once."""

import argparse
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import flowdemo

_OPTIONS: dict[str, tuple[Callable[[str], Any], str]] = {
    "digits": (str, "such as 7 or 2027 (default: all)"),
    "count": (int, "samples of each digit (default: 4)"),
    "model": (str, "the checkpoint's name"),
    "guidance": (float, "γ, from 0 (no class) and 1 (plain conditional) to 10"),
    "solver": (str, "euler, midpoint, heun, rk4, dopri5, dopri8, bosh3, fehlberg2, adaptive_heun"),
    "steps": (int, "for the four fixed-step solvers"),
    "grid": (str, "their time grid: uniform, near-data or log-snr"),
    "tolerance": (float, "for the adaptive solvers"),
    "seed": (int, "(default: 0)"),
    "source": (str, "noise, ring, grid, moons, spiral, checkerboard or gaussian"),
    "target": (str, "ring, moons, ...: a wrong name lists them all"),
    "field": (str, "exact (the default), learned or both"),
    "path": (str, "linear (the default), cosine, vp or ve"),
    "view": (str, "flow (the default), crossing, paths, guidance or sde"),
    "latent-noise": (float, "the peak of the bridge's extra noise (default: 0.25)"),
    "direction": (str, "forwards (the default), backwards or round-trip"),
    "particles": (int, "up to 20,000"),
    "layers": (str, "any of particles,trails,density,arrows,grid"),
    "weights": (Path, "a checkpoint, or a folder of them, to list beside the shipped ones"),
    "port": (int, "(default: the first free one from 7860)"),
}
_METHOD = "solver steps grid tolerance seed"
_SCENES = {
    "flow": ("from noise to a target", "target field path view guidance"),
    "bridge": ("between two distributions", "source target field latent-noise direction"),
    "reflow": ("rectified, distilled and minibatch-OT flows", "target model"),
}


def _write(
    out: Path, formats: Mapping[str, Callable[[Any], bytes]], make: Callable[[], Any]
) -> Any:
    from flowdemo.core import checks
    from flowdemo.models.checkpoints import replace_files

    render = formats[checks.choice("the ending of --out", out.suffix[1:], formats)]
    result = make()
    replace_files(out.parent, {out.name: render(result)})
    return result


def _sample(out: Path, **settings: Any) -> None:
    from flowdemo.render.digits import FORMATS

    run = _write(out, FORMATS, lambda: flowdemo.sample_digits(**settings))
    print(f"{out}: {len(run.labels)} digits, {run.nfe} evaluations, {run.seconds * 1e3:.0f} ms")


def _animate(scene: str, out: Path, **settings: Any) -> None:
    from flowdemo.render.captions import captions
    from flowdemo.render.plane import FORMATS

    for panel in _write(out, FORMATS, lambda: getattr(flowdemo, scene)(**settings)).panels:
        print(f"{panel.title}: " + ", ".join(map(" ".join, captions(panel).items())))


def _evaluate(**settings: Any) -> None:
    from flowdemo.render.report import report

    for line in report(**settings):
        print(line, flush=True)


def _serve(port: int | None = None) -> None:
    from flowdemo.ui.app import build_app, launch

    launch(build_app(), port)


def _parser() -> argparse.ArgumentParser:
    def add(group: Any, name: str, about: str, run: Callable[..., None], options: str) -> Any:
        # Options left out stay out, so that each default is written once, in the Python API.
        command = group.add_parser(
            name, help=about, description=about, argument_default=argparse.SUPPRESS
        )
        for option in options.split():
            kind, text = _OPTIONS[option]
            command.add_argument(f"--{option}", type=kind, help=text)
        command.set_defaults(run=run)
        return command

    parser = argparse.ArgumentParser("flowdemo", description="See and understand flow matching.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    add(commands, "serve", "run the app", _serve, "port weights")
    options = f"digits count model guidance {_METHOD} weights"
    sample = add(commands, "sample", "write digits to a file", _sample, options)
    sample.add_argument("--out", type=Path, required=True, help="a .png, .gif or .npz file")

    animate = commands.add_parser("animate", help="write a 2-D scene to a file")
    scenes = animate.add_subparsers(required=True, dest="scene")
    for name, (about, options) in _SCENES.items():
        scene = add(scenes, name, about, _animate, f"{options} {_METHOD} particles layers")
        scene.add_argument("--out", type=Path, required=True, help=".gif, .png, .svg, .pdf or .npz")

    about = "score the models beside real digits"
    evaluate = add(commands, "evaluate", about, _evaluate, f"guidance {_METHOD} weights")
    evaluate.add_argument("--model", dest="models", nargs="+", action="extend", help="default: all")
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    settings = vars(_parser().parse_args(arguments))
    from flowdemo.core.checks import SettingError
    from flowdemo.models import library

    try:
        if "weights" in settings:
            library.add(settings.pop("weights"))
        settings.pop("run")(**settings)
    except (SettingError, OSError) as error:
        sys.exit(f"error: {error}")
