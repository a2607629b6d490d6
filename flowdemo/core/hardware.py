"""The device, number format, threads and allocator that suit this machine."""

import ctypes
import os
import platform
from functools import cache

import torch

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8  # from malloc.h


def best_device() -> torch.device:
    if chosen := os.environ.get("FLOWDEMO_DEVICE"):
        return torch.device(chosen)
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def use_allotted_cores() -> None:
    """A Space sees all of its host's cores, but may use only as many as CPU_CORES says."""
    if cores := os.environ.get("CPU_CORES"):
        torch.set_num_threads(max(1, int(float(cores))))


@cache
def has_fast_bfloat16(device: torch.device) -> bool:
    """Only native instructions count: emulated bfloat16 is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def mixed_precision(device: torch.device, wanted: bool) -> torch.autocast:
    enabled = wanted and has_fast_bfloat16(device)
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)


def reuse_large_blocks() -> None:
    """glibc returns large blocks to the kernel, to fault them in again on the next pass, until it
    has seen a larger one freed. Showing it one makes sampling a quarter faster."""
    torch.empty(30 * 2**20, dtype=torch.uint8)


def _glibc(function: str, *arguments: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        getattr(ctypes.CDLL(None), function)(*arguments)


def keep_freed_memory() -> None:
    """The same for blocks of any size. The process never shrinks again, so this is for training."""
    _glibc("mallopt", _M_TRIM_THRESHOLD, 2**31 - 1)
    _glibc("mallopt", _M_MMAP_MAX, 0)


def share_one_heap() -> None:
    """Otherwise each of a server's threads keeps a heap as large as the most that it ever held."""
    _glibc("mallopt", _M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    _glibc("malloc_trim", 0)
