"""What this process may use of the machine, inside a container or a batch job too."""

import math
import os
from pathlib import Path

import psutil

_BYTES_PER_WORKER = 2**30
_WORKERS_PER_GPU = 2


def _cgroup_values(name: str) -> list[int]:
    try:
        return [int(word) for word in Path("/sys/fs/cgroup", name).read_text().split()]
    except (OSError, ValueError):  # no such file, or "max"
        return []


def core_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quota = _cgroup_values("cpu.max")
    return min(cores or 1, math.ceil(quota[0] / quota[1])) if quota else cores or 1


def memory_bytes() -> int:
    return int(min([psutil.virtual_memory().total, *_cgroup_values("memory.max")]))


def default_workers(threads: int, gpus: int) -> int:
    most = min(core_count() // threads, memory_bytes() // _BYTES_PER_WORKER)
    return max(min(most, _WORKERS_PER_GPU * gpus) if gpus else most, 1)


def gpu_for(slot: int, gpus: int) -> dict[str, str]:
    """The environment that gives worker number `slot` one of the GPUs, in turn."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",")[:gpus] if visible else [str(index) for index in range(gpus)]
    return {"CUDA_VISIBLE_DEVICES": names[slot % len(names)]} if gpus > 1 else {}
