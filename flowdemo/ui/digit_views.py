"""What the Digits tab shows: one run, or a comparison of several."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from flowdemo.core import checks
from flowdemo.core.solvers import Solution, Trace
from flowdemo.digits.comparing import COMPARISONS, Comparison, compare_digits, comparing
from flowdemo.digits.requests import Request, parse_digits
from flowdemo.digits.sampling import DigitSamples, sample_digits
from flowdemo.digits.scoring import read_as_asked
from flowdemo.render import comparisons
from flowdemo.render.calls import calls
from flowdemo.render.digits import Film, reading_order
from flowdemo.render.strips import downloads
from flowdemo.ui import panels
from flowdemo.ui.jobs import Job, View, busy

NOTHING = "nothing"
MAX_COUNT = 10
_SECONDS_A_PIECE = 0.1  # rows that are quicker than this appear together
_SAMPLER = {"solver", "steps", "grid", "tolerance"}
# The settings that each comparison takes out of the visitor's hands.
_SETS = {
    "steps": {"steps"},
    "guidance": {"guidance"},
    "solver": {"solver", "steps", "tolerance"},
    "adaptive": {"solver", "steps", "grid"},
    "grid": {"grid"},
    "sde": _SAMPLER,
    "path": {"model"},
    "student": {"model", "guidance", *_SAMPLER},
    "model": {"model", "guidance", *_SAMPLER},
}
_GLOSSARY = {
    "evaluations": "How often the solver asked for the velocity",
    "network passes": "Guidance needs two passes an evaluation, unless γ is 0 or 1",
    "ms": "The time that sampling took on the server",
    "read as asked": "Samples in which a separate classifier sees the digit asked for",
    "distance": "The solver's error: the RMS pixel distance from the same ODE, solved tightly",
}
_COMPARISON_NOTES = {
    "steps": "More steps come closer to the reference, which is the same ODE solved tightly.",
    "guidance": "Each γ is another ODE, so each distance is from a reference of its own.",
    "solver": "Heun and RK4 also evaluate at t = 1, where the field is steepest, and leave grain.",
    "adaptive": "One tolerance, very different errors: each solver trusts its own estimate.",
    "grid": "The same number of steps, spent at different times.",
    "sde": "The SDE adds fresh noise at every step, so it ends elsewhere and has no distance. What "
    "its last step adds stays as grain: more evaluations shrink that.",
    "path": "The same network and training. VP works late: try the near-data grid.",
    "student": "one-step has learned where fast takes each noise.",
    "model": "Each at its own defaults. Most of the wait is for classic's reference.",
}
_MODEL_NOTES = {
    "fast-vp": "fast's network on the VP diffusion path. It needs its steps near the data.",
    "one-step": "fast's student has learned to jump from noise to digit in a single pass.",
    "classic": "The classic recipe: a larger network, 50 Euler steps and γ = 5.",
    "classic-time": "This model takes no labels: the digits above only choose its noise.",
}


def unused(vary: object) -> set[str]:
    """The settings that do not apply while this is compared."""
    if (name := checks.choice("Compare", vary, (NOTHING, *COMPARISONS))) == NOTHING:
        return {"evaluations", "vary"}
    return _SETS[name] | {"count"} | (set() if name in ("solver", "sde") else {"evaluations"})


def draw(job: Job) -> View:
    dropped = unused(job.settings["vary"])
    settings = {name: value for name, value in job.settings.items() if name not in dropped}
    return _comparison(job, settings) if "vary" in settings else _one_run(job, settings)


def _sheets(film: Film, **extras: Any) -> panels.Json:
    times = film.times.tolist()
    state = panels.sheet("Current state", times, film.states, **extras)
    prediction = panels.sheet(
        "The network's prediction of the final digit", times, film.predictions
    )
    return {"panels": [state, prediction], "clock": panels.clock(times)}


def _progress(trace: Trace) -> panels.Json:
    return busy(f"t = {trace.times[-1]:.2f}, {trace.nfe} evaluations", float(trace.times[-1]))


def _so_far(request: Request, trace: Trace) -> View:
    t, state, velocity = trace.times[-1], trace.states[-1], trace.velocities[-1]
    latest = Solution(t[None].to(state), state[None], velocity[None], trace.nfe)
    return View(_sheets(Film.of(DigitSamples(request, latest, seconds=0))) | _progress(trace))


def _one_run(job: Job, settings: dict[str, Any]) -> View:
    checks.whole("Samples per digit", settings["count"], 1, MAX_COUNT)
    samples = sample_digits(
        **settings,
        budget=job.budget,
        watch=lambda request, trace: job.report(lambda: _so_far(request, trace)),
    )
    figures = {
        "evaluations": str(samples.nfe),
        "network passes": str(samples.passes),
        "ms": f"{samples.seconds * 1e3:,.0f}",
    }
    marks = []
    if (legible := read_as_asked(samples)) is not None:
        order, columns = reading_order(samples.request)
        marks = [divmod(place, columns) for place, ok in enumerate(legible[order]) if not ok]
        figures["read as asked"] = f"{len(order) - len(marks)}/{len(order)}"
    film = Film.of(samples)
    scene = _sheets(film, marks=marks) | {"figures": figures, "glossary": _GLOSSARY}
    misread = "An orange frame marks a sample that the classifier misreads." if marks else ""
    scene["note"] = f"{_MODEL_NOTES.get(settings['model'], '')} {misread}".strip()
    code = calls(sample_digits, "sample --out digits.png", settings)
    return View(scene, {"png": film.png, "gif": film.gif}, calls=code)


def _table(comparison: Comparison) -> panels.Json:
    """Until it is finished it stands still, and so needs only its last frames."""
    shown = slice(None) if comparison.is_finished else slice(-1, None)
    rows = [
        panels.sheet(each.label, each.times[shown].tolist(), each.frames[shown], stats=each.figures)
        for each in comparisons.strips(comparison)
    ]
    blank = rows[0]["frames"].frames[-1:] * 0
    pending = dict.fromkeys(rows[0]["stats"], "…")
    rows += [panels.sheet(label, [1], blank, stats=pending) for label in comparison.waiting]
    lanes = [row.samples.solution.times.tolist() for row in comparison.rows]
    steps = sorted({round(t, 5) for row in rows for t in (0, *row["clock"])})
    clock = panels.clock(steps, lanes=lanes, seconds=4)
    return {"panels": rows, "table": True, "clock": clock, "glossary": _GLOSSARY}


def _comparison(job: Job, settings: dict[str, Any]) -> View:
    settings["count"] = max(1, 10 // len(parse_digits(settings["digits"])))
    table: panels.Json = {}
    note = f"{_COMPARISON_NOTES.get(settings['vary'], '')} The ticks are each row's steps."

    def watch(_request: Request, trace: Trace) -> None:
        job.report(lambda: View(table | _progress(trace)))

    def piece(stages: Iterator[Comparison]) -> View:
        due = time.perf_counter() + _SECONDS_A_PIECE
        so_far = next(s for s in stages if s.is_finished or time.perf_counter() > due)
        table.update(_table(so_far), note=note)
        if not so_far.is_finished:
            return View(dict(table), grow=partial(piece, stages))
        files = downloads(comparisons.strips(so_far))
        return View(table, files, calls=calls(compare_digits, "compare --out rows.png", settings))

    return piece(comparing(**settings, budget=job.budget, watch=watch))
