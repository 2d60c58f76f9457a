"""How well two masks agree, in area and along their boundaries. All work is on their patches."""

import math

import cv2
import numpy as np

from trackbench.regions.boxes import Floats, Indices, Size
from trackbench.regions.masks import Mask

NO_MASK = Mask(0, 0, np.zeros((0, 0), bool))
_BOUNDARY_TOLERANCE = 0.008
"""DAVIS's, as a share of the image's diagonal."""


def filled(box: Floats) -> Mask:
    """A box in whole pixels as a mask, which takes no memory. It is empty if the box is."""
    x, y, width, height = box.tolist()
    if not (width > 0 and height > 0):
        return NO_MASK
    return Mask(int(x), int(y), np.broadcast_to(True, (int(height), int(width))))


def stretched(mask: Mask, box: Floats) -> Mask:
    """The mask, moved and scaled so that it just fits a box in whole pixels."""
    target = filled(box)
    if not (target.pixels.size and mask.pixels.any()):
        return NO_MASK
    left, top, width, height = cv2.boundingRect(pixels := mask.pixels.astype(np.uint8))
    patch, size = pixels[top : top + height, left : left + width], target.pixels.shape[::-1]
    return target._replace(
        pixels=cv2.resize(patch, size, interpolation=cv2.INTER_NEAREST_EXACT) > 0
    )


def without(mask: Mask, other: Mask) -> Mask:
    """The pixels of `mask` that are not in `other`."""
    pixels = mask.pixels.copy()
    pixels[_window(mask, other)] &= ~other.pixels[_window(other, mask)]
    return mask._replace(pixels=pixels)


def mask_overlap(a: Mask, b: Mask) -> float:
    """Intersection over union, which is DAVIS's J. It is 0 where either mask is empty."""
    shared = np.count_nonzero(a.pixels[_window(a, b)] & b.pixels[_window(b, a)])
    return float(shared and shared / (_area(a) + _area(b) - shared))


def boundary_match(a: Mask, b: Mask, size: Size) -> float:
    """DAVIS's F: the harmonic mean of the shares of each boundary that lie near the other.

    It is 1 where neither mask has a boundary, and 0 where only one has. Both must lie inside an
    image of `size`.
    """
    radius = math.ceil(_BOUNDARY_TOLERANCE * math.hypot(*size))
    stride = size[0] + radius  # so that no search runs from one row into the next
    first, second = (_boundary(mask, size, stride) for mask in (a, b))
    if not (len(first) and len(second)):
        return float(len(first) == len(second))
    precision = _share_near(first, second, radius, stride)
    recall = _share_near(second, first, radius, stride)
    return precision and 2 * precision * recall / (precision + recall)


def _area(mask: Mask) -> int:
    is_filled = mask.pixels.strides == (0, 0) and mask.pixels[:1, :1].all()
    return mask.pixels.size if is_filled else int(np.count_nonzero(mask.pixels))


def _window(mask: Mask, other: Mask) -> tuple[slice, slice]:
    """The rows and columns of one patch that the other covers."""
    top, left = other.y - mask.y, other.x - mask.x
    bottom, right = top + other.pixels.shape[0], left + other.pixels.shape[1]
    return slice(max(top, 0), max(bottom, 0)), slice(max(left, 0), max(right, 0))


def _boundary(mask: Mask, size: Size, stride: int) -> Indices:
    """The pixels unlike their right, lower or lower right neighbour, as `y * stride + x`."""
    if not mask.pixels.size:
        return np.empty(0, np.intp)
    left, top = max(mask.x - 1, 0), max(mask.y - 1, 0)
    right, bottom = mask.x + mask.pixels.shape[1], mask.y + mask.pixels.shape[0]
    canvas = np.zeros((bottom - top + 1, right - left + 1), bool)
    canvas[mask.y - top : -1, mask.x - left : -1] = mask.pixels
    # The image's edge is no boundary.
    if right == size[0]:
        canvas[:, -1] = canvas[:, -2]
    if bottom == size[1]:
        canvas[-1] = canvas[-2]
    flat, width = canvas.ravel(), canvas.shape[1]  # one row is faster than many
    own = flat[: -width - 1]
    differs = (own ^ flat[1:-width]) | (own ^ flat[width:-1]) | (own ^ flat[width + 1 :])
    differs[width - 1 :: width] = False
    points = np.flatnonzero(differs)
    return np.asarray(points + points // width * (stride - width) + (top * stride + left))


def _share_near(points: Indices, others: Indices, radius: int, stride: int) -> float:
    """Search the sorted `others` along each row of a disc. Most points need only its middle row."""
    others, far = np.append(others, np.iinfo(np.intp).max), points
    for rows in (np.zeros((1, 1), int), np.arange(-radius, radius + 1)[:, None]):
        reach = np.sqrt(radius**2 - rows**2).astype(int)
        starts = far + (rows * stride - reach)
        far = far[(others[np.searchsorted(others, starts)] - starts > 2 * reach).all(axis=0)]
    return 1 - len(far) / len(points)
