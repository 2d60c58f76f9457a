"""From patch scores to a box: the peak of the box sum, and the size that the parts agree on."""

from math import exp, log
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trackbench import Frame
from trackbench_dnf.arrays import Floats
from trackbench_dnf.region import PART_SIDE, Grid, Pose
from trackbench_dnf.samples import PARTS, WHOLE_BOX

WHOLE_BOX_WEIGHT = 0.3  # against 1 for the parts together
PRIOR_WIDTH = 10.0  # patches
STRETCH = 0.05  # the change of log size that is tried each way
SIZE_RATE = 0.4
ASPECT_RATE = 0.12
ASPECT_RETURN = 0.01  # a frame's pull towards the first box's shape
SMALLEST_SIDE = 8.0  # pixels
BETA = 1.0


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
    right = _vertex(*boxes[row, column - 1 : column + 2].tolist()) if 0 < column < side - 1 else 0
    down = _vertex(*boxes[row - 1 : row + 2, column].tolist()) if 0 < row < side - 1 else 0
    return Peak(column + right, row + down, float(boxes[row, column]))


def resized(pose: Pose, first: Pose, scores: Floats, peak: Peak, grid: Grid) -> Pose:
    """Move the size and the shape towards the spacing at which the parts score best."""
    offsets = np.indices((grid.rows, grid.columns)).reshape(2, -1).T * PART_SIDE
    spokes = (offsets - offsets.mean(axis=0)) * STRETCH
    stretches = np.array([(-1, -1), (0, 0), (1, 1), (1, -1), (-1, 1)])[:, None]
    corners = offsets + spokes * stretches + (peak.row, peak.column)
    smaller, same, larger, narrower, wider = _part_scores(scores, corners).tolist()
    size = SIZE_RATE * STRETCH * _vertex(smaller, same, larger)
    aspect = ASPECT_RATE * STRETCH * _vertex(narrower, same, wider)
    aspect -= ASPECT_RETURN * log(pose.w / pose.h * first.h / first.w) / 2
    return Pose(pose.x, pose.y, pose.w * exp(size + aspect), pose.h * exp(size - aspect))


def confined(pose: Pose, first: Pose, frame: Frame) -> Pose:
    """Keep the centre in the frame, and the size from collapsing or outgrowing the frame."""
    height, width = frame.shape[:2]
    return Pose(
        min(max(pose.x, 0.0), width),
        min(max(pose.y, 0.0), height),
        min(max(pose.w, min(SMALLEST_SIDE, first.w)), max(width, first.w)),
        min(max(pose.h, min(SMALLEST_SIDE, first.h)), max(height, first.h)),
    )


def _part_scores(scores: Floats, corners: Floats) -> Floats:
    """How well each layout of parts fits. `corners` is layouts x parts x (row, column)."""
    layouts, parts = corners.shape[:2]
    # Any part scores higher on the target than off it, which would shrink the box for ever.
    # Its lead over the other parts at the same patch has no such bias.
    mean = scores[..., PARTS] @ np.full(parts, BETA / parts, np.float32)
    start = np.floor(corners)
    span = np.arange(PART_SIDE + 1)
    rows = np.clip(start[..., :1].astype(int) + span, 0, scores.shape[0] - 1)[..., :, None]
    columns = np.clip(start[..., 1:].astype(int) + span, 0, scores.shape[1] - 1)[..., None, :]
    lead = scores[rows, columns, np.arange(1, parts + 1)[:, None, None]] - mean[rows, columns]
    cover = np.ones((layouts, parts, 2, PART_SIDE + 1))  # how much of each patch the part covers
    cover[..., -1] = corners - start
    cover[..., 0] -= cover[..., -1]
    return cast(Floats, np.einsum("lpyx,lpy,lpx->l", lead, cover[:, :, 0], cover[:, :, 1]) / parts)


def _vertex(before: float, middle: float, after: float) -> float:
    """Where a parabola through three evenly spaced values is highest, from -1 to 1."""
    if abs(after - before) < 1e-4:
        return 0.0
    curvature = max(2 * middle - before - after, 1e-9)
    return min(1.0, max(-1.0, (after - before) / (2 * curvature)))
