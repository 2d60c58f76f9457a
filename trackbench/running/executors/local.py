"""Running jobs on this machine: in worker processes, or in this one under a debugger."""

import queue
import threading
from bdb import BdbQuit
from collections.abc import Callable, Generator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import Any, Protocol

from trackbench.loading.portable.tracebacks import sendable
from trackbench.messages import note
from trackbench.protocols.loop import Row
from trackbench.running.machine import core_count, default_workers, gpu_for
from trackbench.running.workers.job import Description, Job, Outcome, TrackerSetup, journal_entries
from trackbench.running.workers.server import Server
from trackbench.running.workers.supervisor import Worker

OnProgress = Callable[[Job, int], None]
Outcomes = Generator[tuple[Job, Outcome], None, None]


class Executor(Protocol):
    def describe(self, setup: TrackerSetup) -> Description: ...

    def run_alone(self, job: Job, afresh: bool = False) -> Outcome:
        """Run one job with none beside it, in a new process if `afresh`."""

    def run(self, jobs: list[Job], on_progress: OnProgress) -> Outcomes:
        """Start the jobs in order, and yield each as it ends. Closing this stops the rest."""

    def close(self) -> None: ...


class LocalExecutor:
    """A thread for each worker process. The threads only wait; the processes compute."""

    def __init__(self, workers: int | None) -> None:
        self._workers = workers
        self._gpus = 0
        self._first = Worker()
        """It builds and replays trackers, and then goes on to run jobs."""

    def describe(self, setup: TrackerSetup) -> Description:
        description = self._first.describe(setup)
        is_one_gpu_named = ":" in setup.device and description.gpus
        self._gpus = max(self._gpus, 1 if is_one_gpu_named else description.gpus)
        return description

    def run_alone(self, job: Job, afresh: bool = False) -> Outcome:
        if afresh:
            self._first.close()
        return self._first.run(job)

    def run(self, jobs: list[Job], on_progress: OnProgress) -> Outcomes:
        threads = max(job.tracker.threads or 1 for job in jobs)
        workers = min(self._workers or default_workers(threads, self._gpus), len(jobs))
        # With every core busy, a decoding thread gains nothing, and its time would count as the
        # tracker's.
        decode_ahead = self._gpus > 0 or core_count() > workers * threads
        if self._gpus > 1:
            self._first.close()  # it sees every GPU
        waiting, stop = iter(jobs), threading.Event()
        finished: queue.SimpleQueue[tuple[Job, Outcome] | Exception] = queue.SimpleQueue()

        def report(job: Job, frames: int) -> None:
            if stop.is_set():
                raise CancelledError
            on_progress(job, frames)

        def serve(slot: int) -> None:
            environment = gpu_for(slot, self._gpus)
            try:
                with closing(Worker(environment) if slot or environment else self._first) as worker:
                    while not stop.is_set() and (job := next(waiting, None)):
                        finished.put((job, worker.run(job, decode_ahead, partial(report, job))))
            except Exception as error:
                finished.put(error)

        with ThreadPoolExecutor(workers) as pool:
            try:
                for slot in range(workers):
                    pool.submit(serve, slot)
                for _ in jobs:
                    result = finished.get()
                    if isinstance(result, Exception):
                        raise result
                    yield result
            finally:
                stop.set()

    def close(self) -> None:
        self._first.close()


class DebugExecutor:
    """One job at a time, with no guards, so that a debugger can stop it."""

    def __init__(self) -> None:
        self._received: dict[str, Any] = {}
        self._server = Server(self._received.update, self._write_row, forks=False)

    def describe(self, setup: TrackerSetup) -> Description:
        return Description.of(setup, self._request(self._server.describe, setup))

    def run_alone(self, job: Job, afresh: bool = False) -> Outcome:
        return Outcome(self._request(self._server.track, job, False))

    def run(self, jobs: list[Job], on_progress: OnProgress) -> Outcomes:
        for job in jobs:
            note(f"Debugging {job.tracker.name} on {job.key}.")
            yield job, self.run_alone(job)

    def close(self) -> None:
        """There is no process to end."""

    def _write_row(self, row: Row) -> None:
        for name, entry in zip(("masks", "rows"), journal_entries(row), strict=True):
            self._received.setdefault(name, bytearray()).extend(entry)

    def _request(self, request: Callable[..., None], *arguments: Any) -> dict[str, Any]:
        self._received.clear()
        try:
            request(*arguments)
        except (Exception, SystemExit) as error:
            if isinstance(error, BdbQuit) or isinstance(error.__cause__, BdbQuit):
                raise KeyboardInterrupt from None
            self._received["error"] = sendable(error)
        return self._received
