"""A run beside its ground truth, frame by frame, under a benchmark's rules."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trackbench.datasets import Rules, Sequence
from trackbench.geometry import Flags, Floats, Size, centre_offset, moved_inside, overlap

States = NDArray[np.int8]


class State(IntEnum):
    """What happened in a frame. The first three are VOT's codes in result files."""

    SKIPPED = 0
    STARTED = 1
    FAILED = 2
    TRACKED = 3
    LOST = 4


class FrameErrors(NamedTuple):
    """One value for each frame that the run should have reached, in the order tracked."""

    overlap: Floats
    distance: Floats
    """Between centres, in pixels."""
    relative_distance: Floats
    """The same, in widths and heights of the true box."""
    counted: Flags
    """The frames in the denominator."""
    measured: Flags
    """The frames that have a true box to measure against."""


@dataclass(frozen=True, eq=False)
class ScoredRun:
    """What a measure is given. Each array has one entry a frame, in the order tracked."""

    errors: FrameErrors
    states: States
    """Shorter than the rest where the tracker crashed."""
    among: Flags
    """The frames asked for: all, or those of one attribute."""
    seconds: float = 0.0
    """The tracker's total time, or 0 where it is not known."""
    timed_frames: int = 0

    @property
    def counted(self) -> Flags:
        return self.errors.counted & self.among

    @property
    def crashed(self) -> bool:
        return len(self.states) < len(self.among)


def frame_errors(
    boxes: Floats, sequence: Sequence, rules: Rules, *, start: int = 0, size: Size | None = None
) -> FrameErrors:
    """`boxes` are in the dataset's convention. Frames past their end, after a crash, are misses."""
    truth = sequence.ground_truth[start:]
    measured = rules.valid_frames(sequence)[start:]
    reached = np.arange(len(truth)) < len(boxes)
    found = np.full_like(truth, np.nan)
    found[reached] = boxes
    first = int(sequence.can_start[start:].argmax())
    is_given = rules.first_frame == "truth" and reached[first]
    if is_given:
        found[first] = truth[first]

    size = sequence.frame_size or size
    if rules.clip_boxes and size is not None:
        overlaps = overlap(moved_inside(found, size), moved_inside(truth, size))
    else:
        overlaps = sequence.overlaps(found, start, size)
    if is_given and sequence.polygons is not None:
        overlaps[first] = 1.0  # no upright box equals a rotated region
    offset = centre_offset(found, truth)
    with np.errstate(invalid="ignore", divide="ignore"):
        distance = np.sqrt((offset**2).sum(axis=1))
        relative = np.sqrt(((offset / truth[:, 2:]) ** 2).sum(axis=1))

    counted = measured.copy()
    if rules.unannotated == "otb":
        counted[:] = True
        hidden = np.zeros_like(reached) if sequence.absent is None else sequence.absent[start:]
        overlaps[~measured] = 0.0
        for errors in (distance, relative):
            errors[~measured] = np.where(reached & ~hidden, 0.0, np.nan)[~measured]
    if rules.first_frame == "skip":
        counted[0] = False
    return FrameErrors(overlaps, distance, relative, counted, measured)
