"""On a ZeroGPU Space, long runs of the heavy models borrow the GPU. All else stays on the CPU,
because a visitor has only a couple of GPU minutes a day."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr
import torch

from flowdemo.core.solvers import Budget
from flowdemo.digits.models import DigitModel, load_model, tuned
from flowdemo.digits.requests import Request
from flowdemo.digits.sampling import ELSEWHERE, DigitSamples, DigitWatcher, run_request
from flowdemo.models import checkpoints, library
from flowdemo.ui.jobs import QUICK_BUDGET

HEAVY = ("classic", "classic-time")
GPU_SECONDS = 15


def borrow_gpu(decorator: Callable[..., Any], device: str = "cuda") -> None:
    """`decorator` is `spaces.GPU`. ZeroGPU wants this done before the app is launched."""
    os.environ["FLOWDEMO_DEVICE"] = "cpu"
    # ZeroGPU makes CUDA look present, and Adam's check for CUDA graphs would crash live training.
    for check in ("_cuda_graph_capture_health_check", "_accelerator_graph_capture_health_check"):
        setattr(torch.optim.AdamW, check, lambda _: None)
    models, gpu = {}, torch.device(device)
    for folder in (
        library.find(name, "digits") for name in HEAVY if name in library.names("digits")
    ):
        network = tuned(checkpoints.load(folder), gpu, torch.float32)
        models[folder] = DigitModel(checkpoints.read_config(folder), gpu, network, network)

    @decorator(duration=GPU_SECONDS)
    def on_gpu(folder: Path, request: Request, budget: Budget) -> DigitSamples:
        samples = run_request(models[folder], request, budget)
        # It runs in another process, and only CPU tensors can come back from there.
        run = samples.solution
        moved = {name: getattr(run, name).cpu() for name in ("times", "states", "velocities")}
        return replace(samples, solution=replace(run, **moved))

    def run(
        folder: Path, request: Request, budget: Budget, watch: DigitWatcher | None
    ) -> DigitSamples:
        if budget != QUICK_BUDGET:
            try:
                samples: DigitSamples = on_gpu(folder, request, budget)
                return samples
            except gr.Error:  # the quota is spent, or no GPU is free
                pass
        return run_request(load_model(folder), request, budget, watch)

    ELSEWHERE.update({folder: partial(run, folder) for folder in models})
