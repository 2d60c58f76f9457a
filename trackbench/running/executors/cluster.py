"""Running jobs on a Dask cluster.

Each Dask thread watches a worker process, as a local thread does, so a tracker's crash never
takes a Dask worker with it. Dask itself reruns the jobs of a worker that is lost.
"""

import logging
import threading
import time
import uuid
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from trackbench.errors import TrackbenchError
from trackbench.messages import note
from trackbench.running.executors.local import OnProgress, Outcomes
from trackbench.running.workers.job import Description, Job, Outcome, TrackerSetup
from trackbench.running.workers.supervisor import Worker

_NEEDS_EXTRA = '--cluster needs an extra (run pip install ".[cluster]" in the trackbench folder)'
with TrackbenchError.instead_of(ImportError, _NEEDS_EXTRA):
    import distributed

_dask: Any = distributed
_CONNECT_SECONDS = 15

# On a Dask worker: each thread's idle process.
_idle: dict[int, Worker] = {}


class ClusterExecutor:
    def __init__(self, address: str) -> None:
        # It logs a traceback for each lost connection, which is reported below in words.
        for name in ("distributed.client", "distributed.utils"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        with TrackbenchError.instead_of((OSError, ValueError), f"No Dask scheduler at {address}"):
            self._client = _dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        self._address = address
        self._command = f"trackbench-{uuid.uuid4().hex}"
        self._uses_gpu = False
        if not self._client.nthreads():
            note(f"Waiting for a worker to join {address}.")

    def describe(self, setup: TrackerSetup) -> Description:
        future = self._client.submit(_describe, setup, pure=False)
        try:
            description: Description = future.result()
        except (CancelledError, _dask.KilledWorker) as error:
            raise TrackbenchError(
                f"The cluster at {self._address} could not start {setup.name}. Its workers need "
                f"the same trackbench as the client. {error}"
            ) from error
        self._uses_gpu |= description.gpus > 0
        return description

    def run_alone(self, job: Job, afresh: bool = False) -> Outcome:
        if afresh:
            self._client.run(_close_idle, on_error="ignore")
        ((_, outcome),) = self.run([job], lambda job, frames: None)
        return outcome

    def run(self, jobs: list[Job], on_progress: OnProgress) -> Outcomes:
        arguments = self._command, self._uses_gpu
        job_of = {
            self._client.submit(_run, *arguments, job, priority=-rank, pure=False): job
            for rank, job in enumerate(jobs)
        }
        for future in _dask.as_completed(list(job_of), loop=self._client.loop):
            job = job_of.pop(future)
            try:
                outcome = future.result()
            except _dask.KilledWorker as error:
                outcome = Outcome({"no_data": str(error)})
            except (CancelledError, OSError) as error:
                raise TrackbenchError(
                    f"The cluster at {self._address} was lost. Finished runs are stored; "
                    "the same command does the rest."
                ) from error
            future.release()
            yield job, outcome

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                _dask.Event(self._command, client=self._client).set()
                self._client.run(_close_idle, on_error="ignore")
        self._client.close()


def _close_idle() -> None:
    with suppress(KeyError):
        while True:
            _idle.popitem()[1].close()


def _describe(setup: TrackerSetup) -> Description:
    worker = _idle.pop(threading.get_ident(), None) or Worker()
    description = worker.describe(setup)
    _idle[threading.get_ident()] = worker
    return description


def _run(command: str, decode_ahead: bool, job: Job) -> Outcome | None:
    stopped = _dask.Event(command, client=_dask.get_client())
    last_asked = time.monotonic()

    def stop_if_asked(frames: int) -> None:
        nonlocal last_asked
        if time.monotonic() - last_asked > 1:
            last_asked = time.monotonic()
            if stopped.is_set():
                raise CancelledError

    worker = _idle.pop(threading.get_ident(), None) or Worker()
    with suppress(CancelledError):
        outcome = worker.run(job, decode_ahead, stop_if_asked)
        if not stopped.is_set():
            _idle[threading.get_ident()] = worker
            return outcome
    worker.close()
    return None
