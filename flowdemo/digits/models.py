"""A trained digit flow, made ready to sample quickly."""

import copy
import math
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from flowdemo.core.fields import ConditionalField
from flowdemo.core.hardware import best_device, has_fast_bfloat16, reuse_large_blocks
from flowdemo.models import checkpoints
from flowdemo.models.checkpoints import Config

_CHUNK = 160  # images a pass: more than this falls out of a CPU's cache


def tuned(network: nn.Module, device: torch.device, dtype: torch.dtype) -> nn.Module:
    """A copy for inference: BatchNorm folded into the convolutions, and channels last."""
    network = copy.deepcopy(network).eval()
    for block in [each for each in network.modules() if isinstance(each, nn.Sequential)]:
        for index, (layer, norm) in enumerate(pairwise(list(block))):
            if isinstance(norm, nn.BatchNorm2d):
                assert isinstance(layer, nn.Conv2d | nn.ConvTranspose2d)
                block[index] = fuse_conv_bn_eval(layer, norm, transpose=layer.transposed)
                block[index + 1] = nn.Identity()
    return checkpoints.channels_last(network, device).to(dtype)


@dataclass(frozen=True)
class DigitModel:
    config: Config
    device: torch.device
    precise: nn.Module  # float32
    quick: nn.Module  # bfloat16 where that is faster

    @classmethod
    def of(cls, config: Config, network: nn.Module, device: torch.device) -> "DigitModel":
        reuse_large_blocks()
        precise = tuned(network, device, torch.float32)
        quick = tuned(network, device, torch.bfloat16) if has_fast_bfloat16(device) else precise
        return cls(config, device, precise, quick)

    def field(self, precise: bool) -> ConditionalField:
        network = self.precise if precise else self.quick

        def velocity(x: Tensor, t: Tensor, classes: Tensor) -> Tensor:
            count = math.ceil(len(x) / _CHUNK)
            chunks = zip(x.chunk(count), t.chunk(count), classes.chunk(count), strict=True)
            return torch.cat([network(*chunk) for chunk in chunks])

        return velocity


@checkpoints.cached
def load_model(folder: Path) -> DigitModel:
    return DigitModel.of(checkpoints.read_config(folder), checkpoints.load(folder), best_device())
