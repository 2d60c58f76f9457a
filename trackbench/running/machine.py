"""What this process may use of the machine, inside a container or a batch job too."""

import math
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_CGROUPS, _MEMBERSHIPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_BYTES_PER_WORKER = 2**30
_WORKERS_PER_GPU = 2


class FamilyMemory:
    """The memory of all a process's descendants. It looks no more often than is cheap."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._family: list[psutil.Process] = []
        self._next_search = self._next_sum = 0.0

    def exceeds(self, limit: float) -> bool:
        if (now := time.monotonic()) < self._next_sum:
            return False
        if now >= self._next_search:
            began = time.thread_time()
            with suppress(psutil.Error):
                self._family = psutil.Process(self._pid).children(recursive=True)
            self._next_search = now + 200 * (time.thread_time() - began)
        self._next_sum = now + 0.05
        # Forked processes share pages, which only the slower measure counts once.
        return self._sum("rss") > limit and (not psutil.LINUX or self._sum("pss") > limit)

    def _sum(self, measure: str) -> int:
        total = 0
        for process in self._family:
            with suppress(psutil.Error):
                memory = process.memory_full_info() if measure == "pss" else process.memory_info()
                total += getattr(memory, measure)
        return total


def forget_peak_memory() -> None:
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")


def peak_memory() -> int:
    """The sum of the most bytes that this process, and each that it has running, has held."""
    if not psutil.LINUX:  # macOS keeps no peak for a running child, and never forgets ours
        import resource  # Windows has none

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    total = 0
    for pid in (os.getpid(), *running_children()):
        with suppress(OSError):
            status = Path(f"/proc/{pid}/status").read_bytes()
            total += 1024 * sum(map(int, re.findall(rb"VmHWM:\s*(\d+)", status)))
    return total


def running_children() -> list[int]:
    """The process ids of all descendants."""
    with suppress(OSError, AttributeError):
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)  # spares a search if childless
        return [child.pid for child in psutil.Process().children(recursive=True)]
    return []


def _cgroup_values(controller: str, *names: str) -> Iterator[list[int]]:
    """These files' numbers in our control group and each above it: Slurm limits a job there."""
    memberships = _MEMBERSHIPS.read_text().splitlines() if _MEMBERSHIPS.is_file() else []
    for line in memberships:
        _, controllers, group = line.split(":", 2)
        if controller not in controllers.split(","):
            continue
        inside = Path(group.lstrip("/"))
        for folder in (_CGROUPS / controller / each for each in (inside, *inside.parents)):
            try:
                words = [word for name in names for word in (folder / name).read_text().split()]
                yield [int(word) for word in words]
            except (OSError, ValueError):  # no such file, or "max"
                continue


def core_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [
        *_cgroup_values("", "cpu.max"),
        *_cgroup_values("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    return min([cores or 1, *(math.ceil(share / period) for share, period in quotas if share > 0)])


def memory_bytes() -> int:
    limits = [*_cgroup_values("", "memory.max"), *_cgroup_values("memory", "memory.limit_in_bytes")]
    return int(min([psutil.virtual_memory().total, *(limit for (limit,) in limits)]))


def cache_folder() -> Path:
    """This user's, for what is worth keeping between commands and is no result."""
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "trackbench"


def default_workers(threads: int, gpus: int) -> int:
    most = min(core_count() // threads, memory_bytes() // _BYTES_PER_WORKER)
    return max(min(most, _WORKERS_PER_GPU * gpus) if gpus else most, 1)


def gpu_for(slot: int, gpus: int) -> dict[str, str]:
    """The environment that gives worker number `slot` one of the GPUs, in turn."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",")[:gpus] if visible else [str(index) for index in range(gpus)]
    return {"CUDA_VISIBLE_DEVICES": names[slot % len(names)]} if gpus > 1 else {}
