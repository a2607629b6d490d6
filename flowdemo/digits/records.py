"""What a checkpoint remembers of its training."""

from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from flowdemo.core import checks
from flowdemo.models import checkpoints, library
from flowdemo.models.checkpoints import Config

STAGES = {
    "denoiser": "1. denoiser",
    "classic-time": "2. classic-time",
    "classic": "3. classic",
    "fast": "4. fast",
}


@dataclass(frozen=True)
class Record:
    config: Config
    losses: Tensor  # (steps,)
    epochs: list[int]  # those after which samples were kept
    samples: Tensor  # (epochs, n, 28, 28) bytes, from the same noise each time
    parameters: int


def recorded_models() -> list[str]:
    """The four stages in order, and then any others."""
    names = library.names("denoiser") + library.names("digits")
    return [name for name in STAGES if name in names] + [n for n in names if n not in STAGES]


def find_recorded(model: object) -> Path:
    name = checks.choice("model", model, [*dict.fromkeys([*recorded_models(), *STAGES])])
    return library.find(name, "denoiser" if name in library.names("denoiser") else "digits")


@checkpoints.cached
def read_record(folder: Path) -> Record:
    record = checkpoints.read_tensors(folder / checkpoints.RECORD)
    if "samples" not in record:
        raise checks.SettingError(f"{folder.name} has not finished its first epoch yet.")
    parameters = sum(weight.numel() for weight in checkpoints.load(folder).parameters())
    config, epochs = checkpoints.read_config(folder), record["epochs"].tolist()
    return Record(config, record["losses"].float(), epochs, record["samples"], parameters)
