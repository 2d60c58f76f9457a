"""Patch features (section 3.2.1): EOH, Haar or LBP, each joined with the patch's mean colour.

A kind maps a grey image to a stack of per-pixel responses, which are then averaged over patches.
"""

from collections.abc import Callable
from typing import cast

import cv2
import numpy as np

from trackbench_dnf.arrays import EPSILON, Floats, Integers, Pixels
from trackbench_dnf.region import BOX_SIDE, NOISE, PatchRegion, halve

ORIENTATIONS = 8
CONTRAST_WINDOW = (round(BOX_SIDE) | 1,) * 2  # pixels: edge strength is normalised over half a box
LBP_RING = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]

_ANGLES = np.arange(ORIENTATIONS) * 2 * np.pi / ORIENTATIONS
# Applied to (gx, gy, magnitude), a row is positive only between its neighbours' orientations.
_ORIENTATION_BINS = np.array(
    [[np.cos(angle), np.sin(angle), -np.cos(_ANGLES[1])] for angle in _ANGLES], np.float32
)
_STEP, _BAR, _FLAT = np.array([[-1, -1, 0, 1, 1], [-1, -1, 4, -1, -1], [0, 1, 1, 1, 0]], np.float32)
_HAAR_FILTERS = [(_STEP, _FLAT), (_FLAT, _STEP), (_BAR, _FLAT), (_FLAT, _BAR)]
_HAAR_NOISE = NOISE * float(_STEP.clip(0).sum() * _FLAT.sum())  # the answer to so faint an edge


def edge_orientations(grey: Floats) -> Floats:
    """EOH: the gradient's strength in each of eight directions, over the local contrast."""
    gx, gy = cv2.Sobel(grey, -1, 1, 0, ksize=1), cv2.Sobel(grey, -1, 0, 1, ksize=1)
    magnitude = _magnitude(gx, gy)
    gradient = np.array([gx, gy, magnitude], np.float32)
    gradient /= cv2.blur(magnitude, CONTRAST_WINDOW) + NOISE
    return _rectified((_ORIENTATION_BINS @ gradient.reshape(3, -1)).reshape(-1, *grey.shape))


def haar_responses(grey: Floats) -> Floats:
    """Haar: two steps and two bars over the local contrast, split into light and dark."""
    responses = np.empty((2 * len(_HAAR_FILTERS), *grey.shape), np.float32)
    light, dark = responses.reshape(2, -1, *grey.shape)
    for response, kernels in zip(light, _HAAR_FILTERS, strict=True):
        cv2.sepFilter2D(grey, -1, *kernels, dst=response)
    light /= cv2.blur(_magnitude(light[0], light[1]), CONTRAST_WINDOW) + _HAAR_NOISE
    np.negative(light, out=dark)
    return _rectified(responses)


def binary_patterns(grey: Floats) -> Floats:
    """LBP: the pattern's eight bits, each set where that neighbour is brighter."""
    height, width = grey.shape
    padded = cv2.copyMakeBorder(grey, 2, 2, 2, 2, cv2.BORDER_REPLICATE)
    centre = grey + NOISE / 2
    bits = [padded[2 + 2 * y :, 2 + 2 * x :][:height, :width] > centre for y, x in LBP_RING]
    return np.array(bits).astype(np.float32)


KINDS: dict[str, Callable[[Floats], Floats]] = {
    "eoh": edge_orientations,
    "haar": haar_responses,
    "lbp": binary_patterns,
}


def is_grey(image: Pixels) -> bool:
    """True when the channels differ by no more than compression noise."""
    return bool(np.ptp(image, axis=2).max() <= NOISE)


def patch_features(region: PatchRegion, kind: str, radius: int, *, colour: bool) -> Floats:
    """Describe each patch of a region. Returns dimensions x patches."""
    grey = region.grey.astype(np.float32)
    colours = region.colours.transpose(2, 0, 1)[: 3 if colour else 1]
    # Planes are filtered as one tall image, which is several times as quick. The root keeps one
    # strong edge from outweighing the rest of a patch.
    responses = halve(KINDS[kind](grey).reshape(-1, grey.shape[1]))
    planes = np.concatenate([*colours, cv2.sqrt(responses)], dtype=np.float32)
    # Patches are two pixels apart, so a patch of this radius spans as many grid points.
    means = cv2.GaussianBlur(planes, (radius, radius), 0).reshape(-1, *region.grid.shape)
    if mixed := radius // 2:  # rows that took in the neighbouring plane
        means[:, :mixed], means[:, -mixed:] = means[:, mixed, None], means[:, -mixed - 1, None]
    return cast(Floats, means.reshape(len(means), -1))


def _magnitude(x: np.ndarray, y: np.ndarray) -> Floats:
    """OpenCV's own rounds differently with the arrays' addresses, and so from run to run."""
    return cast(Floats, cv2.sqrt(x * x + y * y))


def _rectified(planes: Floats) -> Floats:
    """Set negative values to 0, in place."""
    rows = planes.reshape(len(planes), -1)
    cv2.threshold(rows, 0, 0, cv2.THRESH_TOZERO, dst=rows)
    return planes


class Quantiser:
    """Cuts each dimension into bins that the first frame's patches fill equally."""

    def __init__(self, features: Floats, bins: int) -> None:
        edges = np.quantile(features, np.arange(1, bins) / bins, axis=1, keepdims=True)
        # The offset keeps rounding errors from splitting a run of equal values.
        self._edges = (edges + EPSILON).astype(np.float32)

    def __call__(self, features: Floats) -> Integers:
        """Each feature's bin, as dimensions x patches."""
        return cast(Integers, (features > self._edges).view(np.uint8).sum(axis=0, dtype=np.uint8))
