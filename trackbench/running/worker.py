"""The inside of a worker process: it loads one tracker and serves jobs until its parent goes.

It answers with `(kind, value)` messages, the last of which is "done". Each frame's row goes to
the journal file at once, so that the parent has every box up to a crash.
"""

import ctypes
import faulthandler
import os
import signal
import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import cv2

from trackbench.datasets import Sequence, open_dataset
from trackbench.errors import TrackbenchError
from trackbench.io.frames import decoded_ahead
from trackbench.loading.registry import instantiate, own_traceback, tracker_class
from trackbench.loading.specs import Spec
from trackbench.protocols.loop import Row
from trackbench.running.job import Job, TrackerSetup, follow
from trackbench.running.provenance import gpu_count, provenance_of
from trackbench.tracker import Frame, Tracker

ROW = struct.Struct(f"{len(Row._fields)}d")
_PR_SET_PDEATHSIG = 1

# One process keeps one version of the code, whatever is edited meanwhile.
_class_named = cache(tracker_class)
_dataset_at = cache(open_dataset)


class _Server:
    def __init__(self, pipe: "Connection[Any, Any]", journal: int, parent: int) -> None:
        self.pipe = pipe
        self.journal = journal
        self.parent = parent

    def serve(self) -> None:
        while True:
            setup, job, decode_ahead = self.pipe.recv()
            try:
                if job is None:
                    self.load(setup, setup.first_seed)
                else:
                    self.track(job, decode_ahead)
            except TrackbenchError as error:
                self.pipe.send(("error", (type(error).__name__, str(error))))
            except BaseException as error:
                self.pipe.send(("error", ("", own_traceback(error))))
            sys.stdout.flush()
            self.pipe.send(("done", None))

    def load(self, setup: TrackerSetup, seed: int) -> Tracker:
        with suppress(OSError):  # another machine may lack it
            os.chdir(setup.working_folder)
        cv2.setNumThreads(setup.threads)
        spec = Spec.parse(setup.spec)
        tracker = instantiate(_class_named(spec.name), spec, seed=seed, device=setup.device)
        provenance = provenance_of(tracker, setup)
        gpus = gpu_count() if provenance.device.startswith("cuda") else 0
        self.pipe.send(("loaded", (provenance, frozenset(tracker.trained_on), gpus)))
        return tracker

    def track(self, job: Job, decode_ahead: bool) -> None:
        try:
            sequence = _sequence_for(job)
        except TrackbenchError as error:
            self.pipe.send(("no_data", str(error)))
            return
        tracker = self.load(job.tracker, job.seed)
        frames = job.start.frames(sequence.frames)
        frames = self.announcing_size(decoded_ahead(frames) if decode_ahead else frames)
        for row in follow(job, tracker, sequence, frames):
            if os.write(self.journal, ROW.pack(*row)) < ROW.size:
                raise TrackbenchError("The disk that holds temporary files is full.")
            if os.getppid() != self.parent:
                os._exit(1)

    def announcing_size(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        for index, frame in enumerate(frames):
            if index == 0:
                self.pipe.send(("frame_size", (frame.shape[1], frame.shape[0])))
            yield frame


def _sequence_for(job: Job) -> Sequence:
    where = f"the worker on {os.uname().nodename}"
    advice = "Workers need the data at the same path as the client."
    try:
        dataset = _dataset_at(job.dataset, job.data_root)
        sequence = dataset.load(job.key.sequence)
        has_frames = sequence.has_frames
    except TrackbenchError as error:
        raise TrackbenchError(f"The data is missing on {where}. {error} {advice}") from error
    if not has_frames:
        raise TrackbenchError(f"The frames are missing from {dataset.folder} on {where}. {advice}")
    if sequence.truth_digest() != job.truth_digest:
        raise TrackbenchError(f"The ground truth in {dataset.folder} differs on {where}.")
    return sequence


def main(pipe: int, journal: int, stack_file: int, parent: int) -> None:
    if sys.platform == "linux":
        # Die with the parent, even inside a tracker that hangs; and be the one that the kernel
        # ends when memory runs out.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")
    for descriptor in (pipe, journal, stack_file):
        os.set_inheritable(descriptor, False)
    faulthandler.enable(stack_file)
    faulthandler.register(signal.SIGUSR1, stack_file)
    with suppress(EOFError, ConnectionError):
        _Server(Connection(pipe), journal, parent).serve()
