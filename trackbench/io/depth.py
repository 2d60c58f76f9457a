"""From frames deeper than 8 bits to 8, by one scale for a whole sequence."""

from collections.abc import Iterable
from typing import Any, NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from trackbench.tracker import Frame

SAMPLED_FRAMES = 32
_FULL = 65535


class Scale(NamedTuple):
    """The values that become 0 and 255."""

    low: float
    high: float

    @classmethod
    def fitting(cls, samples: Iterable[NDArray[Any]]) -> "Scale":
        """The range that the samples span, without stuck pixels where those would double it."""
        ranges, is_widened = [], True
        for image in samples:
            is_widened = is_widened and image.dtype == np.uint16 and not (image % 257).any()
            values = np.nan_to_num(image.astype(np.float32), nan=0, posinf=0, neginf=0)
            smooth = cv2.medianBlur(values, 3)
            ranges.append((values.min(), smooth.min(), smooth.max(), values.max()))
        if is_widened:  # 8 bits, stored in 16
            return cls(0, _FULL)
        lowest, low, _, _ = np.min(ranges, axis=0).tolist()
        _, _, high, highest = np.max(ranges, axis=0).tolist()
        if 0 < 2 * (high - low) < highest - lowest:
            return cls(low, high)
        return cls(lowest, highest) if highest > lowest else cls(0, _FULL)

    def applied(self, image: NDArray[Any]) -> Frame:
        levels = (image.astype(np.float32) - self.low) * (255 / (self.high - self.low))
        return cast(Frame, np.rint(np.nan_to_num(levels).clip(0, 255)).astype(np.uint8))
