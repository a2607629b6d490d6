"""A UNet as an SVG diagram, showing where time and class enter."""

from flowdemo.digits.requests import takes_classes
from flowdemo.models.checkpoints import Config
from flowdemo.render.palette import PALETTE

_LEFT, _RIGHT, _BOX, _TOP, _PITCH = 72, 232, 88, 62, 62
_TIME, _CLASS = PALETTE[1], PALETTE[2]


def _text(x: float, y: float, text: str, colour: str = "currentColor") -> str:
    return f'<text x="{x}" y="{y + 4}" text-anchor="middle" fill="{colour}">{text}</text>'


def _box(x: float, y: float, text: str) -> str:
    shape = f'x="{x - _BOX / 2}" y="{y - 15}" width="{_BOX}" height="30" rx="6"'
    paint = f'fill="{PALETTE[0]}" fill-opacity="0.15" stroke="{PALETTE[0]}"'
    return f"<rect {shape} {paint}/>" + _text(x, y, text)


def _arrow(x1: float, y1: float, x2: float, y2: float, dashed: bool = False) -> str:
    paint = f'stroke="#8a93a6" marker-end="url(#tip)" stroke-dasharray="{4 if dashed else 0}"'
    return f'<path d="M{x1} {y1}L{x2} {y2}" {paint}/>'


def _badges(x: float, y: float, inputs: dict[str, str]) -> str:
    return "".join(
        f'<circle cx="{x + 20 * i}" cy="{y}" r="9" fill="{colour}"/>'
        + _text(x + 20 * i, y, letter, "black")
        for i, (letter, colour) in enumerate(inputs.items())
    )


def unet_diagram(config: Config) -> str:
    width, is_classic = int(config.arguments["width"]), config.architecture == "classic-unet"
    inputs = {"t": _TIME} if config.task == "digits" else {}
    inputs |= {"c": _CLASS} if takes_classes(config) else {}
    if is_classic:
        levels, bottom = [(28, width), (14, width), (7, 2 * width)], f"1 × {2 * width}"
        entries = [(_RIGHT, 1), (_RIGHT, 2)]
        how = ["features × time" if len(inputs) == 1 else "features × class + time"]
    else:
        levels, bottom = [(14, width), (7, 2 * width)], f"dense, {int(config.arguments['mixer'])}"
        entries = [(x, level) for x in (_LEFT, _RIGHT) for level in (0, 1)]
        entries.append(((_LEFT + _RIGHT) // 2, 2))
        how = ["one embedding scales and shifts every block"]

    ends = ("noisy digit", "clean digit") if config.task == "denoiser" else ("state", "velocity")
    parts = [_text(_LEFT, 12, ends[0]), _text(_RIGHT, 12, ends[1])]
    for level, (size, channels) in enumerate(levels):
        y = _TOP + level * _PITCH
        above = y - _PITCH + (15 if level else 24)
        parts += [_box(x, y, f"{size}² × {channels}") for x in (_LEFT, _RIGHT)]
        parts += [_arrow(_LEFT, above, _LEFT, y - 17), _arrow(_RIGHT, y - 15, _RIGHT, above + 2)]
        parts.append(_arrow(_LEFT + _BOX / 2, y, _RIGHT - _BOX / 2 - 2, y, dashed=True))
    middle, y = (_LEFT + _RIGHT) / 2, _TOP + len(levels) * _PITCH
    parts += [
        _box(middle, y, bottom),
        _arrow(_LEFT, y - _PITCH + 15, middle - _BOX / 2, y - 15),
        _arrow(middle + _BOX / 2, y - 15, _RIGHT, y - _PITCH + 17),
        *(_badges(x + _BOX / 2, _TOP + level * _PITCH + 10, inputs) for x, level in entries),
    ]
    legend = {"t": "t: time enters here", "c": "c: so does the class"}
    lines = (
        [", ".join(legend[letter] for letter in inputs), *how] if inputs else ["no time, no class"]
    )
    lines.append("boxes: size² × channels; dashed: skip connections")
    parts += [_text(160, y + 40 + 18 * i, line) for i, line in enumerate(lines)]
    tip = '<path d="M0 0L6 3L0 6z" fill="#8a93a6"/>'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 320 {y + 90}" font-size="12" '
        'role="img" aria-label="Diagram of the UNet">'
        f'<marker id="tip" markerWidth="6" markerHeight="6" refX="5" refY="3" orient="auto">{tip}'
        f"</marker>{''.join(parts)}</svg>"
    )
