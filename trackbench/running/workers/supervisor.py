"""The outside of a worker process: starting it, watching each frame, and ending it."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from multiprocessing import Pipe
from typing import Any

from trackbench import limits
from trackbench.errors import TrackbenchError
from trackbench.loading.portable.channel import Channel, memory_file
from trackbench.loading.portable.tracebacks import ending, trackers_stack
from trackbench.protocols.loop import Row
from trackbench.running.machine import FamilyMemory, memory_bytes
from trackbench.running.workers.job import ROW, Description, Job, Outcome, TrackerSetup
from trackbench.tracker import Box, Frame

OnFrames = Callable[[int], None]
"""Gets the number of frames done, and may raise to stop the job."""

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
    "OPENCV_FOR_THREADS_NUM",
)
# A plain subprocess does not run the caller's script again, as multiprocessing's would.
_BOOTSTRAP = (
    "import json, sys; sys.path[:] = json.loads(sys.argv.pop()); "
    "arguments = [int(sys.argv.pop(1)) for _ in range(6)]; "
    "from trackbench.running.workers.subreaper import main; main(*arguments)"
)


class Worker:
    """Runs one tracker's jobs in a process of its own, and replaces the process after a fault."""

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        if os.name != "posix":
            raise TrackbenchError("Running trackers needs Linux or macOS. On Windows, use WSL.")
        self._environment = environment or {}
        self._resources = ExitStack()
        self._serves: tuple[TrackerSetup, int] | None = None
        """The tracker and the seed that the process imported it under."""

    def describe(self, setup: TrackerSetup) -> Description:
        """Build the tracker once, so that a wrong spec stops the command before any work."""
        self._prepare(setup, setup.first_seed)
        return Description.of(setup, self._request("describe", setup))

    def run(
        self, job: Job, decode_ahead: bool = False, on_progress: OnFrames = lambda done: None
    ) -> Outcome:
        self._prepare(job.tracker, job.seed)
        return Outcome(self._request("track", job, decode_ahead, on_progress=on_progress))

    def host(self, setup: TrackerSetup, box: Box) -> Description:
        """Build the tracker, and keep it to `follow` the target that starts in this box."""
        self._prepare(setup, setup.first_seed)
        return Description.of(setup, self._request("host", setup, box))

    def follow(self, frame: Frame) -> Row:
        """A crash, a hang or an exit of the tracker raises `TrackbenchError`."""
        received = self._request("follow", frame)
        if "error" in received:
            raise received["error"]
        row: Row = received["row"]
        return row

    def close(self, patience: float = _EXIT_SECONDS) -> None:
        """Give an idle process a moment to flush the tracker's own files, then end it."""
        served, self._serves = self._serves, None
        with self._resources:
            if served:
                self._pipe.close()
                self._kill(patience)

    def _prepare(self, setup: TrackerSetup, seed: int) -> None:
        if (setup, seed) != self._serves or self._process.poll() is not None:
            self.close()
            self._start(setup)
            self._serves = setup, seed
        self._tracking_process = self._process.pid  # until the tracker gets one of its own

    def _request(self, *request: Any, on_progress: OnFrames = lambda done: None) -> dict[str, Any]:
        # A tracker that is followed has been described before, and needs no time to load.
        received: dict[str, Any] = {"description": None} if request[0] == "follow" else {}
        try:
            for journal in (self._journal, self._masks):
                journal.truncate(0)
                journal.seek(0)  # the process shares this position
            with suppress(ConnectionError):  # watching finds out how it died
                self._pipe.send(request)
            fault = self._watch(received, on_progress)
        except BaseException:
            self.close(patience=0)
            raise
        if fault:
            dump = os.pread(self._stacks.fileno(), 1 << 20, 0).decode(errors="replace")
            received["error"] = TrackbenchError(f"{fault}\n{trackers_stack(dump)}".strip())
        received["rows"] = os.pread(self._journal.fileno(), self._frames_done() * ROW.size, 0)
        self._masks.seek(0)
        received["masks"] = self._masks.read()
        if "error" in received or ("spent" in received and request[0] != "host"):
            self.close()  # the process may be in any state
        return received

    def _start(self, setup: TrackerSetup) -> None:
        self._timeout = setup.timeout
        self._memory_limit = (setup.memory_gb or 0) * 2**30 or 0.8 * memory_bytes()
        hold = self._resources.enter_context
        # Files without a name: nothing is left behind, however the processes end.
        files = [hold(tempfile.TemporaryFile(buffering=0)) for _ in range(3)]  # noqa: SIM115
        self._stacks, self._masks, self._journal = files
        frames = hold(memory_file())
        (near_end, far_end), (kept_end, self._lifeline) = socket.socketpair(), Pipe(duplex=False)
        self._pipe = hold(closing(Channel(near_end.detach(), frames.fileno())))
        hold(self._lifeline)
        descriptors = [kept_end.fileno(), far_end.fileno(), *(f.fileno() for f in (frames, *files))]
        arguments = [*map(str, descriptors), json.dumps(list(map(str, sys.path)))]
        with far_end, kept_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOTSTRAP, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=2,  # what a tracker prints is no result
                pass_fds=descriptors,
                start_new_session=True,
                env={
                    **_KEEP_FREED_MEMORY,
                    **os.environ,
                    **dict.fromkeys(_THREAD_VARIABLES if setup.threads else (), str(setup.threads)),
                    "OPENCV_IO_MAX_IMAGE_PIXELS": str(limits.IMAGE_PIXELS),
                    "PYTHONHASHSEED": "0",
                    **self._environment,
                    # For code that takes a GPU whenever it sees one.
                    **({"CUDA_VISIBLE_DEVICES": ""} if setup.device == "cpu" else {}),
                },
            )
        self._resources.callback(self._kill)
        self._memory = FamilyMemory(self._process.pid)

    def _watch(self, received: dict[str, Any], on_progress: OnFrames) -> str | None:
        """Collect messages until the job is done, or return the fault that ended it."""
        progress, last_progress, last_check = (0, 0), time.monotonic(), time.monotonic()
        while "done" not in received:
            try:
                if self._pipe.poll(_POLL_SECONDS):
                    received.update(self._pipe.receive())
                elif self._process.poll() is not None:
                    raise EOFError
            except (EOFError, ConnectionError):
                return ending(self._kill(patience=_EXIT_SECONDS))
            self._tracking_process = received.get("process", self._tracking_process)
            frames, now = self._frames_done(), time.monotonic()
            on_progress(frames)
            # A long gap means that the machine slept, or that this process was suspended.
            if (frames, len(received)) != progress or now - last_check > 30:
                progress, last_progress = (frames, len(received)), now
            last_check = now
            allowed = self._timeout + (0 if "description" in received else _LOADING_SECONDS)
            if now - last_progress > allowed:
                return self._interrupt(f"No answer in {allowed:g} s (--timeout).")
            if "done" not in received and self._memory.exceeds(self._memory_limit):
                limit = f"{self._memory_limit / 2**30:.3g} GB"
                return self._interrupt(f"Out of memory: it took over {limit} (--memory-limit).")
        return None

    def _frames_done(self) -> int:
        return os.fstat(self._journal.fileno()).st_size // ROW.size

    def _interrupt(self, reason: str) -> str:
        with suppress(ProcessLookupError):
            os.kill(self._tracking_process, signal.SIGUSR1)  # it writes down where it is
        time.sleep(2 * _POLL_SECONDS)
        self._kill()
        return reason

    def _kill(self, patience: float = 0) -> int:
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(patience)
        with suppress(OSError):
            self._lifeline.send_bytes(b"")
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(5 * _EXIT_SECONDS)
        self._process.kill()
        return self._process.wait()
