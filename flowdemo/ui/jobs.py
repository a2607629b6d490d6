"""What a tab's `draw` function is handed, and what it returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from flowdemo.core.solvers import Budget
from flowdemo.plane.learning import LearnedField
from flowdemo.plane.tasks import Task
from flowdemo.ui.panels import Json
from flowdemo.ui.threads import Report

QUICK_BUDGET = Budget(flops=3e11, evaluations=400)
WEB_BUDGET = Budget(flops=6e12, evaluations=1_000)

Settings = dict[str, Any]


@dataclass(frozen=True)
class View:
    scene: Json
    downloads: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)  # by file ending
    news: str = ""  # shown in place of any other note
    calls: Mapping[str, str] = field(default_factory=dict)  # the code that makes it again
    grow: Callable[[], "View"] | None = None  # makes the next view, if this one is not yet whole


@dataclass
class Visit:
    """What the server remembers of one visitor on one tab."""

    has_begun: bool = False
    settings: Settings | None = None  # those of the picture on show
    downloads: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)
    grow: Callable[[], View] | None = None
    news: str = ""
    trained: dict[Task, LearnedField] = field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    settings: Settings
    visit: Visit
    budget: Budget
    report: Report[View] = lambda _make_update: None


class _Blank:
    def __repr__(self) -> str:
        return "blank"


def no_null(value: Any) -> Any:
    """An emptied field or a NaN arrives as null, which must not pass for "use the default"."""
    return _Blank() if value is None else value


def busy(text: str, share: float | None = None) -> Json:
    return {"busy": {"text": text, "share": share}}
