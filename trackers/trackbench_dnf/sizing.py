"""The box's size and shape. The paper's box is fixed.

Optical flow follows quick changes, and drifts. The parts' best layout undoes that drift, as far
as they remember the target. The confidence map at the box's edges says where the target ends.
"""

from functools import cache
from math import exp, log
from typing import cast

import cv2
import numpy as np

from trackbench import Frame
from trackbench_dnf.appearance import Sighting
from trackbench_dnf.arrays import Floats, Integers
from trackbench_dnf.localisation import vertex
from trackbench_dnf.motion import zoom
from trackbench_dnf.region import PART_SIDE, Grid, Pose
from trackbench_dnf.samples import PARTS

# How much of each measurement is taken in a frame.
LAYOUT_RATE = 0.3
EDGE_RATE = 0.09
RETURN = 0.035  # the pull towards the first box's shape

STRETCH = 0.05  # the change of layout that is tried each way
RIVALS_WEIGHT = 0.85  # at 0 the box shrinks, and at 1 it grows over plain ground
SMALLEST_SIDE = 8.0  # pixels
RESTORED = 0.5  # the share of a shrinkage that flow did not see, which the reported box takes back

_REACH = 2  # patches that a layout moves a part, at most
_WINDOW = np.arange(PART_SIDE + 2 * _REACH)


class Sizer:
    def __init__(self, first: Sighting) -> None:
        self._shape = log(first.pose.w / first.pose.h) / 2
        self._fill, self._side = _edge_fill(first), first.pose.side
        self._zoom = 0.0  # the log of the growth that flow has seen since the first frame

    def resized(self, sighting: Sighting, last: Sighting, confidence: float) -> Pose:
        """The sighted pose at its new size. `last` is the last frame's sighting."""
        pose = sighting.pose
        ends = (_edge_fill(sighting) - self._fill).clip(-0.5, 0.5)
        # A neighbour fills one end only, so only what both ends show counts.
        wider, higher = (sorted((*pair, 0.0))[1] for pair in ends.tolist())
        change = EDGE_RATE / 2 * np.array([wider + higher, wider - higher])
        change += STRETCH * _best_layout(sighting) * LAYOUT_RATE
        # Covered parts say little about the size.
        size, shape = (change * min(max(confidence, 0), 1) ** 2).tolist()
        if sighting.change is not None:
            flow = zoom(last.region, last.pose, sighting.region, pose)
            size, self._zoom = size + flow, self._zoom + flow
        shape -= RETURN * (log(pose.w / pose.h) / 2 - self._shape)
        return pose.scaled(exp(size + shape), exp(size - shape))

    def whole(self, core: Pose) -> Pose:
        """The box to report. The followed one closes in on the part that is easiest to tell."""
        unseen = max(min(self._zoom, 0) - log(core.side / self._side), 0)
        return core.scaled(exp(RESTORED * unseen), exp(RESTORED * unseen))


def confined(pose: Pose, first: Pose, frame: Frame) -> Pose:
    """Keep the centre in the frame, and the size from collapsing or outgrowing the frame."""
    height, width = frame.shape[:2]
    return Pose(
        min(max(pose.x, 0.0), width),
        min(max(pose.y, 0.0), height),
        min(max(pose.w, min(SMALLEST_SIDE, first.w)), max(width, first.w)),
        min(max(pose.h, min(SMALLEST_SIDE, first.h)), max(height, first.h)),
    )


def _edge_fill(sighting: Sighting) -> Floats:
    """The confidence at the box's left and right, and top and bottom, over that in its middle."""
    (height, width), (column, row) = sighting.region.grid.target_shape, sighting.peak
    centre = (column + (width - 1) / 2, row + (height - 1) / 2)
    around = cv2.getRectSubPix(sighting.foreground, (2 * width, 2 * height), centre)
    around -= sighting.foreground.mean()
    across = around[height * 3 // 5 : -(height * 3 // 5)].mean(axis=0)
    down = around[:, width * 3 // 5 : -(width * 3 // 5)].mean(axis=1)
    means = np.array([_edge_and_middle(len(profile)) @ profile for profile in (across, down)])
    return cast(Floats, means[:, :2] / np.maximum(means[:, 2:], 0.1))


@cache
def _edge_and_middle(length: int) -> Floats:
    """Weights that average a profile twice as long as the box, at the box's ends and middle."""
    place = (np.arange(length) + 0.5 - length / 2) / (length / 4)
    ends = np.exp(-0.5 * ((place - [[-1], [1]]) / 0.17) ** 2)
    weights = np.vstack([ends, abs(place) < 0.6])
    return cast(Floats, weights / weights.sum(axis=1, keepdims=True))


def _best_layout(sighting: Sighting) -> Floats:
    """The size and the shape at which the parts score best, each from -1 to 1 STRETCH."""
    grid, maps = sighting.region.grid, sighting.maps[PARTS]
    offsets, moves = _layouts(grid)
    places = offsets + np.array(sighting.peak[::-1])[:, None]
    limit = np.array(grid.shape)[:, None] - len(_WINDOW)
    corners = np.minimum(np.maximum(places.round().astype(int) - _REACH, 0), limit)
    rows, columns = corners[..., None] + _WINDOW
    patches = rows[:, :, None] * grid.shape[1] + columns[:, None]
    # Any part scores higher on the target than off it, which would shrink the box for ever.
    # Its lead over the other parts at the same patch is free of that.
    own = maps.take(patches + np.arange(grid.parts)[:, None, None] * maps[0].size)
    lead = own - RIVALS_WEIGHT * maps.mean(axis=0).take(patches)
    middles = (places - corners + (PART_SIDE - 1) / 2)[..., None] + moves
    down, across = ((PART_SIDE + 1) / 2 - abs(_WINDOW - middles[..., None])).clip(0, 1)
    same, *others = (((down @ lead) * across).sum(axis=(0, 2)) / grid.parts).tolist()
    return np.array(
        [vertex(less, same, more) for less, more in zip(others[:2], others[2:], strict=True)]
    )


@cache
def _layouts(grid: Grid) -> tuple[Integers, Floats]:
    """The parts' rows and columns in the box, and their moves in each layout that is tried."""
    offsets = np.indices((grid.rows, grid.columns)).reshape(2, -1) * PART_SIDE
    y, x = (offsets - offsets.mean(axis=1, keepdims=True)) * STRETCH
    more = np.array([(y, x), (-y, x)])  # larger, wider
    return offsets, np.concatenate([0 * more[:1], -more, more]).transpose(1, 2, 0)
