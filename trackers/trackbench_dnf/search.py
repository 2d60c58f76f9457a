"""The whole-frame search of the LOST state, at a bounded cost a frame."""

from dataclasses import replace
from math import ceil

import numpy as np

from trackbench import Frame
from trackbench_dnf.appearance import Appearance
from trackbench_dnf.localisation import box_scores, find_peak
from trackbench_dnf.region import Grid, Pose

TILE_MARGIN = 36  # patches; a tile holds a box at any of 73 x 73 places


def tile_centres(frame: Frame, last: Pose, tile: Grid) -> list[tuple[float, float]]:
    height, width = frame.shape[:2]
    axes = []
    for side, step in zip((width, height), tile.patch_step(last), strict=True):
        count = ceil(side / (2 * tile.margin * step))
        axes.append((np.arange(count) + 0.5) * side / count)
    x, y = (axis.ravel() for axis in np.meshgrid(*axes))
    order = np.argsort(np.hypot(x - last.x, y - last.y))
    return list(zip(x[order].tolist(), y[order].tolist()))


class FrameSearch:
    def __init__(self, frame: Frame, last: Pose, grid: Grid) -> None:
        self._tile, self._last = replace(grid, margin=TILE_MARGIN), last
        self._centres = tile_centres(frame, last, self._tile)
        self._visits = 0

    def propose(self, frame: Frame, appearance: Appearance) -> tuple[Pose, float]:
        turn, near = divmod(self._visits, 3)
        self._visits += 1
        x, y = (self._last.x, self._last.y) if near == 0 else self._centres[(2 * turn + near - 1) % len(self._centres)]
        pose = replace(self._last, x=x, y=y)
        scores = appearance.observe(frame, pose, self._tile).scores
        peak = find_peak(box_scores(scores, self._tile), 0.0)
        return self._tile.moved(pose, peak.column, peak.row), peak.score
