"""What this machine can give a model."""

import math
import os
from pathlib import Path

import platformdirs
import psutil

from roundtable.errors import InputError

_CGROUP = Path("/sys/fs/cgroup")


def cache_folder() -> Path:
    return platformdirs.user_cache_path("roundtable")


def usable_cores() -> int:
    """Physical cores within the process's affinity and quota: more threads than that only slow it down."""
    limits = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    match _container_limit("cpu.max"):
        case [quota, period]:
            limits.append(math.ceil(quota / period))
    return min(limits)


def memory_bytes() -> int:
    return min([int(psutil.virtual_memory().total), *_container_limit("memory.max")])


def thread_count() -> int:
    text = os.environ.get("ROUNDTABLE_THREADS", "").strip()
    if not text:
        return usable_cores()
    if not text.isdecimal() or not 1 <= int(text) <= 512:
        raise InputError(
            f"ROUNDTABLE_THREADS is {text!r}.", "Set it to a whole number from 1 to 512, or unset it."
        )
    return int(text)


def _container_limit(name: str) -> list[int]:
    try:
        return [int(word) for word in (_CGROUP / name).read_text(encoding="ascii").split()]
    except (OSError, ValueError):  # no container, or "max"
        return []
