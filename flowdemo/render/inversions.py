"""Round trips, digits in a visitor's hand and morphs, as strips and as files."""

from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from flowdemo.core.solvers import spread_out
from flowdemo.digits.inverting import Rewritten, RoundTrip
from flowdemo.render.files import npz_bytes
from flowdemo.render.strips import Strip, formats

STILLS = 9


def figures(result: Rewritten) -> dict[str, str]:
    error = {"round-trip error": f"{result.error:.4f}"} if isinstance(result, RoundTrip) else {}
    return error | {
        "label": " → ".join(map(str, result.labels[:2].tolist())),
        "evaluations": str(result.back.nfe + result.forth.nfe),
        "ms": f"{(result.back.seconds + result.forth.seconds) * 1e3:,.0f}",
    }


def _still(label: str, images: Tensor) -> Strip:
    return Strip.of(label, images[None])


def round_trip_strips(trip: Rewritten) -> list[Strip]:
    states = torch.cat([trip.back.states, trip.forth.states[1:]])[:, :1]
    return [
        _still("Your digit", trip.originals[:1]),
        Strip.of("Backwards, then forwards", states),
        _still("Its noise", trip.back.states[-1, :1]),
        _still("There and back", states[spread_out(len(states), STILLS), 0]),
    ]


def hand_strips(hand: Rewritten) -> list[Strip]:
    return [
        _still("Your digit", hand.originals),
        Strip.of("All ten from its noise", hand.forth.states),
    ]


def morph_strips(morph: Rewritten) -> list[Strip]:
    return [
        _still("From", morph.originals[:1]),
        Strip.of("Through noise space", morph.images[:, None]),
        _still("To", morph.originals[1:]),
        _still("On the way", morph.images[spread_out(len(morph.images), STILLS)]),
    ]


def two_rows(kind: str, result: Rewritten) -> list[Strip]:
    """In a file the single digits stand side by side, above the row."""
    *singles, row = STRIPS[kind](result)
    times = max((single.times for single in singles), key=len)
    frames = torch.cat([single.frames.expand(len(times), -1, -1) for single in singles], dim=2)
    label = ",\n".join(single.label for single in singles)
    return [Strip(label, frames, times), replace(row, figures=figures(result))]


def _npz(result: Rewritten) -> bytes:
    return npz_bytes(
        originals=result.originals, labels=result.labels, noise=result.noise, images=result.images
    )


STRIPS = {"invert": round_trip_strips, "hand": hand_strips, "morph": morph_strips}
FORMATS = {name: formats(partial(two_rows, name), _npz) for name in STRIPS}
