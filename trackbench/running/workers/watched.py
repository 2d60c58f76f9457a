"""A tracker as a worker calls it: noting what it reads, and how long it waits for a core."""

import os
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from trackbench.errors import DataError, TrackbenchError
from trackbench.running.machine import running_children
from trackbench.running.staleness.reads import Reads
from trackbench.tracker import Box, Frame, Tracker, prompts_taken


class WatchedTracker(Tracker):
    def __init__(self, tracker: Tracker, reads: Reads) -> None:
        self._tracker = tracker
        self._reads = reads
        self.inner_prompts = prompts_taken(tracker)
        self._watching_seconds = 0.0
        self.waited = 0.0
        """The seconds that the tracker has spent ready to run, without a core."""
        # Linux counts these for each thread: ours, and those of the programs that it has started.
        self._waits: dict[int, float] = {}
        with suppress(OSError):
            for process in ("thread-self", *running_children()):
                file = os.open(f"/proc/{process}/schedstat", os.O_RDONLY)
                weakref.finalize(self, os.close, file)
                self._waits[file] = 0.0

    @property
    def device(self) -> str:  # type: ignore[override]
        return str(self._tracker.device)

    @property
    def untimed_seconds(self) -> float:
        return self._watching_seconds + getattr(self._tracker, "untimed_seconds", 0.0)

    def init(self, frame: Frame, box: Box, **prompts: Any) -> None:
        self._call(lambda: self._tracker.init(frame, box, **prompts))

    def update(self, frame: Frame) -> Any:
        return self._call(lambda: self._tracker.update(frame))

    def _call(self, method: Callable[[], Any]) -> Any:
        entered = time.perf_counter()
        waited_before = self._waited_so_far()
        try:
            with self._reads.watching():
                began = time.perf_counter()
                answer = method()
                ended = time.perf_counter()
        except DataError as error:  # the data passed our checks, so no tracker may plead this
            raise TrackbenchError(str(error)) from error
        self.waited += min(self._waited_so_far() - waited_before, ended - began)
        self._watching_seconds += time.perf_counter() - entered - (ended - began)
        return answer

    def _waited_so_far(self) -> float:
        for file in self._waits:
            with suppress(OSError):  # the program has ended
                self._waits[file] = int(os.pread(file, 100, 0).split()[1]) / 1e9
        return sum(self._waits.values())
