"""The inside of a worker process: it loads one tracker and serves requests until its parent goes.

It answers with `(kind, value)` messages, the last of which is "done". Each frame's row goes to
the journal file at once, so that the parent has every box up to a crash.
"""

import faulthandler
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from typing import Any

import cv2

from trackbench.datasets import Sequence, open_dataset
from trackbench.errors import DataError, TrackbenchError
from trackbench.io.frames import decoded_ahead
from trackbench.loading.answers import checked_estimate
from trackbench.loading.registry import instantiate, own_traceback, tracker_class
from trackbench.loading.seeding import seed_everything
from trackbench.loading.specs import Spec
from trackbench.protocols.base import size_of
from trackbench.results.run import Provenance
from trackbench.running.job import Job, TrackerSetup, follow
from trackbench.running.provenance import gpu_count, provenance_of, with_files
from trackbench.running.reads import Reads
from trackbench.running.replies import ROW, Description
from trackbench.tracker import Box, Frame, Tracker


class Server:
    """Its public methods are the requests."""

    def __init__(
        self, send: Callable[[tuple[str, Any]], object], write_row: Callable[[bytes], object]
    ) -> None:
        self.reads = Reads()
        self._send = send
        self._write_row = write_row
        self._dataset_at = cache(open_dataset)
        # One process keeps one version of the code, whatever is edited meanwhile.
        self._imported = cache(_imported)

    def describe(self, setup: TrackerSetup) -> None:
        self._announce(self._build(setup, setup.first_seed), setup)

    def track(self, job: Job, decode_ahead: bool) -> None:
        try:
            dataset, sequence = self._data_for(job)
        except TrackbenchError as error:
            self._send(("no_data", str(error)))
            return
        tracker = self._build(job.tracker, job.seed, origin=job.origin, dataset=dataset)
        made = self._announce(tracker, job.tracker)
        frames = job.start.frames(sequence.frames)
        frames = decoded_ahead(self.reads.unwatched(frames)) if decode_ahead else frames
        try:
            for row in follow(job, _Watched(tracker, self.reads), sequence, self._sized(frames)):
                self._write_row(ROW.pack(*row))
                if self.reads.settle():
                    self._send(("provenance", with_files(made, tracker, self.reads)))
        except DataError as error:
            self._send(("no_data", str(error)))
        finally:
            self.reads.settle()
            self._send(("provenance", with_files(made, tracker, self.reads)))

    def host(self, setup: TrackerSetup) -> None:
        tracker = self._hosted = self._build(setup, setup.first_seed)
        made = Provenance(device=str(tracker.device))
        self._send(("loaded", Description(made, convention=getattr(tracker, "convention", ""))))

    def call(self, method: str, arguments: tuple[Any, ...]) -> None:
        answer = getattr(self._hosted, method)(*arguments)
        self._send(("answer", checked_estimate(answer) if method == "update" else None))

    def _build(self, setup: TrackerSetup, seed: int, **data: Any) -> Tracker:
        with suppress(OSError):  # another machine may lack it
            os.chdir(setup.working_folder)
        if setup.threads:
            cv2.setNumThreads(setup.threads)
        spec = Spec.parse(setup.entrant.spec)
        with self.reads.watching():
            found, self._definition = self._imported(setup, seed)
            return instantiate(found, spec, seed=seed, device=setup.device, **data)

    def _announce(self, tracker: Tracker, setup: TrackerSetup) -> Provenance:
        made = provenance_of(tracker, setup, self.reads, self._definition)
        gpus = gpu_count() if made.device.startswith("cuda") else 0
        convention = getattr(tracker, "convention", "")
        self._send(("provenance", made))
        self._send(("loaded", Description(made, frozenset(tracker.trained_on), gpus, convention)))
        return made

    def _sized(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        for index, frame in enumerate(frames):
            if index == 0:
                self._send(("frame_size", size_of(frame)))
            yield frame

    def _data_for(self, job: Job) -> tuple[str, Sequence]:
        where = f"the worker on {os.uname().nodename}"
        advice = "Workers need the data at the same path as the client."
        try:
            dataset = self._dataset_at(job.dataset, job.data_root)
            sequence = dataset.load(job.key.sequence)
            has_frames = sequence.has_frames
        except TrackbenchError as error:
            raise DataError(f"The data is missing on {where}. {error} {advice}") from error
        if not has_frames:
            raise DataError(f"The frames are missing from {dataset.folder} on {where}. {advice}")
        if sequence.truth_digest() != job.truth_digest:
            raise DataError(f"The ground truth in {dataset.folder} differs on {where}.")
        if sequence.frames.fingerprint() != job.frames_digest:
            raise DataError(f"The frames in {dataset.folder} differ on {where}.")
        return dataset.name, sequence


class _Watched(Tracker):
    """Tells the tracker's reads and faults from those of the data."""

    def __init__(self, tracker: Tracker, reads: Reads) -> None:
        self._tracker = tracker
        self._reads = reads

    def init(self, frame: Frame, box: Box) -> None:
        self._call(self._tracker.init, frame, box)

    def update(self, frame: Frame) -> Any:
        return self._call(self._tracker.update, frame)

    def _call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        try:
            with self._reads.watching():
                return method(*arguments)
        except DataError as error:  # the data passed our checks, so no tracker may plead this
            raise TrackbenchError(str(error)) from error


def _imported(setup: TrackerSetup, seed: int) -> tuple[type[Tracker], str]:
    """With a sent tracker's definition, taken before it can change its own state."""
    seed_everything(seed)
    if sent := setup.entrant.sent:
        definition = sent.definition()
        return tracker_class(sent.builder), definition
    return tracker_class(Spec.parse(setup.entrant.spec).name), ""


def error_message(error: BaseException) -> tuple[str, tuple[str, str]]:
    if isinstance(error, TrackbenchError):
        return "error", (type(error).__name__, str(error))
    return "error", ("", own_traceback(error))


def serve(pipe: int, journal: int, stack_file: int) -> None:
    for descriptor in (pipe, journal, stack_file):
        os.set_inheritable(descriptor, False)
    faulthandler.enable(stack_file)
    faulthandler.register(signal.SIGUSR1, stack_file)
    connection: Connection[Any, Any] = Connection(pipe)

    def write_row(row: bytes) -> None:
        if os.write(journal, row) < len(row):
            raise TrackbenchError("The disk that holds temporary files is full.")

    server = Server(connection.send, write_row)
    server.reads.listen()
    with suppress(EOFError, ConnectionError):
        while True:
            request, *arguments = connection.recv()
            try:
                getattr(server, request)(*arguments)
            except BaseException as error:
                connection.send(error_message(error))
            sys.stdout.flush()
            connection.send(("done", None))
