"""The box's size and shape. The paper's box is fixed.

Optical flow follows quick changes, a scale filter slower ones, and the confidence map says where
the target ends. Each drifts, so the size is also pulled towards one that no learning has touched.
"""

from math import exp, log
from typing import cast

import cv2
import numpy as np

from trackbench_dnf.appearance import AppearanceModel, Detection
from trackbench_dnf.arrays import EPSILON, Floats, mean, share
from trackbench_dnf.exposure import LitFrame
from trackbench_dnf.localisation.motion import zoom
from trackbench_dnf.localisation.scale_filter import ScaleFilter
from trackbench_dnf.parameters import DnfParameters
from trackbench_dnf.region import PART_SIDE, Pose

SMALLEST_SIDE = 8.0  # pixels

_REACH = PART_SIDE - 1  # patches, to each side of the box's edge, that are read


class SizeEstimator:
    def __init__(
        self, first: Detection, scale_filter: ScaleFilter, parameters: DnfParameters
    ) -> None:
        self._parameters, self.last = parameters, first  # the detection that was last sized
        self._shape, self._fill = log(first.pose.w / first.pose.h) / 2, _edge_fill(first)
        self._first_filter = scale_filter
        self._anchor = log(first.pose.side)  # by flow and the first frame's filter alone

    def resized(self, detection: Detection, appearance: AppearanceModel, known: float) -> Pose:
        """The detected pose at its new size, which the appearance's scale filter learns.

        `known` is the first-frame classifiers' relative score for it, or 0 if they were not asked.
        """
        pose, parameters, scale_filter = detection.pose, self._parameters, appearance.scale_filter
        pyramids = scale_filter.pyramids(detection.planes, detection.peak)
        trust = share(appearance.relative(detection.score))
        size, shape = trust * scale_filter.best_change(pyramids)
        size, shape = parameters.size_rate * size, parameters.shape_rate * shape
        # A neighbour fills one end only, so only what both ends show counts.
        ends = (_edge_fill(detection) - self._fill).tolist()
        wider, higher = (parameters.edge_rate * sorted((*pair, 0.0))[1] for pair in ends)
        size, shape = size + (wider + higher) / 2, shape + (wider - higher) / 2
        if parameters.motion:
            flow = zoom(self.last.region, self.last.pose, detection.region, pose, parameters)
            if known > parameters.match:
                # The filter tells about half of a change.
                size_seen = log(pose.side) + 2 * self._first_filter.best_change(pyramids)[0]
                self._anchor += parameters.anchor_rate * share(known) * (size_seen - self._anchor)
            self._anchor += flow
            size += flow + parameters.size_return * (self._anchor - log(pose.side))
        shape -= parameters.aspect_return * (log(pose.w / pose.h) / 2 - self._shape)
        scale_filter.learn(pyramids, np.array([size, shape]), trust * parameters.forgetting)
        self.last = detection
        return pose.scaled(exp(size + shape), exp(size - shape))


def confined(pose: Pose, first: Pose, frame: LitFrame) -> Pose:
    """Keep the centre in the frame, and the size from collapsing or outgrowing the frame."""
    width, height = frame.size
    return Pose(
        min(max(pose.x, 0.0), width),
        min(max(pose.y, 0.0), height),
        min(max(pose.w, min(SMALLEST_SIDE, first.w)), max(width, first.w)),
        min(max(pose.h, min(SMALLEST_SIDE, first.h)), max(height, first.h)),
    )


def _edge_fill(detection: Detection) -> Floats:
    """The confidence at the box's left and right, and top and bottom, over that in its middle."""
    (height, width), (column, row) = detection.region.grid.target_shape, detection.peak
    centre = (column + (width - 1) / 2, row + (height - 1) / 2)
    size = width + 2 * _REACH, height + 2 * _REACH
    around = cv2.getRectSubPix(detection.foreground, size, centre)
    edge = 2 * _REACH  # patches, half of them in the box
    head, middle, tail = slice(edge), slice(edge, -edge), slice(-edge, None)
    places = (middle, head), (middle, tail), (head, middle), (tail, middle), (middle, middle)
    means = np.array([mean(around[place]) for place in places]) - mean(detection.foreground)
    return cast(Floats, (means[:-1] / max(means[-1], EPSILON)).clip(0, 1).reshape(2, 2))
