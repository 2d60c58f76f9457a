"""Small copies of a part of a frame, for comparing pixels on the host."""

import cv2
import numpy as np
from numpy.typing import NDArray

from trackbench import Frame
from trackbench_ant.regions import Pair

Thumbnail = NDArray[np.float32]


def thumbnail(frame: Frame, centre: Pair, extent: Pair, shape: NDArray[np.int_]) -> Thumbnail:
    """It reads four pixels for each of its own, whatever the frame's size."""
    step = extent / (2 * shape)
    affine = np.column_stack([np.diag(step), centre - extent / 2 + step / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    large = cv2.warpAffine(frame, affine, (2 * shape).tolist(), None, flags, cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(large, shape.tolist(), interpolation=cv2.INTER_AREA), np.float32)
