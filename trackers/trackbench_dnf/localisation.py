"""From a confidence map to a position: the peak of the box sum."""

from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trackbench_dnf.arrays import Floats
from trackbench_dnf.region import PART_SIDE, Grid
from trackbench_dnf.samples import PARTS, WHOLE_BOX

WHOLE_BOX_WEIGHT = 0.3  # against 1 for the parts together
PRIOR_WIDTH = 10.0  # patches


class Peak(NamedTuple):
    """A box's top left patch in its region, to a fraction, and the box's mean score."""

    column: float
    row: float
    score: float


def box_means(values: Floats, height: int, width: int) -> Floats:
    """The mean of every height x width window, from the integral image."""
    integral = cast(Floats, cv2.integral(np.ascontiguousarray(values), sdepth=cv2.CV_64F))
    strips = integral[height:] - integral[:-height]
    return (strips[:, width:] - strips[:, :-width]) / (height * width)


def box_scores(scores: Floats, grid: Grid) -> Floats:
    """The mean score of the box at each of its places in the region."""
    whole = box_means(scores[..., WHOLE_BOX], *grid.target_shape)
    if scores.shape[2] == 1:
        return whole
    # Shift each part's map back by the part's place in the box, so that one box sum serves all.
    side = 2 * grid.margin + PART_SIDE
    maps = scores[..., PARTS].reshape(*grid.shape, grid.rows, grid.columns)
    windows = sliding_window_view(maps, (side, side), axis=(0, 1))[::PART_SIDE, ::PART_SIDE]
    parts = box_means(np.einsum("rcrcyx->yx", windows), PART_SIDE, PART_SIDE) / grid.parts
    return (parts + WHOLE_BOX_WEIGHT * whole) / (1 + WHOLE_BOX_WEIGHT)


def find_peak(boxes: Floats, motion_prior: float) -> Peak:
    """The best of `box_scores`, with far places discounted by up to `motion_prior`."""
    side = len(boxes)
    bell = np.exp(-0.5 * ((np.arange(side) - side // 2) / PRIOR_WIDTH) ** 2)
    distance = 1 - np.outer(bell, bell)
    discounted = (boxes - boxes.min()) * (1 - motion_prior * distance)
    discounted -= 1e-5 * distance  # the nearest of equals, so that a flat region moves nothing
    row, column = divmod(int(discounted.argmax()), side)
    right = vertex(*boxes[row, column - 1 : column + 2].tolist()) if 0 < column < side - 1 else 0
    down = vertex(*boxes[row - 1 : row + 2, column].tolist()) if 0 < row < side - 1 else 0
    return Peak(column + right, row + down, float(boxes[row, column]))


def vertex(before: float, middle: float, after: float) -> float:
    """Where a parabola through three evenly spaced values is highest, from -1 to 1."""
    if abs(after - before) < 1e-4:
        return 0.0
    curvature = max(2 * middle - before - after, 1e-9)
    return min(1.0, max(-1.0, (after - before) / (2 * curvature)))
