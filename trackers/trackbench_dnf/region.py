"""The search region: a grid of patches in which the target always has the same size."""

from dataclasses import dataclass, replace
from math import hypot, sqrt
from typing import Self

import cv2
import numpy as np

from trackbench import Box, Frame
from trackbench_dnf.arrays import Floats

MAX_PARTS = 30  # with the whole box, a bin's votes fit in 32 bytes, which NumPy gathers fastest
PART_SIDE = 4  # patches
PATCH_STEP = 2  # resampled pixels from one patch to the next
OVERSAMPLING = 2  # against aliasing, at a cost that does not grow with the target


@dataclass(frozen=True)
class Pose:
    """The target's centre and size in the frame, in pixels."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def of(cls, box: Box) -> Self:
        return cls(box.x + box.w / 2, box.y + box.h / 2, box.w, box.h)

    @property
    def box(self) -> Box:
        return Box(self.x - self.w / 2, self.y - self.h / 2, self.w, self.h)

    def distance(self, other: "Pose") -> float:
        """Between the centres, in this pose's widths and heights."""
        return hypot((other.x - self.x) / self.w, (other.y - self.y) / self.h)


@dataclass(frozen=True)
class Grid:
    """The target as rows x columns of parts, with a margin of patches on each side."""

    rows: int
    columns: int
    margin: int

    @classmethod
    def around(cls, box: Box, search_size: float) -> Self:
        """Choose the rows and columns that make the parts nearly square."""
        short = max(3, round(sqrt(MAX_PARTS * min(box.w / box.h, box.h / box.w))))
        long = MAX_PARTS // short
        margin = round((search_size - 1) / 2 * PART_SIDE * sqrt(short * long))
        return cls(short, long, margin) if box.w > box.h else cls(long, short, margin)

    @property
    def parts(self) -> int:
        return self.rows * self.columns

    @property
    def target_shape(self) -> tuple[int, int]:
        return self.rows * PART_SIDE, self.columns * PART_SIDE

    @property
    def shape(self) -> tuple[int, int]:
        height, width = self.target_shape
        return height + 2 * self.margin, width + 2 * self.margin

    def patch_step(self, pose: Pose) -> tuple[float, float]:
        """The frame's pixels from one patch to the next, in x and y."""
        height, width = self.target_shape
        return pose.w / width, pose.h / height

    def moved(self, pose: Pose, column: float, row: float) -> Pose:
        """The pose whose top left patch lies at this place in the region around `pose`."""
        step_x, step_y = self.patch_step(pose)
        x, y = (column - self.margin) * step_x, (row - self.margin) * step_y
        return replace(pose, x=pose.x + x, y=pose.y + y)

    def crop(self, image: Floats, column: int, row: int) -> Floats:
        """The pixels of a resampled region in the box whose top left patch lies here."""
        height, width = self.target_shape
        corner = image[row * PATCH_STEP :, column * PATCH_STEP :]
        return corner[: height * PATCH_STEP, : width * PATCH_STEP]

    def resample(self, frame: Frame, pose: Pose) -> Floats:
        """The RGB region around `pose`, with PATCH_STEP pixels a patch."""
        density = PATCH_STEP * OVERSAMPLING
        height, width = (side * density for side in self.shape)
        step_x, step_y = (step / density for step in self.patch_step(pose))
        to_frame = np.array(
            [
                [step_x, 0, pose.x - 0.5 - step_x * (width - 1) / 2],
                [0, step_y, pose.y - 0.5 - step_y * (height - 1) / 2],
            ]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        image = cv2.warpAffine(
            frame, to_frame, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        size = (width // OVERSAMPLING, height // OVERSAMPLING)
        return cv2.resize(image, size, interpolation=cv2.INTER_AREA).astype(np.float32)
