"""The search region: a rectangle of the frame, resampled to a square of fixed size."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from trackbench import Frame
from trackbench_ant.parameters import Parameters

Pair = NDArray[np.float64]
"""(x, y), or (width, height)."""

SQUARING = 0.7
"""How far a long target is squeezed towards a square: 0 keeps its shape."""
_MOST_PIXELS_READ = 2.0
"""For each pixel of the region, along one side. Past it, rows and columns are skipped."""


@dataclass(frozen=True)
class SearchRegion:
    corner: Pair
    """Where the outer corner of its first pixel lies in the frame."""
    scale: Pair
    """Frame pixels to one region pixel."""
    side: int

    @classmethod
    def around(cls, centre: Pair, scale: Pair, side: int) -> "SearchRegion":
        """The nearest region whose edges fall between the pixels that are read."""
        step = np.maximum(np.round(scale / _MOST_PIXELS_READ), 1)
        extent = np.maximum(np.round(scale * side / step), 1) * step
        return cls(np.round(centre - extent / 2), extent / side, side)

    def to_frame(self, point: Pair) -> Pair:
        return self.corner + (point + 0.5) * self.scale

    def from_frame(self, point: Pair) -> Pair:
        return (point - self.corner) / self.scale - 0.5

    def pixels(self, frame: Frame) -> Frame:
        """Its part of the frame, not yet resized. Past the frame's edge, the edge's pixels repeat.

        Only a bounded number of pixels is read, whatever the frame's or target's size.
        """
        step = np.maximum(np.round(self.scale / _MOST_PIXELS_READ), 1)
        shape = np.maximum(np.round(self.scale * self.side / step), 1).astype(int).tolist()
        affine = np.column_stack([np.diag(step), self.corner + step // 2])
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(frame, affine, shape, None, flags, cv2.BORDER_REPLICATE))


def cut(frame: Frame, region: SearchRegion) -> Frame:
    """The region's picture, side x side x 3."""
    # OpenCV's bilinear filter would alias.
    image = Image.fromarray(region.pixels(frame))
    return np.array(image.resize((region.side, region.side), Image.Resampling.BILINEAR))


def region_for(centre: Pair, size: Pair, side: int, p: Parameters) -> SearchRegion:
    """A region of `side` pixels, in which a target of this size is about `target_pixels` across."""
    return SearchRegion.around(centre, scale_for(size, p.target_pixels), side)


def scale_for(size: Pair, target_pixels: float) -> Pair:
    """The scale at which a target of this size covers about `target_pixels` squared."""
    mean = np.sqrt(size.prod())
    return np.asarray(mean * (size / mean) ** SQUARING / target_pixels)
