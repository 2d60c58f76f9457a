"""Rotated regions, as N x 4 x 2 corners."""

import numpy as np

from trackbench.regions.boxes import Floats, Size, round_half_away
from trackbench.regions.masks import Mask

_FRAMES_AT_ONCE = 64


def corners_of(boxes: Floats) -> Floats:
    """N x 4 x 2 corners, clockwise from the top left."""
    unit_square = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
    return np.asarray(boxes[:, None, :2] + unit_square * boxes[:, None, 2:])


def equal_area_boxes(polygons: Floats) -> Floats:
    """Each polygon's enclosing box, shrunk about its centre to the polygon's own area."""
    low, high = polygons.min(axis=1), polygons.max(axis=1)
    x, y = polygons[..., 0], polygons[..., 1]
    area = np.abs((x * np.roll(y, -1, axis=1) - y * np.roll(x, -1, axis=1)).sum(axis=1)) / 2
    with np.errstate(invalid="ignore", divide="ignore"):
        size = (high - low) * np.sqrt(area / (high - low).prod(axis=1))[:, None]
    return np.hstack([(low + high - size) / 2, size])


def polygon_overlap(a: Floats, b: Floats, size: Size) -> Floats:
    """Of N x 4 x 2 convex regions, by the pixels that pysot's toolkit fills in each.

    The published VOT figures of 2016 to 2019 count pixels, and exact geometry is lower.
    """
    a, b, overlaps = round_half_away(a), round_half_away(b), np.zeros(len(a))
    usable = np.flatnonzero(np.isfinite(a).all(axis=(1, 2)) & np.isfinite(b).all(axis=(1, 2)))
    for first in range(0, len(usable), _FRAMES_AT_ONCE):
        chosen = usable[first : first + _FRAMES_AT_ONCE]
        overlaps[chosen] = _filled_overlap(a[chosen], b[chosen], size)
    return overlaps


def polygon_mask(corners: Floats, size: Size) -> Mask:
    """The pixels that VOT's toolkit fills in a convex region of 4 x 2 corners."""
    low, high = np.sort(corners.round(), axis=0)[[0, -1]].clip(0, np.subtract(size, 1))
    columns, rows = (np.arange(near, far + 1) for near, far in zip(low, high, strict=True))
    left, right = _filled_columns(corners.round()[None], np.array([len(rows)]), rows, size[0])
    return Mask(int(low[0]), int(low[1]), (columns >= left[:, None]) & (columns <= right[:, None]))


def _filled_overlap(a: Floats, b: Floats, size: Size) -> Floats:
    heights = np.hstack([a[..., 1], b[..., 1]]).clip(0, size[1] - 1).astype(int)
    tops, counts = heights.min(axis=1), np.ptp(heights, axis=1) + 1
    owner = np.repeat(np.arange(len(a)), counts)
    rows = np.arange(len(owner)) - np.repeat(np.cumsum(counts) - counts - tops, counts)
    (left_a, right_a), (left_b, right_b) = (
        _filled_columns(each, counts, rows, size[0]) for each in (a, b)
    )

    def pixels(left: Floats, right: Floats) -> Floats:
        return np.bincount(owner, np.maximum(right - left + 1, 0), len(a)).astype(float)

    shared = pixels(np.maximum(left_a, left_b), np.minimum(right_a, right_b))
    return shared / np.maximum(pixels(left_a, right_a) + pixels(left_b, right_b) - shared, 1)


def _filled_columns(
    polygons: Floats, counts: Floats, rows: Floats, width: int
) -> tuple[Floats, Floats]:
    """The first and the last in each row. A row that only touches a corner is empty."""
    left, right = np.full(len(rows), np.inf), np.full(len(rows), -np.inf)
    for corner in range(polygons.shape[1]):
        ends = np.hstack([polygons[:, corner], polygons[:, corner - 1]])
        x, y, next_x, next_y = np.repeat(ends.T, counts.astype(int), axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            along = (rows - y) / (next_y - y)
            crossing = np.where((along >= 0) & (along <= 1), x + along * (next_x - x), np.nan)
        left, right = np.fmin(left, np.floor(crossing)), np.fmax(right, np.floor(crossing))
    return np.maximum(left, 0), np.where(right > left, np.minimum(right, width - 1), -1)
