"""A tab's settings as a URL's query and back. It holds them all, so it outlives a restart."""

import base64
import zlib
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import gradio as gr

from flowdemo.core import checks

PICTURES = ("drawing", "upload")  # too long to write out, so they are deflated
_LONGEST = 6_000  # characters: servers and slide programs cut longer links
_LARGEST_PICTURE = 200_000  # bytes, once inflated


def write(tab: str, settings: Mapping[str, Any]) -> str | None:
    """None if a drawing has too many points for a link."""

    def text(name: str, value: Any) -> str:
        if name in PICTURES:
            return base64.urlsafe_b64encode(zlib.compress(value.encode())).decode().rstrip("=")
        return ",".join(value) if isinstance(value, list) else str(value)

    query = urlencode(
        {"tab": tab} | {name: text(name, v) for name, v in settings.items()}, safe=","
    )
    return f"?{query}" if len(query) <= _LONGEST else None


def _value(name: str, text: str, control: Any) -> Any:
    """Raises ValueError unless the control could hold it."""
    if name in PICTURES:
        inflater = zlib.decompressobj()
        picture = inflater.decompress(base64.urlsafe_b64decode(text + "=="), _LARGEST_PICTURE)
        if not inflater.eof:
            checks.refuse(name, "whole", text)
        return picture.decode()
    if isinstance(control, gr.Slider | gr.Number):
        low, high = control.minimum or 0, control.maximum or checks.MAX_SEED
        check: Any = checks.whole if isinstance(control.step, int) else checks.number
        return check(name, float(text), low, high)
    if isinstance(control, gr.Textbox):
        return text[:100]
    values = {str(value): value for _, value in control.choices}
    if isinstance(control, gr.CheckboxGroup):
        return [checks.choice(name, word, values) for word in text.replace(",", " ").split()]
    if name == "tolerance":  # 1e-4 and 0.0001 alike
        text = str(float(text))
    return values[checks.choice(name, text, values)]


def _is_foreign(name: str) -> bool:
    """Added on the way, by Gradio, the Hub or a mail program."""
    return name.startswith(("_", "utm_")) or name.endswith("clid") or name in ("logs",)


def read(query: Mapping[str, str], controls: Mapping[str, Any]) -> tuple[dict[str, Any], str]:
    """The settings that could be read, and a notice about the rest. It quotes nothing."""
    settings, unread = {}, []
    for name, text in query.items():
        if name in controls:
            try:
                settings[name] = _value(name, text, controls[name])
            except (ValueError, zlib.error):
                unread.append(f"its {name.replace('_', ' ')}")
        elif name != "tab" and not _is_foreign(name):
            unread.append("a setting that this tab does not have")
    return settings, notice(" and ".join(dict.fromkeys(unread))) if unread else ""


def notice(part: str) -> str:
    return f"The link could not be read in full ({part}), so defaults stand in."
