"""Files that wait in Gradio's cache: uploads, and the web API's replies. Only the newest stay."""

import contextlib
import threading
from pathlib import Path

MAX_FILES = 200

_kept: dict[Path, None] = {}  # oldest first
_lock = threading.Lock()


def keep(file: str) -> None:
    with _lock:
        _kept.pop(Path(file), None)  # Gradio names a file by its content, so one can come again
        _kept[Path(file)] = None
        while len(_kept) > MAX_FILES:
            del _kept[oldest := next(iter(_kept))]
            oldest.unlink(missing_ok=True)
            with contextlib.suppress(OSError):  # the same content may be there under another name
                oldest.parent.rmdir()
