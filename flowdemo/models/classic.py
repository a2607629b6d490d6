"""The UNet of Berkeley's CS180 project 5B, with optional time and class inputs."""

import torch
from torch import Tensor, nn


def _normalised(layer: nn.Conv2d | nn.ConvTranspose2d) -> nn.Sequential:
    return nn.Sequential(layer, nn.BatchNorm2d(layer.out_channels), nn.GELU())


def _conv_block(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        _normalised(nn.Conv2d(inputs, outputs, 3, padding=1)),
        _normalised(nn.Conv2d(outputs, outputs, 3, padding=1)),
    )


def _down_block(inputs: int, outputs: int) -> nn.Sequential:
    halve = nn.Conv2d(inputs, outputs, 3, stride=2, padding=1)
    return nn.Sequential(_normalised(halve), *_conv_block(outputs, outputs))


def _up_block(inputs: int, outputs: int) -> nn.Sequential:
    double = nn.ConvTranspose2d(inputs, outputs, 4, stride=2, padding=1)
    return nn.Sequential(_normalised(double), *_conv_block(outputs, outputs))


def _fc_block(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.GELU(), nn.Linear(outputs, outputs))


class Conditioning(nn.Module):
    """features × time with time alone; features × class + time with both; else nothing."""

    def __init__(self, channels: int, time: bool, classes: bool) -> None:
        super().__init__()
        self.time = _fc_block(1, channels) if time else None
        self.classes = _fc_block(10, channels) if classes else None

    def forward(self, features: Tensor, t: Tensor, classes: Tensor) -> Tensor:
        if self.time is None:
            return features
        time = self.time(t[:, None].to(features.dtype))[:, :, None, None]
        if self.classes is None:
            return features * time
        return features * self.classes(classes.to(features.dtype))[:, :, None, None] + time


class ClassicUNet(nn.Module):
    def __init__(self, width: int = 64, time: bool = True, classes: bool = True) -> None:
        super().__init__()
        self.stem = _conv_block(1, width)
        self.down_14 = _down_block(width, width)
        self.down_7 = _down_block(width, 2 * width)
        self.flatten = nn.Sequential(nn.AvgPool2d(7), nn.GELU())
        self.unflatten = _normalised(nn.ConvTranspose2d(2 * width, 2 * width, 7, stride=7))
        self.condition_7 = Conditioning(2 * width, time, classes)
        self.up_14 = _up_block(4 * width, width)
        self.condition_14 = Conditioning(width, time, classes)
        self.up_28 = _up_block(2 * width, width)
        self.merge = _conv_block(2 * width, width)
        self.head = nn.Conv2d(width, 1, 3, padding=1)

    def forward(self, x: Tensor, t: Tensor | None = None, classes: Tensor | None = None) -> Tensor:
        skip_28 = self.stem(x.to(self.head.weight.dtype))
        skip_14 = self.down_14(skip_28)
        skip_7 = self.down_7(skip_14)
        h = self.condition_7(self.unflatten(self.flatten(skip_7)), t, classes)
        h = self.condition_14(self.up_14(torch.cat([h, skip_7], dim=1)), t, classes)
        h = self.up_28(torch.cat([h, skip_14], dim=1))
        return self.head(self.merge(torch.cat([h, skip_28], dim=1))).float()
