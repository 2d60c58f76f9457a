"""Running a command as a process of its own, and measuring it."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

TRACKBENCH = (sys.executable, "-m", "trackbench")
IDLE = f"{Path(__file__).with_name('idle.py')}:Idle"


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float
    """Of the largest of its processes."""


def measure(*command: object, one_core: bool = False) -> Measured:
    """From start to exit, the interpreter's start included. `{scratch}` is a new empty folder."""
    core = {min(os.sched_getaffinity(0))}
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(
            [str(word).replace("{scratch}", scratch) for word in command],
            stdout=log,
            stderr=log,
            preexec_fn=(lambda: os.sched_setaffinity(0, core)) if one_core else None,
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if process.returncode:
            log.seek(0)
            sys.exit(log.read().decode())
    return Measured(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure_run(
    tracker: str, dataset: object, *options: object, one_core: bool = False
) -> Measured:
    command = ("run", "--tracker", tracker, "--dataset", dataset, "--results", "{scratch}")
    return measure(*TRACKBENCH, *command, *options, one_core=one_core)
