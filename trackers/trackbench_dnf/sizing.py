"""The box's size, from the spacing at which its parts score best. The paper's box is fixed."""

from math import exp, log
from typing import cast

import numpy as np

from trackbench import Frame
from trackbench_dnf.arrays import Floats
from trackbench_dnf.localisation import Peak, vertex
from trackbench_dnf.region import PART_SIDE, Grid, Pose
from trackbench_dnf.samples import PARTS

STRETCH = 0.05  # the change of log size that is tried each way
SIZE_RATE = 0.4
ASPECT_RATE = 0.12
ASPECT_RETURN = 0.03  # a frame's pull towards the first box's shape
RIVALS_WEIGHT = 0.8  # at 0 the box shrinks, and at 1 it grows over plain ground
SMALLEST_SIDE = 8.0  # pixels


def resized(
    pose: Pose, first: Pose, scores: Floats, peak: Peak, grid: Grid, confidence: float
) -> Pose:
    """Move the size and the shape towards the spacing at which the parts score best."""
    offsets = np.indices((grid.rows, grid.columns)).reshape(2, -1).T * PART_SIDE
    spokes = (offsets - offsets.mean(axis=0)) * STRETCH
    stretches = np.array([(-1, -1), (0, 0), (1, 1), (1, -1), (-1, 1)])[:, None]
    corners = offsets + spokes * stretches + (peak.row, peak.column)
    smaller, same, larger, narrower, wider = _part_scores(scores, corners).tolist()
    step = STRETCH * min(confidence, 1) ** 2  # covered parts say little about the size
    size = SIZE_RATE * step * vertex(smaller, same, larger)
    aspect = ASPECT_RATE * step * vertex(narrower, same, wider)
    aspect -= ASPECT_RETURN * log(pose.w / pose.h * first.h / first.w) / 2
    return Pose(pose.x, pose.y, pose.w * exp(size + aspect), pose.h * exp(size - aspect))


def confined(pose: Pose, first: Pose, frame: Frame) -> Pose:
    """Keep the centre in the frame, and the size from collapsing or outgrowing the frame."""
    height, width = frame.shape[:2]
    return Pose(
        min(max(pose.x, 0.0), width),
        min(max(pose.y, 0.0), height),
        min(max(pose.w, min(SMALLEST_SIDE, first.w)), max(width, first.w)),
        min(max(pose.h, min(SMALLEST_SIDE, first.h)), max(height, first.h)),
    )


def _part_scores(scores: Floats, corners: Floats) -> Floats:
    """How well each layout of parts fits. `corners` is layouts x parts x (row, column)."""
    layouts, parts = corners.shape[:2]
    # Any part scores higher on the target than off it, which would shrink the box for ever.
    # Its lead over the other parts at the same patch is free of that.
    mean = scores.reshape(-1, parts + 1)[:, PARTS] @ np.full(
        parts, RIVALS_WEIGHT / parts, np.float32
    )
    start = np.floor(corners)
    span = np.arange(PART_SIDE + 1)
    rows = np.clip(start[..., :1].astype(int) + span, 0, scores.shape[0] - 1)[..., :, None]
    columns = np.clip(start[..., 1:].astype(int) + span, 0, scores.shape[1] - 1)[..., None, :]
    patches = rows * scores.shape[1] + columns
    own = scores.take(patches * (parts + 1) + np.arange(1, parts + 1)[:, None, None])
    lead = own - mean.take(patches)
    cover = np.ones((layouts, parts, 2, PART_SIDE + 1))  # how much of each patch the part covers
    cover[..., -1] = corners - start
    cover[..., 0] -= cover[..., -1]
    return cast(Floats, np.einsum("lpyx,lpy,lpx->l", lead, cover[:, :, 0], cover[:, :, 1]) / parts)
