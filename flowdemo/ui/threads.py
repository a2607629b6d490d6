"""The threads that compute. Gradio's own never do.

Each thread that calls torch keeps a team of OpenMP helpers for life, and once the helpers outnumber
the cores they all sleep between operations: with two teams, sampling takes 1.6 times as long. So
quick work shares one thread, and long work gets one that ends with it, and gives way.
"""

import contextlib
import queue
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context  # ZeroGPU looks there for the visitor whose quota pays
from typing import Any, TypeVar

from flowdemo.core.hardware import return_freed_memory

Update = TypeVar("Update")
Report = Callable[[Callable[[], Update]], None]  # takes a way to make an update, if one is due

SECONDS_BETWEEN_UPDATES = 0.25
_ABANDONED_AFTER_SECONDS = 30
_LONGEST_WAIT_SECONDS, _TURN_SECONDS = 0.4, 0.05

_shared_thread = ThreadPoolExecutor(max_workers=1)
_quick_work: set[Future[Any]] = set()


class _StoppedError(Exception):
    pass


def on_shared_thread(work: Callable[[], Update]) -> Update:
    _quick_work.add(future := _shared_thread.submit(work))
    try:
        return future.result()
    finally:
        _quick_work.discard(future)


class Courtesy:
    """Long work calls it between its steps, and so waits while quick work is under way."""

    def __init__(self) -> None:
        self._turn_ends = 0.0

    def __call__(self, *_progress: object) -> None:
        if _quick_work and time.monotonic() > self._turn_ends:
            # A whole class keeps the shared thread busy, and long work must not starve.
            wait(_quick_work.copy(), _LONGEST_WAIT_SECONDS)
            self._turn_ends = time.monotonic() + _TURN_SECONDS


def on_own_thread(work: Callable[[], Update]) -> Update:
    with ThreadPoolExecutor(max_workers=1) as thread:
        return thread.submit(copy_context().run, work).result()


def streamed(work: Callable[[Report[Update]], Update]) -> Iterator[Update]:
    """Long work as a generator, the only kind that Gradio can stop.

    It yields what `work` reports, and then its result. Once closed, it ends at its next report.
    """
    updates: queue.Queue[tuple[Update | Exception, bool]] = queue.Queue(maxsize=1)
    closed, due, give_way = threading.Event(), 0.0, Courtesy()

    def report(make_update: Callable[[], Update]) -> None:
        nonlocal due
        give_way()
        if closed.is_set():
            raise _StoppedError
        if time.monotonic() >= due:
            updates.put((make_update(), False), timeout=_ABANDONED_AFTER_SECONDS)
            due = time.monotonic() + SECONDS_BETWEEN_UPDATES

    def run() -> None:
        outcome: Update | Exception
        try:
            outcome = work(report)
        except Exception as error:
            outcome = error
        return_freed_memory()
        with contextlib.suppress(queue.Full):
            updates.put((outcome, True), timeout=0 if closed.is_set() else _ABANDONED_AFTER_SECONDS)

    threading.Thread(target=copy_context().run, args=[run], daemon=True).start()
    try:
        is_last = False
        while not is_last:
            update, is_last = updates.get(timeout=10 * _ABANDONED_AFTER_SECONDS)
            if isinstance(update, Exception):
                raise update
            yield update
    finally:
        closed.set()
