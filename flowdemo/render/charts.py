"""Charts as matplotlib figures. None goes through pyplot, which leaks and is not thread-safe."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from torch import Tensor

from flowdemo.render.palette import PALETTE


def chart(xlabel: str, ylabel: str, size: tuple[float, float] = (6, 3.4)) -> tuple[Figure, Axes]:
    figure = Figure(figsize=size, dpi=120, layout="constrained")
    axes = figure.add_subplot(xlabel=xlabel, ylabel=ylabel)
    axes.set_prop_cycle(color=PALETTE)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2, which="both")
    return figure, axes


def smoothed(losses: Tensor, points: int = 200) -> tuple[list[float], list[float]]:
    """Steps and losses, averaged over up to `points` runs of consecutive steps."""
    runs = losses.float().tensor_split(min(points, len(losses)))
    steps, done = [], 0
    for run in runs:
        steps.append(done + (len(run) + 1) / 2)
        done += len(run)
    return steps, [run.mean().item() for run in runs]


def loss_curve(losses: Tensor, title: str) -> Figure:
    figure, axes = chart("step", "loss")
    axes.plot(range(1, len(losses) + 1), losses, color=PALETTE[0], alpha=0.25, linewidth=0.5)
    axes.plot(*smoothed(losses), color=PALETTE[0])
    axes.set(title=title, yscale="log")
    return figure


def scatter(points: Tensor, half_width: float) -> Figure:
    figure = Figure(figsize=(3, 3), dpi=120)
    limits = (-half_width, half_width)
    axes = figure.add_axes((0, 0, 1, 1), xlim=limits, ylim=limits)
    axes.scatter(*points.T, s=3, color=PALETTE[0], linewidths=0)
    axes.set_axis_off()
    return figure
