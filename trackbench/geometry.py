"""Overlap and distance between rows of `x, y, w, h` boxes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Size = tuple[int, int]
"""Width and height."""


class Mask(NamedTuple):
    """The target's pixels, in a patch whose top left corner is the 0-based `x`, `y`."""

    x: int
    y: int
    pixels: Flags


def has_area(boxes: Floats) -> Flags:
    x, y, w, h = boxes.T[:4]  # column by column, which is several times as fast as across rows
    return np.asarray(np.isfinite(x) & np.isfinite(y) & np.isfinite(w + h) & (w > 0) & (h > 0))


def shifted(boxes: Floats, pixels: float) -> Floats:
    """The same boxes counted from another origin."""
    return np.asarray(boxes + np.array([pixels, pixels, 0.0, 0.0]))


def padded(rows: Floats, length: int) -> Floats:
    """A copy of the rows, followed by NaN rows up to `length`."""
    return np.concatenate([rows, np.full((max(length - len(rows), 0), *rows.shape[1:]), np.nan)])


def round_half_away(values: Floats) -> Floats:
    """MATLAB's `round`. NumPy's takes halves to the even neighbour."""
    return np.asarray(np.sign(values) * np.floor(np.abs(values) + 0.5))


def overlap(a: Floats, b: Floats) -> Floats:
    """Intersection over union, row by row. It is 0 where either row is no box."""
    # The last pixel is x + w - 1. Keeping OTB's order of operations keeps its last bits.
    shared = np.ones(len(a))
    for axis in (0, 1):
        near = np.maximum(a[:, axis], b[:, axis])
        far = np.minimum(a[:, axis] + a[:, axis + 2] - 1, b[:, axis] + b[:, axis + 2] - 1)
        shared *= np.maximum(far - near + 1, 0)
    union = a[:, 2] * a[:, 3] + b[:, 2] * b[:, 3] - shared
    ratio = np.divide(shared, union, out=np.zeros(len(a)), where=has_area(a) & has_area(b))
    return np.asarray(np.minimum(ratio, 1.0))


def centre_offset(a: Floats, b: Floats) -> Floats:
    """2 x N: across, then down."""
    a, b = np.ascontiguousarray(a.T), np.ascontiguousarray(b.T)
    return (a[:2] + (a[2:] - 1) / 2) - (b[:2] + (b[2:] - 1) / 2)


def moved_inside(boxes: Floats, size: Size) -> Floats:
    """GOT-10k's clipping: the corner moves into the image, then the size is cut to fit."""
    corner = np.clip(boxes[:, :2], 0, size)
    return np.hstack([corner, np.clip(boxes[:, 2:], 0, np.array(size) - corner)])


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
