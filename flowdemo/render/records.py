"""A training record as pictures."""

from torch import Tensor

from flowdemo.digits.records import Record
from flowdemo.render.sheets import tile


def epoch_sheets(record: Record) -> Tensor:
    """(epochs, height, width), with one column for each digit."""
    samples = record.samples
    if record.config.task == "digits":  # stored digit by digit
        samples = samples.unflatten(1, (10, -1)).transpose(1, 2).flatten(1, 2)
    return tile(samples, columns=10)
