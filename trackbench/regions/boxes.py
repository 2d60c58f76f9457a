"""Arrays with a row a frame, and overlap and distance between rows of `x, y, w, h` boxes."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
Size = tuple[int, int]
"""Width and height."""


def padded(rows: Floats, length: int) -> Floats:
    """A copy of the rows, followed by NaN rows up to `length`."""
    return np.concatenate([rows, np.full((max(length - len(rows), 0), *rows.shape[1:]), np.nan)])


def round_half_away(values: Floats) -> Floats:
    """MATLAB's `round`. NumPy's takes halves to the even neighbour."""
    return np.asarray(np.sign(values) * np.floor(np.abs(values) + 0.5))


def has_area(boxes: Floats) -> Flags:
    """Which rows are finite and have a positive size."""
    x, y, w, h = boxes.T[:4]  # column by column, which is several times as fast as across rows
    return np.asarray(np.isfinite(x) & np.isfinite(y) & np.isfinite(w + h) & (w > 0) & (h > 0))


def shifted(boxes: Floats, pixels: float) -> Floats:
    """The same boxes counted from another origin."""
    return np.asarray(boxes + np.array([pixels, pixels, 0.0, 0.0]))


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


def whole_pixels(boxes: Floats, size: Size) -> Floats:
    """As VOT's Python toolkit draws boxes: all four numbers are rounded, then each box is cut."""
    whole = boxes.round()
    corner = np.clip(whole[:, :2], 0, size)
    return np.hstack([corner, np.clip(whole[:, :2] + whole[:, 2:], 0, size) - corner])
