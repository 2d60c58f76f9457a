"""The search region: a grid of patches in which the target always has the same size."""

from dataclasses import dataclass
from functools import cache, cached_property
from math import cos, hypot, sin, sqrt
from typing import NamedTuple, Self, TypeVar, cast

import cv2
import numpy as np

from trackbench import Box
from trackbench_dnf.arrays import Floats, Integers, Pixels
from trackbench_dnf.exposure import LitFrame

Image = TypeVar("Image", Floats, Pixels)

MAX_PARTS = 30  # with the whole box, a bin's votes fit in 32 bytes, which NumPy gathers fastest
PART_SIDE = 3  # patches
BOX_SIDE = PART_SIDE * sqrt(MAX_PARTS)  # patches, for a square box
PATCH_STEP = 2  # resampled pixels from one patch to the next
ALIASING = 1.5  # frame pixels to a resampled one, above which four samples are averaged
NOISE = 4.0  # grey levels of contrast or change that mean nothing


class Pose(NamedTuple):
    """The target's centre and size in the frame, in pixels."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def of(cls, box: Box) -> Self:
        return cls(box.x + box.w / 2, box.y + box.h / 2, box.w, box.h)

    @property
    def centre(self) -> Floats:
        return np.array([self.x, self.y])

    @property
    def box(self) -> Box:
        return Box(self.x - self.w / 2, self.y - self.h / 2, self.w, self.h)

    def moved(self, shift: Floats) -> "Pose":
        right, down = shift.tolist()
        return Pose(self.x + right, self.y + down, self.w, self.h)

    @property
    def side(self) -> float:
        """Of a square of the same area."""
        return sqrt(self.w * self.h)

    def scaled(self, width: float, height: float) -> "Pose":
        return Pose(self.x, self.y, self.w * width, self.h * height)

    def holds(self, point: Floats) -> bool:
        """Whether this x and y are in the box."""
        return bool((abs(point - self.centre) <= (self.w / 2, self.h / 2)).all())

    def distance(self, other: "Pose") -> float:
        """Between the centres, in this pose's sides."""
        return hypot(other.x - self.x, other.y - self.y) / self.side


@dataclass(frozen=True)
class Grid:
    """The target as rows x columns of parts, with a margin of patches on each side."""

    rows: int
    columns: int
    margin: int

    @classmethod
    def around(cls, box: Box, search_size: float) -> Self:
        """Choose the rows and columns that make the parts nearly square."""
        short = max(PART_SIDE, round(sqrt(MAX_PARTS * min(box.w / box.h, box.h / box.w))))
        long = MAX_PARTS // short
        margin = round((search_size - 1) / 2 * PART_SIDE * sqrt(short * long))
        return cls(short, long, margin) if box.w > box.h else cls(long, short, margin)

    @property
    def parts(self) -> int:
        return self.rows * self.columns

    @cached_property
    def target_shape(self) -> tuple[int, int]:
        return self.rows * PART_SIDE, self.columns * PART_SIDE

    @cached_property
    def shape(self) -> tuple[int, int]:
        height, width = self.target_shape
        return height + 2 * self.margin, width + 2 * self.margin

    def box_at(self, column: float, row: float) -> tuple[slice, slice]:
        """The patches of the box whose top left patch lies here."""
        (height, width), top, left = self.target_shape, round(row), round(column)
        return slice(top, top + height), slice(left, left + width)


class PatchRegion:
    """The frame around a pose, resampled with PATCH_STEP pixels a patch."""

    def __init__(self, frame: LitFrame, pose: Pose, grid: Grid, angle: float = 0.0) -> None:
        self.pose, self.grid = pose, grid
        (rows, columns), (height, width) = grid.shape, grid.target_shape
        self.size = columns * PATCH_STEP, rows * PATCH_STEP
        # The frame's pixels from one of the region's to the next.
        self.step = np.array([pose.w / width, pose.h / height]) / PATCH_STEP
        fine = 2 if self.step.max() > ALIASING else 1
        image = resample(frame.pixels, pose, self.step / fine, np.multiply(self.size, fine), angle)
        image = frame.relit(halve(image) if fine > 1 else image)
        self.grey = cast(Pixels, cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
        self.colours = halve(image)  # one pixel a patch

    def place(self, pose: Pose) -> Floats:
        """The x and y of a pose's centre in the region's pixels."""
        (step_x, step_y), (width, height) = self.step.tolist(), self.size
        x, y = (pose.x - self.pose.x) / step_x, (pose.y - self.pose.y) / step_y
        return np.array([x + (width - 1) / 2, y + (height - 1) / 2])


def resample(image: Pixels, middle: Pose, step: Floats, size: Integers, angle: float = 0) -> Pixels:
    """A picture of this width and height around `middle`, whose pixels are `step` apart."""
    (step_x, step_y), (width, height) = step.tolist(), size.tolist()
    c, s, x, y = cos(angle), sin(angle), step_x * (width - 1) / 2, step_y * (height - 1) / 2
    to_image = [
        [c * step_x, -s * step_y, middle.x - 0.5 - c * x + s * y],
        [s * step_x, c * step_y, middle.y - 0.5 - s * x - c * y],
    ]
    flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    picture = cv2.warpAffine(image, np.array(to_image), (width, height), None, flags, border)
    return cast(Pixels, picture)


@cache
def central_weights(rows: int, columns: int, centrality: float) -> Floats:
    """Weights for a box's cells, row by row, that fall off from its middle and sum to 1."""
    y, x = ((2 * np.arange(count) + 1) / count - 1 for count in (rows, columns))
    weights = np.exp(-centrality * (x**2 + y[:, None] ** 2)).ravel()
    return cast(Floats, (weights / weights.sum()).astype(np.float32))


def halve(image: Image) -> Image:
    return cast(Image, cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def by_patch(image: np.ndarray) -> Floats:
    return cast(Floats, cv2.GaussianBlur(halve(image).astype(np.float32), (3, 3), 0))
