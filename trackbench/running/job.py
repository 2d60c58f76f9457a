"""One job: a tracker follows one target from one start."""

import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trackbench.datasets import Sequence
from trackbench.errors import TrackbenchError
from trackbench.geometry import shifted
from trackbench.loading.answers import checked_estimate
from trackbench.protocols import PROTOCOLS, Start
from trackbench.protocols.reset import RESTART_AFTER, State
from trackbench.protocols.sre import disturbed
from trackbench.results.run import RunKey
from trackbench.tracker import Box, Frame, Tracker


@dataclass(frozen=True)
class TrackerSetup:
    name: str
    """What its results are stored under."""
    spec: str
    first_seed: int
    device: str
    threads: int
    working_folder: str
    """Which relative paths in the spec start from."""


@dataclass(frozen=True)
class Job:
    tracker: TrackerSetup
    dataset: str
    data_root: str
    key: RunKey
    start: Start
    length: int
    origin: int
    truth_digest: str

    @property
    def seed(self) -> int:
        return self.tracker.first_seed + self.key.repeat


class Row(NamedTuple):
    """What a job yields for each frame. The box is 0-based, and NaN means none."""

    state: float
    x: float = math.nan
    y: float = math.nan
    w: float = math.nan
    h: float = math.nan
    seconds: float = math.nan
    confidence: float = math.nan


def follow(
    job: Job, tracker: Tracker, sequence: Sequence, frames: Iterable[Frame]
) -> Iterator[Row]:
    """The tracker is given the frames and its starting boxes, and nothing else of the sequence."""
    resets = PROTOCOLS[job.key.protocol].resets
    box: Box | None = None
    next_start = job.start.frame
    index = job.start.frame - 1
    for index, frame in zip(range(job.start.frame, len(sequence)), frames, strict=False):
        size = frame.shape[1], frame.shape[0]
        if box is None:
            if index < next_start or not sequence.can_start[index]:
                yield Row(State.SKIPPED)
                continue
            box = Box(*sequence.boxes[index].tolist())
            if job.start.disturbance:
                box = disturbed(box, job.start.disturbance, size)
            began = time.perf_counter()
            tracker.init(frame, box)
            yield Row(State.STARTED, *box, time.perf_counter() - began)
            continue
        began = time.perf_counter()
        answer = tracker.update(frame)
        seconds = time.perf_counter() - began
        found, confidence = checked_estimate(answer)
        box = found or box
        if resets and sequence.annotated[index]:
            as_stored = shifted(np.array([box]), sequence.origin)
            if sequence.overlaps(as_stored, index, size)[0] <= 0:
                box, next_start = None, index + RESTART_AFTER
                yield Row(State.FAILED, seconds=seconds)
                continue
        state = State.TRACKED if found else State.LOST
        yield Row(state, *box, seconds, math.nan if confidence is None else confidence)
    if index + 1 < len(sequence):
        raise TrackbenchError(f"The video ends after frame {index + 1} of {len(sequence)}.")
