"""An experiment's results on disk, and a row as text.

results.json   a list of rows
run.json       the figures' files and captions, and the size and duration of the run
"""

import json
from pathlib import Path
from typing import Any

from flowdemo.models.library import RECORDED

NAMES = ("gaussian", "losses", "paths", "bridges", "reflow", "solvers")
RECORD = RECORDED / "experiments"
ROWS, RUN, TABLE = "results.json", "run.json", "results.md"
COLUMNS = ("§", "Claim", "Reference", "Measured", "Rule", "Holds")

Result = dict[str, Any]


def read(folder: Path) -> tuple[list[Result], dict[str, Any]]:
    rows, run = (json.loads((folder / name).read_bytes()) for name in (ROWS, RUN))
    return rows, run


def _text(value: Any, spread: Any = None) -> str:
    if isinstance(value, list):
        return " / ".join(map(_text, value, spread or [None] * len(value)))
    if isinstance(value, str) or value is None:
        return value or "–"
    text = f"{value:.2g}" if abs(value) < 1e-6 else f"{value:.4g}"
    return text.replace("e-0", "e-") + (f" ± {spread:.2g}" if spread else "")


def cells(row: Result) -> list[tuple[str, str]]:
    """For each of the `COLUMNS`, its text and any remark on it."""
    estimate = f"lecture: {_text(row['estimate'])}" if "estimate" in row else ""
    beside = "; ".join(f"{name} {_text(value)}" for name, value in row["beside"].items())
    return [
        (row["section"], ""),
        (row["claim"], row["kind"]),
        (_text(row["reference"]), estimate),
        (_text(row["measured"], row["spread"]), beside),
        (row["rule"], ""),
        ("yes" if row["holds"] else "no", ""),
    ]


def markdown(name: str, rows: list[Result], run: dict[str, Any]) -> str:
    def line(texts: Any) -> str:
        return f"| {' | '.join(texts)} |"

    size = "**Reduced:** these are not the full results. " if run["reduced"] else ""
    seeds = f"± is the std over {run['seeds']} seeds." if run["seeds"] > 1 else "One seed."
    table = [line(f"{t} ({r})" if r else t for t, r in cells(row)) for row in rows]
    figures = [f"![{caption}]({file})" for file, caption in run["figures"].items()]
    head = [f"# {name}", "", size + seeds, "", line(COLUMNS), line(["---"] * len(COLUMNS))]
    return "\n".join([*head, *table, "", *figures, ""])
