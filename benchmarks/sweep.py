"""The sweep that chose `fast`'s defaults. It stays off seed 0, which `flowdemo evaluate` uses."""

from dataclasses import astuple

import torch

from flowdemo.digits.evaluation import evaluate
from flowdemo.digits.requests import sampler_name
from flowdemo.digits.scoring import floor

SEEDS = (1, 2)
SETTINGS = [
    ("euler", 10, 1.15, "uniform"),
    ("heun", 5, 1.15, "uniform"),
    ("midpoint", 4, 1.15, "uniform"),
    ("midpoint", 5, 1.0, "uniform"),
    ("midpoint", 5, 1.15, "uniform"),
    ("midpoint", 5, 1.15, "near-data"),
    ("midpoint", 5, 1.1, "uniform"),
    ("midpoint", 5, 1.2, "uniform"),
    ("midpoint", 5, 2.0, "uniform"),
]


def main() -> None:
    print("| Sampler | Passes | Accuracy | FID / floor | Precision | Recall |\n" + "|---" * 6 + "|")
    for solver, steps, guidance, grid in SETTINGS:
        runs = [
            evaluate("fast", solver=solver, steps=steps, guidance=guidance, grid=grid, seed=seed)
            for seed in SEEDS
        ]
        accuracy, fid, precision, recall = torch.tensor([astuple(r.scores) for r in runs]).mean(0)
        scores = f"{accuracy:.2%} | {fid / floor().fid:.2f} | {precision:.3f} | {recall:.3f}"
        print(f"| {sampler_name(runs[0].request)} | {runs[0].passes:g} | {scores} |", flush=True)


if __name__ == "__main__":
    main()
