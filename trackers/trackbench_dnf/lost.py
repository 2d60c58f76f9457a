"""The search for a target that is lost or in doubt, and when to believe a match."""

from copy import copy
from dataclasses import replace
from math import log1p

from trackbench import Frame
from trackbench_dnf.appearance import Appearance, Sighting
from trackbench_dnf.follower import Follower
from trackbench_dnf.memory import Moment
from trackbench_dnf.motion import DRAG
from trackbench_dnf.options import DnfOptions
from trackbench_dnf.region import Region
from trackbench_dnf.search import FrameSearch
from trackbench_dnf.sizing import confined

MATCH = 0.4  # the least confidence of the remembered classifiers in a match
LEAD = 0.1  # by which it must beat the followed box, and what was in its place before
CONFIRMED = 0.7  # their confidence in the followed box that ends the doubt
ELSEWHERE = 0.5  # boxes between two places that are not the same
FAR_SURCHARGE = 0.2  # for each e-fold by which a match is farther off course than the followed box


class Lost:
    def __init__(self, follower: Follower, then: Moment, options: DnfOptions) -> None:
        """The follower has not yet moved its box to the frame that raised the doubt."""
        self._follower, self._then = follower, then
        self._search, self._grid = FrameSearch(options), follower.last.region.grid
        self._surcharge = FAR_SURCHARGE * options.prefer_nearby
        self._course = copy(follower.course)
        self._expected = replace(follower.pose, w=then.pose.w, h=then.pose.h)

    def coast(self, frame: Frame) -> None:
        """Move the place where the target is expected on by a frame."""
        self._surcharge *= 1 - DRAG  # the course says ever less
        self._course.ground = self._follower.course.ground
        self._expected = confined(self._expected.moved(self._course.coast()), self._expected, frame)

    def examine(self, frame: Frame) -> tuple[Appearance, Sighting]:
        """The best box at the search's next guess, with the classifiers that chose it."""
        finder = self._then.appearance
        pose = self._search.next_pose(frame, self._expected, finder)
        return finder, finder.look(Region(frame, pose, self._grid))

    def prefers(self, match: Sighting, followed: Sighting, is_found: bool) -> bool:
        """Whether to go on from the match, rather than from the box that is being followed."""
        if followed.pose.distance(match.pose) < ELSEWHERE:
            # The box was right after all, so what was learned in doubt can go.
            return not is_found and self._then.appearance.confidence(match.score) > CONFIRMED
        confidence, rival = map(self._then.appearance.recognises, (match, followed))
        bar = max(MATCH, rival + LEAD) + LEAD * is_found  # more, to displace a box still reported
        farther = self._off_course(match) - self._off_course(followed)
        return confidence > bar + self._surcharge * farther and self.is_new(match, confidence)

    def is_new(self, match: Sighting, confidence: float) -> bool:
        """Whether the match beats what was in its place while the target was in sight elsewhere.

        Some background in a whole frame passes any fixed threshold.
        """
        then = self._then
        place = match.pose.moved(then.panned - self._follower.panned)
        twin = then.appearance.look(Region(then.frame, place, self._grid))
        was_target = then.pose.distance(twin.pose) <= ELSEWHERE
        return was_target or confidence > self._then.appearance.recognises(twin) + LEAD

    def _off_course(self, sighting: Sighting) -> float:
        return log1p(self._expected.distance(sighting.pose))
