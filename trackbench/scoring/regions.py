"""Overlap with the true region, in the way that the sequence's benchmark measures it."""

import numpy as np

from trackbench.datasets import Sequence
from trackbench.geometry import Floats, Mask, Size, corners_of, has_area, overlap, round_half_away

_LARGEST_IMAGE = 16_384, 16_384
"""Stands in where no frame gives the size, so that only the left and the top are cut."""
_FRAMES_AT_ONCE = 64


def region_overlaps(
    boxes: Floats,
    sequence: Sequence,
    span: slice,
    size: Size | None,
    polygons: Floats | None = None,
) -> Floats:
    """One for each frame of `span`. `polygons` are the tracker's, where it gave rotated regions."""
    size = size or _LARGEST_IMAGE
    if sequence.counts_pixels and sequence.read_mask:
        masks = map(sequence.read_mask, range(len(sequence))[span])
        pairs = zip(_whole_pixels(boxes, size), masks, strict=True)
        return np.array([mask_overlap(box, mask) for box, mask in pairs], dtype=float)
    if sequence.counts_pixels:
        return overlap(_whole_pixels(boxes, size), _whole_pixels(sequence.ground_truth[span], size))
    if sequence.polygons is None:
        return overlap(boxes, sequence.ground_truth[span])
    found = corners_of(boxes) if polygons is None else polygons
    found = np.where(has_area(boxes)[:, None, None], found, np.nan)
    return polygon_overlap(found, sequence.polygons[span], size)


def mask_overlap(box: Floats, mask: Mask) -> float:
    """`box` is in whole pixels."""
    if not has_area(box[None])[0]:
        return 0.0
    left, top = int(box[0]) - mask.x, int(box[1]) - mask.y
    right, bottom = left + int(box[2]), top + int(box[3])
    inside = mask.pixels[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
    shared = np.count_nonzero(inside)
    return float(shared / (box[2] * box[3] + np.count_nonzero(mask.pixels) - shared))


def polygon_overlap(a: Floats, b: Floats, size: Size) -> Floats:
    """Of N x 4 x 2 convex regions, by the pixels that pysot's toolkit fills in each.

    The published VOT figures of 2016 to 2019 count pixels, and exact geometry is lower.
    """
    overlaps = np.zeros(len(a))
    usable = np.flatnonzero(np.isfinite(a).all(axis=(1, 2)) & np.isfinite(b).all(axis=(1, 2)))
    for first in range(0, len(usable), _FRAMES_AT_ONCE):
        chosen = usable[first : first + _FRAMES_AT_ONCE]
        overlaps[chosen] = _filled_overlap(
            round_half_away(a[chosen]), round_half_away(b[chosen]), size
        )
    return overlaps


def _whole_pixels(boxes: Floats, size: Size) -> Floats:
    """As VOT's Python toolkit draws a box: all four numbers are rounded, then it is cut."""
    whole = boxes.round()
    corner = np.clip(whole[:, :2], 0, size)
    return np.hstack([corner, np.clip(whole[:, :2] + whole[:, 2:], 0, size) - corner])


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
