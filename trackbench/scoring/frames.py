"""A run beside its ground truth, frame by frame, under a benchmark's rules."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trackbench.datasets import Rules, Sequence
from trackbench.regions import Flags, Floats, Size, has_area, overlap, padded
from trackbench.regions.boxes import centre_offset, moved_inside
from trackbench.scoring.overlaps import MaskErrors, region_overlaps

OFF_TARGET = 0.1
"""At this overlap or less, a tracker has lost the target whether it knows it or not."""
WHOLE = slice(None)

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
    any_overlap: Floats
    """Also with a true box that the rules hold invalid, as OTB's do one at the image's edge."""


@dataclass(frozen=True, eq=False)
class ScoredRun:
    """What a measure is given. Each array has one entry a frame, in the order tracked."""

    sequence: Sequence
    span: slice
    """The run's frames within the sequence's arrays."""
    boxes: Floats
    """In the dataset's convention, and NaN after a crash."""
    errors: FrameErrors
    states: States
    """Shorter than the rest where the tracker crashed."""
    times: Floats
    confidences: Floats
    among: Flags
    """The frames asked for: all, or those of one attribute."""
    seconds: float
    """The tracker's total time, or 0 where it is not known."""
    thresholds: Callable[[], Floats]
    """Rising confidences, the same for all of this tracker's runs."""
    peak_memory: float = 0
    """The tracker's, in bytes, or 0 where it is not known."""
    mask_errors: MaskErrors | None = None
    """Where the truth is masks, or the tracker's masks are set against rotated regions."""

    @property
    def numbers(self) -> range:
        """The dataset's own number for each frame."""
        first = self.sequence.first_number
        return range(first, first + len(self.sequence))[self.span]

    def in_state(self, *states: State) -> Flags:
        """The frames in any of these states."""
        found = np.zeros(len(self.among), bool)
        for state in states:
            found[: len(self.states)] |= self.states == state.value
        return found

    @cached_property
    def counted(self) -> Flags:
        """The frames that the benchmark's rules score."""
        return self.errors.counted & self.among

    @property
    def crashed(self) -> bool:
        """Whether the run ended before its last frame."""
        return len(self.states) < len(self.among)

    @cached_property
    def reached(self) -> Flags:
        """The frames before any crash."""
        return np.arange(len(self.among)) < len(self.states)

    @cached_property
    def given(self) -> Flags:
        """The frame whose box the run started from."""
        given = np.zeros(len(self.among), bool)
        given[self.sequence.can_start[self.span].argmax()] = True
        return given

    @cached_property
    def entered(self) -> Flags:
        """The frames asked for, without those before the target enters, which no run needs."""
        return self.among & entered_frames(self.sequence)[self.span]

    @property
    def starts_elsewhere(self) -> bool:
        """Whether the first box is off the target. The next must be too, to rule out a filler."""
        first = np.flatnonzero(self.sequence.can_start[self.span])[:2]
        if (self.errors.any_overlap[first[1:]] > OFF_TARGET).any():
            return False
        boxes, truth = self.boxes[first], self.sequence.ground_truth[self.span][first]
        return bool(has_area(boxes)[:1].any() and (overlap(boxes, truth) <= OFF_TARGET).all())

    @cached_property
    def reported(self) -> Flags:
        """The frames in which the tracker gave a box, and did not say "lost"."""
        return has_area(self.boxes) & ~self.in_state(State.LOST)

    @cached_property
    def has_region(self) -> Flags:
        """The frames with a mask that is not empty, or with a box where no mask is scored."""
        return has_area(self.mask_errors.extents if self.mask_errors else self.boxes)

    @cached_property
    def answered(self) -> Flags:
        """Those after the start, unless the tracker said "lost"."""
        return self.has_region & ~self.in_state(State.LOST) & ~self.given

    @cached_property
    def region_overlap(self) -> Floats:
        """VOT's overlap, which is against any true mask, and 1 where both regions are empty."""
        overlaps = self.mask_errors.overlap if self.mask_errors else self.errors.overlap
        return np.where(self.absent, self.reached & ~self.has_region, overlaps)

    @property
    def visible(self) -> Flags:
        """The frames that show the target and have its box."""
        return self.sequence.annotated[self.span]

    @cached_property
    def absent(self) -> Flags:
        """The frames that are marked as not showing the target."""
        absent = self.sequence.absent
        return np.zeros(len(self.among), bool) if absent is None else absent[self.span]

    @cached_property
    def visible_overlap(self) -> Floats:
        """The overlap in visible frames, and 0 in the others."""
        return np.where(self.visible, self.errors.any_overlap, 0.0)

    @cached_property
    def on_target(self) -> Flags:
        """The frames with a reported box that overlaps the target by more than `OFF_TARGET`."""
        return self.reported & (self.visible_overlap > OFF_TARGET)


def frame_errors(
    boxes: Floats,
    sequence: Sequence,
    rules: Rules,
    span: slice = WHOLE,
    size: Size | None = None,
    polygons: Floats | None = None,
) -> FrameErrors:
    """The overlaps and distances of a run over the frames of `span`.

    `boxes` are N x 4 in the dataset's convention, and frames past their end are misses. `size` is
    the frames', where the sequence does not give it. `polygons` are the tracker's rotated regions.
    """
    truth = sequence.ground_truth[span]
    measured = rules.valid_frames(sequence)[span]
    reached = np.arange(len(truth)) < len(boxes)
    found = padded(boxes, len(truth))
    first = int(sequence.can_start[span].argmax())
    is_perfect = rules.first_frame == "truth" and reached[first]
    if is_perfect:
        found[first] = truth[first]

    size = sequence.frame_size or size
    if rules.clip_boxes and size is not None:
        overlaps = overlap(moved_inside(found, size), moved_inside(truth, size))
    else:
        regions = None if polygons is None else padded(polygons, len(truth))
        overlaps = region_overlaps(found, sequence, span, size, regions)
    if is_perfect and (sequence.polygons is not None or sequence.counts_pixels):
        overlaps[first] = 1.0  # no upright box equals a rotated region or a mask
    offset = centre_offset(found, truth)
    with np.errstate(invalid="ignore", divide="ignore"):
        distance, relative = (np.linalg.norm(d, axis=0) for d in (offset, offset / truth[:, 2:].T))

    if rules.unannotated != "skip":
        passes = reached
        if rules.unannotated == "lasot" and sequence.absent is not None:
            passes = reached & ~sequence.absent[span]
        for errors in (distance, relative):
            errors[~measured] = np.where(passes[~measured], 0.0, np.nan)
    counted = scored_frames(sequence, rules, span)
    ruled = np.where(measured, overlaps, 0.0)
    return FrameErrors(ruled, distance, relative, counted, measured, overlaps)


def entered_frames(sequence: Sequence) -> Flags:
    """The frames from the sequence's first box on."""
    return np.arange(len(sequence)) >= sequence.can_start.argmax()


def scored_frames(sequence: Sequence, rules: Rules, span: slice = WHOLE) -> Flags:
    """The frames of `span` that are in the denominator of a score under `rules`."""
    scored = rules.valid_frames(sequence)[span] | (rules.unannotated != "skip")
    if rules.first_frame == "skip":
        scored[sequence.can_start[span].argmax()] = False
    return scored


def spans(flags: Flags) -> list[tuple[int, int]]:
    """The first index and the length of each stretch of True."""
    edges = np.flatnonzero(np.diff(np.concatenate([[0], flags, [0]]))).reshape(-1, 2)
    return [(start, stop - start) for start, stop in edges.tolist()]
