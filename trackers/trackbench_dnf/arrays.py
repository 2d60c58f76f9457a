"""Names for the array types that the tracker passes around, and quick statistics of them."""

from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
Spectrum = NDArray[np.complex64]

EPSILON = 1e-4  # more than rounding errors, and less than any difference that matters


def share(value: float) -> float:
    """Clipped to the range from 0 to 1."""
    return min(max(value, 0.0), 1.0)


def mean(image: np.ndarray) -> float:
    """Of a map. NumPy's takes several times as long on one so small."""
    return float(cv2.mean(image)[0])


def median(values: Floats) -> Floats:
    """Along the first axis. NumPy's takes several times as long on so few values."""
    return cast(Floats, np.sort(values, axis=0)[len(values) // 2])
