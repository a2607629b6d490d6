"""Randomness without global state, so that concurrent visitors cannot disturb each other."""

import threading
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch

Built = TypeVar("Built")

_global_generator_lock = threading.Lock()


def seeded(*keys: int) -> torch.Generator:
    """A CPU generator of its own for each sequence of keys, such as (seed, step)."""
    # SeedSequence pads with zeros, so without the length (1,) and (1, 0) would collide.
    (state,) = np.random.SeedSequence([len(keys), *keys]).generate_state(1)
    return torch.Generator().manual_seed(int(state))


def built_with_seed(build: Callable[[], Built], seed: int) -> Built:
    """Build a network reproducibly: torch's layers only initialise from the global generator."""
    with _global_generator_lock, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return build()
