"""Recorded scores as two charts: the price of few evaluations, and the price of guidance."""

from collections import defaultdict
from typing import Any

from flowdemo.digits.scorecard import Entry
from flowdemo.render.slides import Plot, Series, lines


def _curves(card: dict[str, Any], chart: str, name: str) -> dict[str, list[Entry]]:
    curves = defaultdict(list)
    for run in sorted(card["runs"], key=lambda run: (run["model"], run[chart])):
        if run["chart"] == chart:
            curves[name.format(**run)].append(run)
    return curves


def charts(card: dict[str, Any]) -> list[Plot]:
    floor = card["floor"]
    cost: dict[str, Series] = {
        name: ([run["evaluations"] for run in runs], [run["fid"] / floor["fid"] for run in runs])
        for name, runs in _curves(card, "evaluations", "{model}, {solver}").items()
    }
    cost["(real digits)"] = ([1, max(max(xs) for xs, _ in cost.values())], [1, 1])

    by_model = _curves(card, "guidance", "{model}")
    trade: dict[str, Series] = {
        name: ([run["recall"] for run in runs], [100 * run["accuracy"] for run in runs])
        for name, runs in by_model.items()
    }
    trade["(real digits)"] = ([floor["recall"]], [100 * floor["accuracy"]])
    gammas = {name: [f"{run['guidance']:g}" for run in runs] for name, runs in by_model.items()}
    return [
        lines("What fewer steps cost", "evaluations", "FID, over that of real digits", cost, "xy"),
        lines(
            "What γ costs (γ at each point)", "recall (variety)", "accuracy, %", trade, "", gammas
        ),
    ]
