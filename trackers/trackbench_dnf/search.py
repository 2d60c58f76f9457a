"""The whole-frame search of the LOST state, which classifies one tile of fixed cost a frame."""

from collections import deque
from dataclasses import replace
from itertools import cycle
from math import ceil
from typing import cast

import cv2
import numpy as np

from trackbench import Frame
from trackbench_dnf.colours import ColourCell, shares
from trackbench_dnf.localisation import box_means
from trackbench_dnf.region import Grid, Pose

TILE_MARGIN = 32  # patches; a tile tries the box at 65 x 65 places
COARSE_TARGET = 4  # samples across the target in the coarse pass
COARSE_WINDOW = 256  # the most samples across one coarse pass
REMEMBERED_GUESSES = 5


def raster_centre(turn: int, frame: Frame, width: float, height: float) -> tuple[float, float]:
    """The centre of one of the windows of this size that cover the frame, taken in turn."""
    rows, columns = ceil(frame.shape[0] / height), ceil(frame.shape[1] / width)
    row, column = divmod(turn % (rows * columns), columns)
    return (column + 0.5) * frame.shape[1] / columns, (row + 0.5) * frame.shape[0] / rows


class FrameSearch:
    """Places the tile in turn at the last pose, at a guess by colour, and next in a sweep."""

    def __init__(self, grid: Grid, colours: ColourCell, *, sweep: bool) -> None:
        self.tile = replace(grid, margin=TILE_MARGIN)
        self._colours = colours
        self._turn = -1
        self._guesses: deque[tuple[float, float]] = deque(maxlen=REMEMBERED_GUESSES)
        self._sources = cycle(("last", "colour", "sweep") if sweep else ("last", "colour"))

    def next_pose(self, frame: Frame, last: Pose) -> Pose:
        match next(self._sources):
            case "last":
                self._turn += 1
                return last
            case "colour":
                x, y = self._guess_by_colour(frame, last)
            case _:
                x, y = raster_centre(self._turn, frame, *self._tile_reach(last))
        return replace(last, x=x, y=y)

    def _tile_reach(self, last: Pose) -> tuple[float, float]:
        step_x, step_y = self.tile.patch_step(last)
        return 2 * TILE_MARGIN * step_x, 2 * TILE_MARGIN * step_y

    def _guess_by_colour(self, frame: Frame, last: Pose) -> tuple[float, float]:
        """The coarse pass: the box, away from recent guesses, that has most of the target's
        colours and least of the frame's."""
        step = np.array([last.w, last.h]) / COARSE_TARGET
        samples = np.minimum(np.ceil(frame.shape[1::-1] / step), COARSE_WINDOW)
        centre = raster_centre(self._turn, frame, *(samples * step))
        samples += COARSE_TARGET  # windows overlap by one target
        origin = centre - samples * step / 2
        to_frame = np.column_stack([np.diag(step), origin + step / 2 - 0.5])
        flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, samples.astype(int).tolist()
        coarse = cv2.warpAffine(frame, to_frame, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        answers = self._colours.answers(cast(Frame, coarse), shares(cast(Frame, coarse)))
        boxes = box_means(answers + 1, COARSE_TARGET, COARSE_TARGET)
        xs = origin[0] + (np.arange(boxes.shape[1]) + COARSE_TARGET / 2) * step[0]
        ys = origin[1] + (np.arange(boxes.shape[0]) + COARSE_TARGET / 2) * step[1]
        reach_x, reach_y = self._tile_reach(last)
        for x, y in self._guesses:
            boxes[np.ix_(abs(ys - y) < reach_y / 2, abs(xs - x) < reach_x / 2)] /= 2
        row, column = divmod(int(boxes.argmax()), len(xs))
        self._guesses.append((float(xs[column]), float(ys[row])))
        return self._guesses[-1]
