"""From confidence maps to a position: the peak of the box sum."""

from functools import cache
from typing import NamedTuple, Self, cast

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided

from trackbench_dnf.arrays import EPSILON, Floats
from trackbench_dnf.region import BOX_SIDE, PART_SIDE, Grid


class Peak(NamedTuple):
    """A box's top left patch in its region, to a fraction."""

    column: float
    row: float

    @classmethod
    def of(cls, boxes: Floats, motion_prior: float) -> Self:
        """The best box, discounted by `motion_prior` for each box's length from the middle."""
        side = len(boxes)
        distance = _distances(side)
        discounted = (boxes - boxes.min()) * (1 - motion_prior * distance)
        # The nearest of equals wins, so that a flat region moves nothing.
        discounted -= EPSILON * distance
        row, column = divmod(int(discounted.argmax()), side)
        right = vertex(*boxes[row, column - 1 : column + 2]) if 0 < column < side - 1 else 0
        down = vertex(*boxes[row - 1 : row + 2, column]) if 0 < row < side - 1 else 0
        return cls(float(column + right), float(row + down))

    def within(self, patches: int) -> tuple[slice, ...]:
        """The rows and columns that are at most this far away."""
        places = round(self.row), round(self.column)
        return tuple(slice(max(at - patches, 0), max(at + patches + 1, 0)) for at in places)


def box_means(values: Floats, height: int, width: int) -> Floats:
    """The mean of every height x width window, from the integral image."""
    integral = cast(Floats, cv2.integral(values, sdepth=cv2.CV_64F))
    strips = integral[height:] - integral[:-height]
    return (strips[:, width:] - strips[:, :-width]) / (height * width)


def part_means(maps: Floats, weights: Floats, grid: Grid) -> Floats:
    """The parts' weighted mean score with the box at each of its places."""
    # Shift each part's map back by the part's place in the box, so that one box sum serves all.
    side, (part, y, x) = 2 * grid.margin + PART_SIDE, maps.strides
    strides = (part * grid.columns + y * PART_SIDE, part + x * PART_SIDE, y, x)
    windows = as_strided(maps, (grid.rows, grid.columns, side, side), strides)
    total = weights @ windows.reshape(grid.parts, -1)
    return box_means(total.reshape(side, side), PART_SIDE, PART_SIDE)


def against_surround(votes: Floats, height: int, width: int) -> Floats:
    """Votes count for a box of this size only as far as one twice the size lacks them."""
    return votes - cv2.blur(votes, (2 * width | 1, 2 * height | 1))


def vertex(before: float, middle: float, after: float) -> float:
    """Where a parabola through three evenly spaced values is highest, from -1 to 1."""
    if abs(after - before) < EPSILON:
        return 0.0
    curvature = max(2 * middle - before - after, EPSILON)
    return min(1.0, max(-1.0, (after - before) / (2 * curvature)))


@cache
def _distances(side: int) -> Floats:
    steps = (np.arange(side) - side // 2) / BOX_SIDE
    return cast(Floats, np.hypot(steps, steps[:, None]))
