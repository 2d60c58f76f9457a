"""Each frame's overlap and centre error, under a benchmark's rules."""

from typing import NamedTuple

import numpy as np

from trackbench.datasets import Rules, Sequence
from trackbench.geometry import Flags, Floats, Size, centre_offset, moved_inside, overlap


class FrameErrors(NamedTuple):
    """One value for each frame from the run's start to the sequence's end."""

    overlap: Floats
    distance: Floats
    """Between centres, in pixels."""
    relative_distance: Floats
    """The same, in widths and heights of the true box."""
    counted: Flags
    """The frames in the denominator."""
    measured: Flags
    """The frames that have a true box to measure against."""


def frame_errors(
    boxes: Floats, sequence: Sequence, rules: Rules, *, start: int = 0, size: Size | None = None
) -> FrameErrors:
    """`boxes` are in the dataset's convention. Frames past their end, after a crash, are misses."""
    truth = sequence.ground_truth[start:]
    measured = sequence.annotated[start:].copy()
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
        measured &= (truth > 0).all(axis=1)
        hidden = np.zeros_like(reached) if sequence.absent is None else sequence.absent[start:]
        overlaps[~measured] = 0.0
        for errors in (distance, relative):
            errors[~measured] = np.where(reached & ~hidden, 0.0, np.nan)[~measured]
    if rules.first_frame == "skip":
        counted[0] = False
    return FrameErrors(overlaps, distance, relative, counted, measured)
