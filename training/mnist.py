"""Train an MNIST model on all 60,000 images. Stop it at any time: the same command resumes."""

import argparse
import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from flowdemo import runs
from flowdemo.core import checks
from flowdemo.core.fitting import Recipe
from flowdemo.core.hardware import best_device
from flowdemo.core.paths import PATHS
from flowdemo.core.randomness import seeded
from flowdemo.digits import objectives
from flowdemo.digits.data import TRAINING_IMAGES, Digits, mnist
from flowdemo.digits.models import DigitModel
from flowdemo.digits.requests import Request
from flowdemo.digits.sampling import run_request
from flowdemo.digits.scoring import save_statistics
from flowdemo.models import library
from flowdemo.models.checkpoints import Config
from flowdemo.render.sheets import sheet, to_bytes
from training.reflow_digits import reflow_loss


def recipe(
    epochs: int, batch: int, learning_rate: float, examples: int = TRAINING_IMAGES, **rest: Any
) -> dict[str, Any]:
    steps_per_epoch = math.ceil(examples / batch)
    return asdict(Recipe(epochs, steps_per_epoch, batch, learning_rate, bfloat16=True, **rest))


CLASSIC = Config(
    "digits",
    "classic-unet",
    {"width": 64, "time": True, "classes": True},
    recipe(10, 64, 1e-2, decay="exponential"),
    data={"p_uncond": 0.1},
    path="linear",
    pixel_range=[0, 1],
    sampling={"guidance": 5, "solver": "euler", "steps": 50, "tolerance": 1e-2, "grid": "uniform"},
)

FAST = Config(
    "digits",
    "compact-unet",
    {"width": 32, "mixer": 320, "embedding": 128},
    recipe(
        100, 256, 4e-3, optimizer="muon", warmup=100, cycles=2, weight_decay=0.03, clip=1, ema=0.998
    ),
    data={"p_uncond": 0.1, "logit_normal_share": 0.5},
    path="linear",
    pixel_range=[-1, 1],
    sampling=CLASSIC.sampling | {"guidance": 1.15, "solver": "midpoint", "steps": 5},
)


def student(pairs: int, epochs: int, learning_rate: float, guidance: float, **data: Any) -> Config:
    """`fast`'s network, trained on where `fast` takes noise at this guidance."""
    muon: dict[str, Any] = {"optimizer": "muon", "warmup": 100, "weight_decay": 0.01, "clip": 1}
    sampler = FAST.sampling | {"guidance": guidance}
    return replace(
        FAST,
        recipe=recipe(epochs, 256, learning_rate, pairs, ema=0.998, **muon),
        data={"teacher": "fast", "sampler": sampler, "pairs": pairs} | data,
        sampling=FAST.sampling | {"guidance": 1, "solver": "euler", "steps": 1},
    )


MODELS = {
    "fast": FAST,
    "fast-vp": replace(FAST, path="vp", sampling=FAST.sampling | {"steps": 8, "grid": "near-data"}),
    # The first seeds of the pairs are far apart, and far from those that models are scored on.
    "reflowed": student(300_000, 10, 3e-3, 1.1, share_at_start=0.7, first_seed=1_000_000),
    "one-step": student(
        150_000, 4, 1e-3, 1.15, share_at_start=0.9, first_seed=2_000_000, start="reflowed"
    ),
    "classic": CLASSIC,
    "classic-time": replace(
        CLASSIC,
        arguments=CLASSIC.arguments | {"classes": False},
        data={"p_uncond": 1.0},
        sampling=CLASSIC.sampling | {"guidance": 0},
    ),
    "denoiser": Config(
        "denoiser",
        "classic-unet",
        {"width": 128, "time": False, "classes": False},
        recipe(5, 256, 1e-4, decay="none"),
        data={"sigma": 0.5},
        pixel_range=[0, 1],
    ),
    "classifier": Config(
        "classifier",
        "classifier",
        {"width": 32, "features": 96},
        recipe(8, 128, 3e-3, warmup=100, weight_decay=0.05),
        data={"jitter": 0.07},
        pixel_range=[0, 1],
    ),
}


def configure(options: argparse.Namespace) -> Config:
    """The named recipe, with what the command line changes."""
    config = MODELS[options.name]
    given = {key: value for key, value in vars(options).items() if value is not None}
    chosen = config.recipe | config.arguments | {"path": config.path} | given
    batch = checks.whole("batch", chosen["batch"], 2, TRAINING_IMAGES)
    if options.path and not config.path:
        raise checks.SettingError(f"{options.name} is not a flow, so it has no path.")
    if "teacher" in config.data and (options.path or options.width):
        raise checks.SettingError(f"{options.name} keeps the path and the width of its teacher.")
    config = replace(
        config,
        arguments=config.arguments | {"width": checks.whole("width", chosen["width"], 1, 1024)},
        recipe=config.recipe
        | {
            "epochs": checks.whole("epochs", chosen["epochs"], 1, 10_000),
            "batch": batch,
            "steps_per_epoch": math.ceil(config.data.get("pairs", TRAINING_IMAGES) / batch),
            "learning_rate": checks.number("learning rate", chosen["learning_rate"], 1e-8, 1),
            "seed": checks.seed(chosen["seed"]),
        },
        path=chosen["path"],
    )
    inputs = torch.zeros(1, 1, 28, 28), torch.zeros(1), torch.zeros(1, 10)
    with FlopCounterMode(display=False) as counter:
        config.build().eval()(*inputs[: 3 if config.task == "digits" else 1])
    return replace(config, flops=counter.get_total_flops())


def four_of_each_digit(config: Config, device: torch.device) -> runs.Snapshot:
    def snapshot(network: nn.Module, folder: Path) -> Tensor:
        request = Request.checked(config, "all", count=4, seed=0)
        images = to_bytes(run_request(DigitModel.of(config, network, device), request).images)
        sheet(images, columns=4).save(folder / "samples.png")
        return images

    return snapshot


def denoised_test_digits(config: Config, test: Digits, device: torch.device) -> runs.Snapshot:
    clean = test.of_each_digit(1).images
    noisy = clean + config.data["sigma"] * torch.randn(clean.shape, generator=seeded(0))

    def snapshot(network: nn.Module, folder: Path) -> Tensor:
        denoised = network(noisy[:, None].to(device))[:, 0].cpu()
        images = to_bytes(torch.cat([clean, noisy, denoised]))
        sheet(images, columns=10).save(folder / "samples.png")
        return images

    return snapshot


def main(options: argparse.Namespace) -> None:
    config, folder = configure(options), options.runs / options.name
    device = torch.device(checks.choice("device", options.device, {"cpu", best_device().type}))
    if "teacher" in config.data:
        start = teacher = library.find(config.data["teacher"], "digits")
        if "start" in config.data:  # the stage before, on its own recipe
            unchanged = dict.fromkeys(vars(options)) | {
                "runs": options.runs,
                "device": options.device,
            }
            main(argparse.Namespace(**unchanged | {"name": config.data["start"]}))
            start = options.runs / config.data["start"]
        loss = reflow_loss(teacher, config, folder / "pairs")
        runs.train(folder, config, loss, four_of_each_digit(config, device), device, start)
    elif config.task == "digits":
        loss = objectives.flow_loss(mnist(train=True), config)
        runs.train(folder, config, loss, four_of_each_digit(config, device), device)
    elif config.task == "denoiser":
        snapshot = denoised_test_digits(config, mnist(train=False), device)
        loss = objectives.denoising_loss(mnist(train=True), config)
        runs.train(folder, config, loss, snapshot, device)
    else:
        digits = mnist(train=True)
        runs.train(folder, config, objectives.classifying_loss(digits, config), device=device)
        save_statistics(folder, digits)
    if options.ship:
        runs.ship(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m training.mnist", description=__doc__)
    parser.add_argument("name", choices=MODELS)
    for option in ("--epochs", "--width", "--batch", "--seed"):
        parser.add_argument(option, type=int, help="default: the recipe's")
    parser.add_argument("--learning-rate", type=float, help="default: the recipe's")
    parser.add_argument("--path", choices=PATHS, help="default: the recipe's")
    parser.add_argument("--device", default=best_device().type, help="cpu, cuda or mps")
    runs.run_script(parser, main)
