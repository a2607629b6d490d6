"""Scoring digits with the classifier, against the real-data statistics shipped beside it."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from flowdemo.core.checks import SettingError
from flowdemo.core.randomness import seeded
from flowdemo.digits.data import Digits
from flowdemo.digits.metrics import coverage, frechet_distance
from flowdemo.digits.models import tuned
from flowdemo.digits.requests import takes_classes
from flowdemo.digits.sampling import DigitSamples
from flowdemo.models import checkpoints, library
from flowdemo.models.classifier import Classifier

STATISTICS = "statistics.safetensors"
REFERENCE_IMAGES = 20_000
PER_DIGIT = 500


@dataclass(frozen=True)
class Scores:
    accuracy: float
    fid: float
    precision: float
    recall: float


@checkpoints.cached
def _load(folder: Path) -> Classifier:
    network = tuned(checkpoints.load(folder), torch.device("cpu"), torch.float32)
    assert isinstance(network, Classifier)
    return network


def _shipped() -> Path:
    return library.find("classifier", "classifier")


def _features(folder: Path, images: Tensor) -> Tensor:
    network = _load(folder)
    with torch.no_grad():
        return torch.cat([network.features(chunk) for chunk in images[:, None].split(256)])


def _read(features: Tensor) -> Tensor:
    return _load(_shipped()).head(features).argmax(dim=1)


def read_digits(images: Tensor) -> Tensor:
    """The digit that the classifier sees in each image (n, 28, 28)."""
    return _read(_features(_shipped(), images))


def read_as_asked(samples: DigitSamples) -> Tensor | None:
    """Whether each sample shows its label, if there are labels and a classifier to tell."""
    if not takes_classes(samples.request.config):
        return None
    try:
        return read_digits(samples.images) == samples.labels
    except SettingError as error:  # a broken classifier is no reason to withhold the digits
        warnings.warn(str(error), stacklevel=2)
        return None


def save_statistics(folder: Path, training_set: Digits) -> None:
    """The features of a random reference set, and of real digits from outside it."""
    order = torch.randperm(len(training_set.labels), generator=seeded(0))
    reference = _features(folder, training_set.images[order[:REFERENCE_IMAGES]])
    outside = training_set[order[REFERENCE_IMAGES:]].of_each_digit(PER_DIGIT)
    statistics = {
        "mean": reference.double().mean(dim=0),
        "covariance": reference.double().T.cov(),
        "reference": reference[: 10 * PER_DIGIT].half(),  # precision and recall want equal sizes
        "floor": _features(folder, outside.images).half(),
        "floor_labels": outside.labels.byte(),
    }
    checkpoints.replace_files(folder, {STATISTICS: checkpoints.pack(statistics)})


def _scores(features: Tensor, labels: Tensor) -> Scores:
    statistics = checkpoints.read_tensors(_shipped() / STATISTICS)
    reference = statistics["reference"].float()
    return Scores(
        (_read(features) == labels).float().mean().item(),
        frechet_distance(features, statistics["mean"], statistics["covariance"]),
        coverage(features, reference),
        coverage(reference, features),
    )


def score(digits: Digits) -> Scores:
    return _scores(_features(_shipped(), digits.images), digits.labels)


def floor() -> Scores:
    """What real digits score: the best that any sampler can hope for."""
    statistics = checkpoints.read_tensors(_shipped() / STATISTICS)
    return _scores(statistics["floor"].float(), statistics["floor_labels"])
