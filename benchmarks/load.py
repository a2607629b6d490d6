"""A class of 30 at once, and then 1,000 visitors one after another, on an app of its own."""

import argparse
import itertools
import os
import random
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil

from benchmarks import harness
from benchmarks.harness import median_ms, show
from benchmarks.visitors import TABS, App, Visitor

CLASS_SIZE, SEEDS = 30, 3
LONGEST_SECONDS = 20 * 60
CLASSIC = {"Model": "classic", "Guidance γ": 5, "Solver": "euler", "Steps": 50}


def tour(visitor: Visitor, seed: int, order: int) -> tuple[dict[str, str], list[float]]:
    """Every tab once. Returns what each showed, and the seconds that each took."""
    stops: dict[str, Callable[[], str]] = {
        tab: partial(visitor.picture, tab, {"Seed": seed}) for tab in TABS
    }
    stops["compare"] = partial(visitor.picture, "digits", {"Seed": seed, "Compare": "solver"})
    stops["experiments"] = partial(visitor.experiment, "paths")
    pictures, seconds = {}, []
    for name in random.Random(order).sample(list(stops), len(stops)):
        started = time.perf_counter()
        pictures[name] = stops[name]()
        seconds.append(time.perf_counter() - started)
    return pictures, seconds


@contextmanager
def heavy_jobs(app: App) -> Iterator[None]:
    """One visitor trains live and another runs classic, each starting again when done."""
    is_over = threading.Event()

    def repeat(tab: str, settings: dict[str, object], trigger: str) -> None:
        while not is_over.is_set():
            Visitor(app).picture(tab, settings, trigger)

    with ThreadPoolExecutor() as pool:
        jobs = [("flows", {}, "apply"), ("digits", CLASSIC, "submit")]
        running = [pool.submit(repeat, *job) for job in jobs]
        time.sleep(3)
        try:
            yield
        finally:
            is_over.set()
        for job in running:
            job.result()


def classroom(app: App) -> None:
    seeds, expected = itertools.count(), [tour(Visitor(app), seed, 0)[0] for seed in range(SEEDS)]

    def default_digits_ms() -> list[float]:
        durations = []
        for _ in range(25):
            time.sleep(0.25)  # lets the heavy jobs get going again
            durations.append(
                median_ms(lambda: Visitor(app).picture("digits", {"Seed": next(seeds)}), 1, 0)
            )
        return durations

    show("Default digits, idle", idle := statistics.median(default_digits_ms()))
    with heavy_jobs(app):
        beside = default_digits_ms()
        for name, ms in (("median", statistics.median(beside)), ("slowest", max(beside))):
            show(f"Beside live training and classic, {name} of 25", ms, f"{ms / idle:.1f}×")
        with ThreadPoolExecutor(CLASS_SIZE - 2) as pool:
            tours = list(
                pool.map(lambda n: tour(Visitor(app), n % SEEDS, n), range(CLASS_SIZE - 2))
            )

    waits = [wait for _, seconds in tours for wait in seconds]
    wrong = [n for n, (pictures, _) in enumerate(tours) if pictures != expected[n % SEEDS]]
    remark = f"{len(waits)} pictures, none lost; {len(wrong)} visitors saw a wrong one"
    show(f"{CLASS_SIZE} visitors who never pause, median", 1e3 * statistics.median(waits), remark)


def pass_by(app: App, number: int) -> None:
    """Five requests, with settings of this visitor's own."""
    visitor, chance = Visitor(app), random.Random(number)
    settings = {"Seed": number, "Samples per digit": chance.randint(1, 8)}
    settings |= {"Particles": 100 * chance.randint(1, 10), "Test digit": number % 10}
    for tab in ("digits", chance.choice(TABS[1:4]), chance.choice(TABS[4:])):
        visitor.picture(tab, settings)
    visitor.experiment(chance.choice(["gaussian", "paths", "pitfalls"]))
    visitor.call_api(number, number)


def soak(app: App, visitors: int, temporary: Path) -> None:
    (server,), ends = psutil.Process().children(), time.monotonic() + LONGEST_SECONDS
    print("| Requests | Memory, MB | Temporary files and folders | Their MB |\n" + "|---" * 4 + "|")
    with ThreadPoolExecutor(4) as pool:
        for first in range(0, visitors, tenth := visitors // 10):
            numbers = range(first, first + tenth)
            list(pool.map(partial(pass_by, app), numbers, timeout=ends - time.monotonic()))
            files = list(temporary.rglob("*"))
            size, memory = sum(each.stat().st_size for each in files), server.memory_info().rss
            row = f"{5 * numbers.stop:,} | {memory / 1e6:.0f} | {len(files)} | {size / 1e6:.1f}"
            print(f"| {row} |", flush=True)
    peak = next(
        line
        for line in Path(f"/proc/{server.pid}/status").read_text().splitlines()
        if "HWM" in line
    )
    print(f"Peak memory: {int(peak.split()[1]) * 1024 / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.load", description=__doc__)
    parser.add_argument("--visitors", type=int, default=1000, help="after the class; 0 for none")
    visitors = parser.parse_args().visitors
    harness.print_machine()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GRADIO_TEMP_DIR"] = folder
        with harness.served(*harness.APP) as url:
            classroom(app := App(url))
            if visitors >= 10:
                soak(app, visitors, Path(folder))


if __name__ == "__main__":
    main()
