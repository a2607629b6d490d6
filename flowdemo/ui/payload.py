"""A scene as one compact string, which assets/unpack.js reads."""

import base64
import json
import secrets
import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from torch import Tensor

from flowdemo.render.palette import PALETTE


@dataclass(frozen=True)
class Packed:
    """Whole numbers, frame by frame. Differences of `order` 2 make smooth motion nearly all 0."""

    frames: Tensor
    order: int

    @cached_property
    def json(self) -> dict[str, Any]:
        values = self.frames.numpy().astype(np.int16)
        for _ in range(self.order):
            values[1:] = np.diff(values, axis=0)
        # With small differences centred in the low byte, the high bytes are one long run of zeros.
        low_then_high = (values + 128).astype("<i2").reshape(-1, 1).view(np.uint8).T
        deflate = zlib.compressobj(1, strategy=zlib.Z_RLE)
        data = deflate.compress(low_then_high.tobytes()) + deflate.flush()
        return {"shape": values.shape, "order": self.order, "data": base64.b64encode(data).decode()}


def encode(scene: dict[str, Any]) -> str:
    arrays: dict[int, Packed] = {}  # by identity, so that a layer that panels share is sent once

    def reference(packed: Packed) -> dict[str, int]:
        arrays.setdefault(id(packed.frames), packed)
        return {"array": list(arrays).index(id(packed.frames))}

    # Gradio does not pass on a value equal to the last, but the player must see each one.
    text = json.dumps(scene | {"palette": PALETTE, "id": secrets.token_hex(4)}, default=reference)
    return json.dumps({"scene": text, "arrays": [packed.json for packed in arrays.values()]})
