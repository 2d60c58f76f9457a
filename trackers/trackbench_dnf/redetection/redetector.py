"""The search for a target that is lost or in doubt, and when to believe a match."""

from copy import copy
from math import ceil, log1p
from typing import NamedTuple, cast

import cv2

from trackbench import Frame
from trackbench_dnf.appearance import AppearanceModel, Detection
from trackbench_dnf.arrays import Floats
from trackbench_dnf.exposure import LitFrame
from trackbench_dnf.localisation.short_term import ShortTermTracker
from trackbench_dnf.localisation.size import confined
from trackbench_dnf.parameters import DnfParameters
from trackbench_dnf.redetection.search import FrameSearch
from trackbench_dnf.region import Grid, PatchRegion, Pose

KEPT_SIDE = 1920  # pixels; copying an 8K frame whole would cost more than tracking in it


class Snapshot(NamedTuple):
    """Earlier classifiers, which have not seen whatever the box may have slid onto since."""

    frame: LitFrame
    reduction: int  # of `frame`, which keeps one pixel in so many each way
    pose: Pose
    panned: Floats
    appearance: AppearanceModel

    @classmethod
    def of(cls, frame: LitFrame, short_term: ShortTermTracker) -> "Snapshot":
        reduction = ceil(max(frame.size) / KEPT_SIDE)
        size = [ceil(side / reduction) for side in frame.size]
        pixels = cast(Frame, cv2.resize(frame.pixels, size, interpolation=cv2.INTER_NEAREST))
        kept, appearance = LitFrame(pixels, frame.gains), short_term.appearance.copy()
        return cls(kept, reduction, short_term.pose, short_term.panned, appearance)

    def distractor_at(self, place: Pose, grid: Grid) -> Detection | None:
        """The best box around a place in the saved frame, unless that is the target itself."""
        reduced = Pose(*(value / self.reduction for value in place))
        best = self.appearance.detect(PatchRegion(self.frame, reduced, grid))
        return None if self.pose.holds(best.pose.centre * self.reduction) else best


class DnfRedetector:
    def __init__(
        self, short_term: ShortTermTracker, saved: Snapshot, parameters: DnfParameters
    ) -> None:
        """`short_term` has not yet moved its box to the frame that raised the doubt."""
        self._short_term, self._saved, self._parameters = short_term, saved, parameters
        self._search, self._motion = FrameSearch(parameters), copy(short_term.motion)
        self._expected = short_term.pose._replace(w=saved.pose.w, h=saved.pose.h)
        self._certainty = 1.0 if parameters.prefer_nearby else 0.0  # of the expected place

    def coast(self, frame: LitFrame) -> None:
        """Move the place where the target is expected on by a frame."""
        self._certainty *= 1 - self._parameters.forgetting
        self._motion.ground = self._short_term.motion.ground
        self._expected = confined(self._expected.moved(self._motion.coast()), self._expected, frame)

    def find(
        self, frame: LitFrame, followed: Detection, rival: float, *, is_found: bool
    ) -> Detection | None:
        """The best box at the search's next guess, if it should replace the followed one.

        `rival` is the saved classifiers' relative score for the followed box.
        """
        finder, parameters = self._saved.appearance, self._parameters
        grid = followed.region.grid
        guess = self._search.next_pose(frame, self._expected, finder)
        match = finder.detect(PatchRegion(frame, guess, grid))
        if finder.relative(match.score) > parameters.match:
            # A target between two patches scores low, so it is centred, as the followed box is.
            match = finder.detect(PatchRegion(frame, match.pose, grid))
        score = finder.relative(match.score)
        if followed.pose.holds(match.pose.centre):
            # The box was right after all, so what was learned in doubt can go.
            return match if not is_found and score > parameters.recognised else None
        bar = max(parameters.match, rival + parameters.match_lead)
        if is_found:  # it takes more to displace a box that is still reported
            bar += parameters.match_lead
        farther = self.remoteness(match) - self.remoteness(followed)
        if score <= bar + parameters.far_surcharge * farther:
            return None
        # Some background in a whole frame passes any fixed threshold. So a match must also beat
        # what was in its place while the target was in sight elsewhere.
        place = match.pose.moved(self._saved.panned - self._short_term.panned)
        earlier = self._saved.distractor_at(place, grid)
        is_new = not earlier or score > finder.relative(earlier.score) + parameters.match_lead
        return match if is_new else None

    def remoteness(self, detection: Detection) -> float:
        """The log of its distance from the expected place, which counts for ever less."""
        return self._certainty * log1p(self._expected.distance(detection.pose))
