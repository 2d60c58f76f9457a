"""Running a job in a copy of this process, so that nothing of it is left for the next."""

import gc
import mmap
import os
import sys
from collections.abc import Callable
from pathlib import Path

from trackbench.running.workers.subreaper import exit_with


class Forker:
    """Make it before the tracker is imported."""

    def __init__(self) -> None:
        self._held = _threads_and_files()

    @property
    def is_safe(self) -> bool:
        """A copy would lack any new thread, and share any open file, program or GPU."""
        # macOS's own libraries do not survive a fork.
        return sys.platform == "linux" and _threads_and_files() <= self._held

    def run(self, job: Callable[[], None]) -> None:
        """`job` must not raise. If its process dies, so does this one, in the same way."""
        gc.freeze()  # or the copy's collector would touch, and so copy, every page
        with mmap.mmap(-1, 1) as has_finished:
            if (child := os.fork()) == 0:
                try:
                    job()
                    gc.collect()  # the tracker's own files are flushed as it goes
                    sys.stdout.flush()
                    has_finished[0] = 1
                finally:
                    os._exit(0)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            if not has_finished[0]:
                exit_with(status)


def _threads_and_files() -> set[Path]:
    return {*Path("/proc/self/task").glob("*"), *Path("/proc/self/fd").glob("*")}
