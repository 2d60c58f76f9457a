"""What optical flow between two frames' regions says about the background and the target."""

from math import log

import cv2
import numpy as np

from trackbench_dnf.arrays import EPSILON, Floats, Pixels, median
from trackbench_dnf.parameters import DnfParameters
from trackbench_dnf.region import NOISE, PATCH_STEP, PatchRegion, Pose, by_patch, central_weights

FLOW_POINTS = 5  # each way
FLOW_WINDOW = 8  # pixels around a point on the target, and twice that on the background
FLOW_STEPS = 4  # of Lucas and Kanade's method, and of the robust fit to its flow
INLIER = 0.25  # pixels of error at which a point counts half in that fit

_CRITERIA = cv2.TERM_CRITERIA_COUNT, FLOW_STEPS, 0
_RIDGE = np.diag([1, 1, EPSILON])  # keeps the fit solvable where few points agree
_STEPS = np.arange(1, FLOW_POINTS + 1) / (FLOW_POINTS + 1) - 0.5
_LATTICE = np.stack(np.meshgrid(_STEPS, _STEPS), axis=-1)
_INSIDE = _LATTICE.reshape(-1, 2)
_AROUND = 0.5 + np.vstack([_LATTICE[[0, -1]].reshape(-1, 2), _LATTICE[FLOW_POINTS // 2, [0, -1]]])


def background_motion(
    last: PatchRegion, region: PatchRegion, guess: Floats, parameters: DnfParameters
) -> tuple[Floats, Floats]:
    """The background's shift in the frame's pixels, from a `guess` at it, and each patch's change.

    A change runs from 0, where the patch moved with the background, towards 1.
    """
    scale = region.step / last.step
    corner = last.place(region.pose.moved(-guess)) - scale * region.place(region.pose)
    to_last = np.array([[scale[0], 0, corner[0]], [0, scale[1], corner[1]]])
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, region.size
    before = cv2.warpAffine(last.grey, to_last, size, None, flags, cv2.BORDER_REPLICATE)
    points = _AROUND * size
    followed, flow = _flow(region.grey, before, points, points, levels=2)
    back = median(flow[followed]) if followed.sum() > len(points) / 2 else np.zeros(2)
    to_last[:, 2] += scale * back
    before = region.grey.copy()  # what the last region did not hold counts as unchanged
    cv2.warpAffine(last.grey, to_last, size, before, flags, cv2.BORDER_TRANSPARENT)
    change = by_patch(cv2.absdiff(before, region.grey))
    edges = by_patch(cv2.morphologyEx(region.grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    change /= change + parameters.misalignment * edges + NOISE
    return guess - region.step * back, change


class MotionModel:
    """How the target has been moving, in pixels a frame."""

    def __init__(self, parameters: DnfParameters, ground: Floats | None = None) -> None:
        self._parameters = parameters
        self.ground = np.zeros(2) if ground is None else ground  # the background's last shift
        self.lead: Floats = np.zeros(2)  # how far ahead of its last place to look for the target
        self._over_ground: Floats = np.zeros(2)
        self._steps = 0

    def follow(self, step: Floats) -> None:
        self._steps += 1
        self.lead = (self.lead + step) / 2
        rate = max(self._parameters.velocity_rate, 1 / self._steps)
        self._over_ground = self._over_ground + rate * (step - self.ground - self._over_ground)

    def coast(self) -> Floats:
        """The step of a hidden target: it goes on over the ground, ever more slowly."""
        self._over_ground = self._over_ground * (1 - self._parameters.forgetting)
        return self.ground + self._over_ground


def zoom(
    last: PatchRegion, was: Pose, region: PatchRegion, now: Pose, parameters: DnfParameters
) -> float:
    """The change in the target's log size from `was` to `now`.

    Two bodies that part stretch the box one way only, so only what both axes show counts. The
    answer also shrinks to nothing where the points in the box do not move as one body.
    """
    spokes = _INSIDE * region.grid.target_shape[::-1] * PATCH_STEP
    start, end = spokes + last.place(was), spokes + region.place(now)
    followed, flow = _flow(last.grey, region.grey, start, end, levels=1)
    if len(flow := flow[followed]) < len(spokes) / 2:
        return 0.0
    terms = np.column_stack([spokes[followed], np.ones(len(flow))])
    central = terms.T * central_weights(FLOW_POINTS, FLOW_POINTS, parameters.centrality)[followed]
    errors = np.hypot(*(flow - median(flow)).T)
    for _ in range(FLOW_STEPS - 1):
        weighted = central / (1 + (errors / INLIER) ** 2)
        affine = cv2.solve(weighted @ terms + _RIDGE, weighted @ flow)[1]
        errors = np.hypot(*(flow - terms @ affine).T)
    # The two regions were cut at different sizes, which hides that much of the change.
    across, down = affine[0, 0] + log(now.w / was.w), affine[1, 1] + log(now.h / was.h)
    agreed = sorted((across, down, 0.0))[1]
    return float(agreed / (1 + (median(errors) / parameters.flow_error) ** 2))


def _flow(
    source: Pixels, target: np.ndarray, points: Floats, guesses: Floats, *, levels: int
) -> tuple[np.ndarray, Floats]:
    """Which points could be followed, and how far from their guesses they came down."""
    starts, ends = points.astype(np.float32), guesses.astype(np.float32)
    window, flags = (levels * FLOW_WINDOW,) * 2, cv2.OPTFLOW_USE_INITIAL_FLOW
    found, status, _ = cv2.calcOpticalFlowPyrLK(
        source, target, starts, ends, None, None, window, levels, _CRITERIA, flags
    )
    return status.ravel() > 0, found - guesses
