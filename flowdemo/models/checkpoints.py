"""A checkpoint is a folder in the Hub's layout, which loads without flags and without pickles.

config.json          a `Config`
model.safetensors    the weights
record.safetensors   the loss at each step, and samples from fixed noise after some epochs
"""

import json
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import safetensors.torch
import torch
from torch import Tensor, nn

from flowdemo.core.checks import SettingError
from flowdemo.core.randomness import built_with_seed
from flowdemo.models.classic import ClassicUNet
from flowdemo.models.classifier import Classifier
from flowdemo.models.compact import CompactUNet
from flowdemo.models.mlp import MLP

Loaded = TypeVar("Loaded")

FORMAT_VERSION = 1
CONFIG, WEIGHTS, RECORD = "config.json", "model.safetensors", "record.safetensors"

ARCHITECTURES: dict[str, type[nn.Module]] = {
    "compact-unet": CompactUNet,
    "classic-unet": ClassicUNet,
    "classifier": Classifier,
    "mlp": MLP,
}


class CheckpointError(SettingError):
    def __init__(self, file: Path, problem: str, fix: str = "download or train it again") -> None:
        super().__init__(f"{file.parent.name}/{file.name} {problem}: {fix}.")


@dataclass(frozen=True)
class Config:
    task: str  # "digits", "denoiser", "classifier" or "plane"
    architecture: str
    arguments: dict[str, Any]
    recipe: dict[str, Any]  # a `Recipe`, with the seed
    data: dict[str, Any] = field(default_factory=dict)  # how the batches were made
    path: str | None = None
    pixel_range: list[float] | None = None
    sampling: dict[str, Any] = field(default_factory=dict)  # default settings
    flops: int = 0  # of one pass over one sample
    steps_done: int = 0
    cpu_seconds: float = 0.0  # of training, summed over the cores
    format_version: int = FORMAT_VERSION

    def build(self) -> nn.Module:
        """The network with its initial weights."""
        architecture = ARCHITECTURES[self.architecture]
        return built_with_seed(lambda: architecture(**self.arguments), self.recipe["seed"])

    def to_brightness(self, x: Tensor) -> Tensor:
        """From the model's pixel range to one with black at 0 and white at 1."""
        black, white = self.pixel_range or (0, 1)
        return (x - black) / (white - black)

    def from_brightness(self, images: Tensor) -> Tensor:
        black, white = self.pixel_range or (0, 1)
        return black + (white - black) * images


def replace_files(folder: Path, contents: dict[str, bytes]) -> None:
    """Replace nothing until all is on disk, so that a kill or a full disk loses nothing."""
    folder.mkdir(parents=True, exist_ok=True)
    partials = {name: folder / f"{name}.partial" for name in contents}
    try:
        for name, partial in partials.items():
            with partial.open("wb") as file:
                file.write(contents[name])
                file.flush()
                os.fsync(file.fileno())
        for name, partial in partials.items():
            partial.replace(folder / name)
    finally:
        for partial in partials.values():
            partial.unlink(missing_ok=True)


def pack(tensors: dict[str, Tensor]) -> bytes:
    return safetensors.torch.save({key: value.cpu().contiguous() for key, value in tensors.items()})


def save(folder: Path, config: Config, network: nn.Module, record: dict[str, Tensor]) -> None:
    # Vectors are small, and BatchNorm's variances can overflow float16.
    weights = {k: v.half() if v.ndim > 1 else v for k, v in network.state_dict().items()}
    description = json.dumps(asdict(config), indent=2) + "\n"
    replace_files(
        folder, {WEIGHTS: pack(weights), RECORD: pack(record), CONFIG: description.encode()}
    )


def _read(file: Path) -> bytes:
    try:
        content = file.read_bytes()
    except OSError as error:
        raise CheckpointError(file, f"cannot be read ({error.strerror})") from error
    if content.startswith(b"version https://git-lfs"):
        raise CheckpointError(file, "is only a Git LFS pointer", "run `git lfs pull`")
    return content


def read_config(folder: Path) -> Config:
    file = folder / CONFIG
    content = _read(file)
    try:
        entries = json.loads(content)
        is_newer = entries["format_version"] > FORMAT_VERSION
        if not is_newer and entries["architecture"] in ARCHITECTURES:
            return Config(**entries)
    except (ValueError, KeyError, TypeError) as error:
        raise CheckpointError(file, "is damaged, or not a flowdemo config") from error
    raise CheckpointError(file, "is of a newer format", "upgrade flowdemo")


def read_tensors(file: Path) -> dict[str, Tensor]:
    try:
        return safetensors.torch.load(_read(file))
    except safetensors.SafetensorError as error:
        raise CheckpointError(file, "is truncated or damaged") from error


def load(folder: Path) -> nn.Module:
    """The trained network: float32, on the CPU, frozen and in evaluation mode."""
    config, weights = read_config(folder), read_tensors(folder / WEIGHTS)
    try:
        network = config.build()
        network.load_state_dict(weights)
    except (RuntimeError, KeyError, TypeError) as error:
        raise CheckpointError(folder / WEIGHTS, f"does not match its {CONFIG}") from error
    return network.eval().requires_grad_(False)


def cached(read: Callable[[Path], Loaded]) -> Callable[[Path], Loaded]:
    """Read a checkpoint on first use, and again only once training has replaced it."""
    by_version = lru_cache(maxsize=32)(lambda folder, _version: read(folder))
    return lambda folder: by_version(folder, _read(folder / CONFIG))


def channels_last(network: nn.Module, device: torch.device) -> nn.Module:
    """Move to the device, in the memory layout that convolutions run fastest on."""
    return network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
