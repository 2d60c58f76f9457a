"""The inside of a worker process: it loads one tracker and serves requests until its parent goes.

It answers with dicts of named values, the last of which is `done`. Each frame's row goes to the
journal files at once, so that the parent has every box up to a crash.
"""

import faulthandler
import gc
import mmap
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import compress, count, islice
from pathlib import Path

import cv2
from PIL import Image

from trackbench.datasets import Sequence, open_dataset
from trackbench.errors import DataError, TrackbenchError
from trackbench.io.frames import decoded_ahead
from trackbench.loading.adapter import Adapter, is_isolated
from trackbench.loading.portable import process
from trackbench.loading.portable.apis import Data
from trackbench.loading.portable.channel import Channel
from trackbench.loading.portable.listening import listen
from trackbench.loading.portable.tracebacks import sendable
from trackbench.loading.registry import Factory
from trackbench.loading.remote import RemoteHost
from trackbench.loading.specs import Spec
from trackbench.protocols.base import size_of
from trackbench.protocols.loop import Row, track_frames
from trackbench.results.run import has_other_start
from trackbench.running.machine import forget_peak_memory, peak_memory
from trackbench.running.staleness.provenance import Inspector, installed_versions
from trackbench.running.staleness.reads import Reads
from trackbench.running.workers.job import Job, TrackerSetup, journal_entries
from trackbench.running.workers.subreaper import exit_with
from trackbench.running.workers.watched import WatchedTracker
from trackbench.tracker import Box, Frame, Tracker, with_inner


class Server:
    """Its public methods are the requests."""

    def __init__(
        self, send: Callable[..., object], write_row: Callable[[Row], object], forks: bool
    ) -> None:
        self.reads = Reads()
        self._send = send
        self._write_row = write_row
        self._held = _threads_and_files() if forks else None
        """From before the tracker is imported."""
        self._environment = dict(os.environ)
        self._dataset_at = cache(open_dataset)
        # One process keeps one version of the code, whatever is edited meanwhile.
        self._imported = cache(self._import)

    def describe(self, setup: TrackerSetup) -> None:
        def build() -> None:
            with self._built(setup, setup.first_seed, Data()):
                pass

        self._from_a_clean_state(setup, setup.first_seed, build)

    def track(self, job: Job, decode_ahead: bool) -> None:
        try:
            dataset, sequence = self._data_for(job)
        except TrackbenchError as error:
            self._send(no_data=str(error))
            return
        data = Data(dataset, job.origin, sequence.object_class)
        work = partial(self._track, job, sequence, data, decode_ahead)
        self._from_a_clean_state(job.tracker, job.seed, work)

    def host(self, setup: TrackerSetup, box: Box) -> None:
        self._hosting = self._built(setup, setup.first_seed, Data())
        self._follow = frame_by_frame(self._hosting.__enter__()[0], box)

    def follow(self, frame: Frame) -> None:
        self._send(row=self._follow(frame))

    def attempt(self, request: Callable[[], None]) -> None:
        try:
            request()
        except BaseException as error:
            self._send(error=sendable(error))

    def _from_a_clean_state(self, setup: TrackerSetup, seed: int, work: Callable[[], None]) -> None:
        """Each run finds the tracker's modules as their import left them."""

        def in_child() -> None:
            self._send(process=os.getpid())
            self.attempt(work)

        if self._imported(setup, seed)[0].isolated or self._held is None:
            work()
        # A copy would lack any new thread, and share any open file, program or GPU. macOS's own
        # libraries do not survive a fork.
        elif sys.platform == "linux" and _threads_and_files() <= self._held:
            # What is cached now, each copy need not work out again.
            self.reads.hash_ahead()
            installed_versions(process.Runtime("cpu"))
            Image.preinit()
            _run_in_a_copy(in_child)
        else:
            self._send(spent=True)
            work()

    def _track(self, job: Job, sequence: Sequence, data: Data, decode_ahead: bool) -> None:
        forget_peak_memory()
        with self._built(job.tracker, job.seed, data) as (tracker, inspector):
            frames = job.start.frames(sequence.frames)
            frames = decoded_ahead(self.reads.unwatched(frames)) if decode_ahead else frames
            frames = self._all_of(job, frames)
            shown = compress(frames, job.shown) if job.shown else frames
            try:
                for row in job.protocol.follow(tracker, sequence, job.start, shown):
                    self._write_row(row)
                    if self.reads.settle():
                        self._send(provenance=inspector.provenance())
                inspector.look_at_process()
            except DataError as error:
                self._send(no_data=str(error))
            finally:
                self.reads.settle()
                self._send(provenance=inspector.provenance())
                self._send(waited=tracker.waited, peak_memory=peak_memory())

    def _import(self, setup: TrackerSetup, seed: int) -> tuple[Factory, str]:
        """With a sent tracker's definition, taken before it can change its own state."""
        with suppress(OSError):  # another machine may lack it
            os.chdir(setup.working_folder)
        if setup.threads:
            cv2.setNumThreads(setup.threads)
        builder, definition = None, ""
        with self.reads.watching():
            if setup.entrant.pickled:
                process.prepare(seed, setup.device, is_research_code=True)
                builder, definition = setup.entrant.restored()
            return Factory(Spec.parse(setup.entrant.spec), builder, seed, setup.device), definition

    @contextmanager
    def _built(
        self, setup: TrackerSetup, seed: int, data: Data
    ) -> Iterator[tuple[WatchedTracker, Inspector]]:
        """A new tracker, whose description has been sent."""
        factory, definition = self._imported(setup, seed)
        with self.reads.watching():
            tracker = factory.build(data)
        parts = with_inner(tracker)
        if not all(is_isolated(inner) or is_isolated(type(inner)) for inner in parts[1:]):
            self._send(spent=True)  # its modules were imported after any fork, or with none
        try:
            inspector = Inspector(tracker, setup, self.reads, definition, self._environment)
            description = inspector.description()
            self._send(description=description, provenance=description.provenance)
            yield WatchedTracker(tracker, self.reads), inspector
        finally:
            for each in parts:
                if isinstance(each, Adapter):
                    each.close()

    def _all_of(self, job: Job, frames: Iterable[Frame]) -> Iterator[Frame]:
        """As many frames as the job has. One that cannot be read is the data's fault."""
        taken = 0
        try:
            for taken, frame in enumerate(islice(frames, job.length), 1):
                if taken == 1:
                    self._send(frame_size=size_of(frame))
                yield frame
        except TrackbenchError as error:
            raise DataError(str(error)) from error
        if taken < job.length:
            raise DataError(f"The video ends after frame {job.frame_number(taken - 1)}, too soon.")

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
        if has_other_start(job.given, job.key, sequence, dataset.rules):
            raise DataError(f"The ground truth in {dataset.folder} differs on {where}.")
        if sequence.frames.fingerprint() != job.frames_digest:
            raise DataError(f"The frames in {dataset.folder} differ on {where}.")
        return dataset.name, sequence


def _run_in_a_copy(job: Callable[[], None]) -> None:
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


def frame_by_frame(tracker: Tracker, box: Box) -> Callable[[Frame], Row]:
    """The tracking loop, as a function from each frame to its row."""
    given: list[Frame] = []
    rows = track_frames(tracker, (given.pop() for _ in count()), box)

    def follow(frame: Frame) -> Row:
        given.append(frame.copy())  # a tracker may draw on its frame
        return next(rows)

    return follow


def serve(pipe: int, frames: int, stack_file: int, *journals: int) -> None:
    for descriptor in (pipe, frames, stack_file, *journals):
        os.set_inheritable(descriptor, False)
    faulthandler.enable(stack_file)
    faulthandler.register(signal.SIGUSR1, stack_file)
    RemoteHost.stack_file = stack_file
    connection = Channel(pipe, frames)

    def write_row(row: Row) -> None:
        for journal, entry in zip(journals, journal_entries(row), strict=True):
            if os.write(journal, entry) < len(entry):
                raise TrackbenchError("The disk that holds temporary files is full.")

    def report(kind: str, subject: str, detail: str) -> None:
        if kind == "process":
            connection.send({"process": int(subject)})
        else:
            server.reads.record(kind, subject, detail)

    server = Server(lambda **values: connection.send(values), write_row, forks=True)
    listen(report)
    with suppress(EOFError, ConnectionError):
        while True:
            request, *arguments = connection.receive()
            server.attempt(partial(getattr(server, request), *arguments))
            sys.stdout.flush()
            connection.send({"done": True})
