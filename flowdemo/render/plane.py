"""A scene in the plane as a matplotlib figure, and as GIF, PNG, SVG, PDF and NPZ files."""

import io
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from PIL import Image
from torch import Tensor

from flowdemo.plane.scenes import Panel, Scene
from flowdemo.render.captions import captions
from flowdemo.render.files import GIF_CLOCK, at_time, gif_bytes, npz_bytes
from flowdemo.render.palette import PALETTE

TRAILS = 160  # particles that leave one

_TINT = LinearSegmentedColormap.from_list("density", [("#808a9e", 0), ("#808a9e", 0.55)])

Update = Callable[[float], list[Artist]]  # moves the artists to a point of the clock


def clock_of(times: Tensor) -> Tensor:
    """Times that may run backwards, or there and back, as a clock that rises from 0 to 1."""
    elapsed = torch.cat([times.new_zeros(1), times.diff().abs().cumsum(dim=0)])
    return elapsed / elapsed[-1]


def _draw(axes: Axes, panel: Panel, layers: tuple[str, ...]) -> Update:
    half = panel.task.half_width
    clock, states = clock_of(panel.times), panel.task.zoomed(panel.times, panel.states)
    colours = np.array(PALETTE)[panel.colours.numpy()]
    shown = [f"{name} {text}" for name, text in captions(panel).items()]
    caption = "\n".join("   ".join(shown[start : start + 3]) for start in range(0, len(shown), 3))
    axes.set(xlim=(-half, half), ylim=(-half, half), xticks=[], yticks=[], title=panel.title)
    axes.set_xlabel(caption, fontsize=9)
    axes.spines[:].set_color("0.8")

    box = (-half, half, -half, half)
    density = axes.imshow([[0]], _TINT, vmin=0, vmax=255, extent=box, interpolation="bilinear")
    grid = LineCollection([], colors="0.4", linewidths=0.5)
    trails = LineCollection([], colors=colours[:TRAILS].tolist(), linewidths=0.7, alpha=0.45)
    artists: dict[str, Artist] = {"density": density, "grid": grid, "trails": trails}
    axes.add_collection(grid)
    axes.add_collection(trails)
    if "arrows" in panel.layers:
        tails = panel.layers["arrows"].values[0, :, 0].T.numpy()
        artists["arrows"] = arrows = axes.quiver(
            *tails, *tails, color="0.4", angles="xy", scale_units="xy", scale=1
        )
    x, y = states[0].T
    artists["particles"] = dots = axes.scatter(x, y, s=5, c=colours, linewidths=0, zorder=3)
    for name, artist in artists.items():
        artist.set_visible(name in panel.layers or name in {"trails", "particles"} & set(layers))

    def update(now: float) -> list[Artist]:
        points = at_time(clock, states, now)
        dots.set_offsets(points.numpy())
        walked = torch.cat([states[clock < now, :TRAILS], points[None, :TRAILS]])
        trails.set_segments(list(walked.transpose(0, 1).numpy()))
        for name, (times, values) in panel.layers.items():
            frame = at_time(clock_of(times), values, now)
            if name == "density":
                density.set_data(frame.numpy())
            elif name == "grid":
                grid.set_segments(list(frame.numpy()))
            else:
                arrows.set_UVC(*(frame[:, 1] - frame[:, 0]).T.numpy())
        return list(artists.values())

    return update


def scene_figure(scene: Scene) -> tuple[Figure, Update]:
    count = len(scene.panels)
    rows, columns = (1, count) if count <= 3 else (2, -(-count // 2))
    figure = Figure(figsize=(4 * columns, 4.7 * rows), dpi=100, layout="constrained")
    updates = [
        _draw(figure.add_subplot(rows, columns, index + 1), panel, scene.layers)
        for index, panel in enumerate(scene.panels)
    ]
    return figure, lambda now: [artist for update in updates for artist in update(now)]


def still(scene: Scene, file_format: str) -> bytes:
    figure, update = scene_figure(scene)
    update(1.0)
    figure.savefig(file := io.BytesIO(), format=file_format, dpi=160)
    return file.getvalue()


def gif(scene: Scene) -> bytes:
    """Only the moving artists are drawn again for each frame, and all frames share one palette."""
    figure, update = scene_figure(scene)
    canvas = FigureCanvasAgg(figure)
    for artist in update(0.0):
        artist.set_animated(True)
    canvas.draw()
    background, frames = canvas.copy_from_bbox(figure.bbox), []
    for now in GIF_CLOCK:
        canvas.restore_region(background)
        for artist in update(now):
            figure.draw_artist(artist)
        frames.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
    palette = frames[len(frames) * 2 // 3].quantize(255)
    return gif_bytes(
        [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    )


def trajectories(scene: Scene) -> bytes:
    """`times` and `states` of the first panel, then `times_2` and `states_2`, and so on."""
    arrays: dict[str, object] = {"titles": [panel.title for panel in scene.panels]}
    for number, panel in enumerate(scene.panels, 1):
        suffix = f"_{number}" if number > 1 else ""
        arrays |= {f"times{suffix}": panel.times, f"states{suffix}": panel.states}
    return npz_bytes(**arrays)


FORMATS: dict[str, Callable[[Scene], bytes]] = {
    "gif": gif,
    **{name: partial(still, file_format=name) for name in ("png", "svg", "pdf")},
    "npz": trajectories,
}
