"""A tracker in a worker process, driven frame by frame from this one."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from trackbench.running.job import TrackerSetup
from trackbench.running.sending import Entrant
from trackbench.running.supervisor import Guards, Worker
from trackbench.tracker import Box, Estimate, Frame, Tracker


class GuardedTracker(Tracker):
    """A crash, a hang or an exit of the real tracker raises `TrackbenchError`."""

    def __init__(self, worker: Worker, setup: TrackerSetup) -> None:
        super().__init__(seed=setup.first_seed)
        self._worker = worker
        description = worker.host(setup)
        self.device = description.provenance.device
        self.convention = description.convention

    def init(self, frame: Frame, box: Box) -> None:
        self._worker.call("init", frame, box)

    def update(self, frame: Frame) -> Estimate:
        estimate: Estimate = self._worker.call("update", frame)
        return estimate


@contextmanager
def guarded_tracker(
    tracker: str | Callable[..., Any],
    *,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    guards: Guards | None = None,
) -> Iterator[GuardedTracker]:
    entrant = Entrant.of(tracker)
    setup = TrackerSetup(entrant.spec, entrant, seed, device, threads, str(Path.cwd()))
    with closing(Worker(guards or Guards())) as worker:
        yield GuardedTracker(worker, setup)
