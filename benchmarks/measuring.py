"""Running a command as a process of its own, and measuring it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

TRACKBENCH = (sys.executable, "-m", "trackbench")
IDLE = f"{Path(__file__).with_name('idle.py')}:Idle"
# A process's peak memory starts at its parent's, so the command gets a small parent.
_LAUNCHER = """
import os, sys, time
started, quiet = time.perf_counter(), [(os.POSIX_SPAWN_DUP2, 2, 1)]
process = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(process, 0)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float
    """Of the largest of its processes."""


def measure(*command: object, one_core: bool = False) -> Measured:
    """From start to exit, the interpreter's start included. `{scratch}` is a new empty folder."""
    core = {min(os.sched_getaffinity(0))}
    with tempfile.TemporaryDirectory() as scratch:
        words = [str(word).replace("{scratch}", scratch) for word in command]
        launcher = subprocess.run(
            [sys.executable, "-c", _LAUNCHER, *words],
            capture_output=True,
            text=True,
            preexec_fn=(lambda: os.sched_setaffinity(0, core)) if one_core else None,
        )
    if launcher.returncode:
        sys.exit(launcher.stderr)
    return Measured(*map(float, launcher.stdout.split()))


def measure_run(
    tracker: str, dataset: object, *options: object, one_core: bool = False
) -> Measured:
    command = ("run", "--tracker", tracker, "--dataset", dataset, "--results", "{scratch}")
    return measure(*TRACKBENCH, *command, *options, one_core=one_core)
