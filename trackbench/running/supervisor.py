"""The outside of a worker process: starting it, watching each frame, and ending it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from trackbench.errors import TrackbenchError, UsageError
from trackbench.geometry import Floats, Size
from trackbench.io import limits
from trackbench.protocols.loop import Row
from trackbench.results.run import Provenance
from trackbench.running.job import Job, TrackerSetup
from trackbench.running.machine import memory_bytes
from trackbench.running.worker import ROW

_POLL_SECONDS = 0.1
# By default glibc gives each frame's buffers back to the kernel, and faults them in for the next.
_KEEP_FREED_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
}
_EXIT_SECONDS = 2
_LOADING_SECONDS = 60
"""Added to the time-out while a tracker is imported and built."""
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "OPENCV_FFMPEG_THREADS",
)
# A plain subprocess does not run the caller's script again, as multiprocessing's would.
_BOOTSTRAP = (
    "import json, sys; sys.path[:] = json.loads(sys.argv.pop()); "
    "arguments = [int(sys.argv.pop(1)) for _ in range(4)]; "
    "from trackbench.running.worker import main; main(*arguments)"
)


@dataclass(frozen=True)
class Guards:
    timeout: float = 300.0
    """Seconds for one frame."""
    memory_gb: float | None = None
    """For one worker. The default is 80% of the machine's."""


@dataclass(frozen=True)
class Description:
    provenance: Provenance
    trained_on: frozenset[str]
    gpus: int


@dataclass(frozen=True)
class Outcome:
    rows: Floats
    """One `Row` for each frame that was finished."""
    error: str | None = None
    provenance: Provenance | None = None
    frame_size: Size | None = None
    no_data: str | None = None
    """Why the job could not be tried, which is no fault of the tracker's."""


class CancelledError(Exception):
    """Raised by a progress callback to stop the job."""


class Worker:
    """Runs one tracker's jobs in a process of its own, and replaces the process after a fault."""

    def __init__(self, guards: Guards, *, environment: Mapping[str, str] | None = None) -> None:
        if os.name != "posix":
            raise TrackbenchError("Running trackers needs Linux or macOS. On Windows, use WSL.")
        self._guards = guards
        self._environment = environment or {}
        self._memory_limit = (guards.memory_gb or 0) * 2**30 or 0.8 * memory_bytes()
        self._resources = ExitStack()
        self._setup: TrackerSetup | None = None

    def describe(self, setup: TrackerSetup) -> Description:
        """Build the tracker once, so that a wrong spec stops the command before any work."""
        received = self._request(setup, None, False, lambda frames: None)
        if "error" in received:
            kind, message = received["error"]
            if kind == UsageError.__name__:
                raise UsageError(message)
            raise TrackbenchError(message if kind else f"{setup.name} cannot start:\n{message}")
        return Description(*received["loaded"])

    def run(self, job: Job, *, decode_ahead: bool, on_progress: Callable[[int], None]) -> Outcome:
        received = self._request(job.tracker, job, decode_ahead, on_progress)
        return Outcome(
            received["rows"],
            error=received.get("error", (None, None))[1],
            provenance=received.get("loaded", (None,))[0],
            frame_size=received.get("frame_size"),
            no_data=received.get("no_data"),
        )

    def close(self) -> None:
        """Give an idle process a moment to flush the tracker's own files, then end it."""
        if self._setup is not None:
            self._pipe.close()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_SECONDS)
        self._discard()

    def _discard(self) -> None:
        self._setup = None
        self._resources.close()

    def _request(
        self,
        setup: TrackerSetup,
        job: Job | None,
        decode_ahead: bool,
        on_progress: Callable[[int], None],
    ) -> dict[str, Any]:
        received: dict[str, Any] = {}
        try:
            if setup != self._setup or self._process.poll() is not None:
                self._start(setup)
            self._journal.truncate(0)
            self._journal.seek(0)  # the process shares this position
            with suppress(ConnectionError):  # watching finds out how it died
                self._pipe.send((setup, job, decode_ahead))
            fault = self._watch(received, on_progress)
        except BaseException:
            self._discard()
            raise
        if fault:
            received["error"] = "", f"{fault}\n{self._last_stack()}".strip()
        written = os.pread(self._journal.fileno(), self._frames_done() * ROW.size, 0)
        received["rows"] = np.frombuffer(written).reshape(-1, len(Row._fields))
        if "error" in received:
            self.close()  # a fault may have left the process in any state
        return received

    def _start(self, setup: TrackerSetup) -> None:
        self.close()
        hold = self._resources.enter_context
        # Files without a name: nothing is left behind, however the processes end.
        self._journal = hold(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        self._stacks = hold(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        self._pipe, far_end = Pipe()
        hold(self._pipe)
        descriptors = far_end.fileno(), self._journal.fileno(), self._stacks.fileno()
        arguments = [*map(str, (*descriptors, os.getpid())), json.dumps(list(map(str, sys.path)))]
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOTSTRAP, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=2,  # what a tracker prints is no result
                pass_fds=descriptors,
                start_new_session=True,
                env={
                    **_KEEP_FREED_MEMORY,
                    **os.environ,
                    **dict.fromkeys(_THREAD_VARIABLES, str(setup.threads)),
                    "OPENCV_IO_MAX_IMAGE_PIXELS": str(limits.IMAGE_PIXELS),
                    "PYTHONHASHSEED": "0",
                    **self._environment,
                },
            )
        self._resources.callback(self._kill)
        self._setup = setup

    def _watch(self, received: dict[str, Any], on_progress: Callable[[int], None]) -> str | None:
        """Collect messages until the job is done, or return the fault that ended it."""
        progress, last_progress, last_check = (0, 0), time.monotonic(), time.monotonic()
        while "done" not in received:
            try:
                if self._pipe.poll(_POLL_SECONDS):
                    received.update([self._pipe.recv()])
                elif self._process.poll() is not None:  # its own children keep the pipe open
                    raise EOFError
            except (EOFError, ConnectionError):
                return _ending(self._process.wait())
            frames, now = self._frames_done(), time.monotonic()
            on_progress(frames)
            # A long gap means that the machine slept, or that this process was suspended.
            if (frames, len(received)) != progress or now - last_check > 30:
                progress, last_progress = (frames, len(received)), now
            last_check = now
            allowed = self._guards.timeout + _LOADING_SECONDS * ("loaded" not in received)
            if now - last_progress > allowed:
                return self._interrupt(f"No answer in {allowed:g} s (--timeout).")
            if "done" not in received and self._memory_used() > self._memory_limit:
                limit = f"{self._memory_limit / 2**30:.3g} GB"
                return self._interrupt(f"Out of memory: it took over {limit} (--memory-limit).")
        return None

    def _frames_done(self) -> int:
        return os.fstat(self._journal.fileno()).st_size // ROW.size

    def _memory_used(self) -> int:
        with suppress(psutil.Error):
            return int(psutil.Process(self._process.pid).memory_info().rss)
        return 0

    def _interrupt(self, reason: str) -> str:
        self._process.send_signal(signal.SIGUSR1)  # it writes down where it is
        time.sleep(2 * _POLL_SECONDS)
        self._kill()
        return reason

    def _last_stack(self) -> str:
        """The main thread's stack, which comes last, without trackbench's own frames."""
        dump = os.pread(self._stacks.fileno(), 1 << 20, 0).decode(errors="replace")
        stack = dump.partition("\nExtension modules")[0].strip().rpartition("\n\n")[2]
        ours = (f'"{Path(__file__).parents[1]}/', '"<string>"')
        calls = [line for line in stack.splitlines()[1:] if not any(own in line for own in ours)]
        return "\n".join(["Traceback (most recent call last):", *calls[::-1]]) if calls else ""

    def _kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)  # with any program that it started
        self._process.wait()


def _ending(status: int) -> str:
    if status >= 0:
        return f"The tracker's process exited with status {status}."
    hint = " The system does this when memory runs out." if -status == signal.SIGKILL else ""
    name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
    return f"The tracker's process was killed by {name} ({signal.strsignal(-status)}).{hint}"
