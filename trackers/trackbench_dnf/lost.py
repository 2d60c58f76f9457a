"""The search for a target that is lost or in doubt, and when to believe a match."""

from copy import copy
from dataclasses import replace
from math import log1p

from trackbench import Frame
from trackbench_dnf.appearance import Appearance, Sighting
from trackbench_dnf.follower import Follower
from trackbench_dnf.memory import Memory
from trackbench_dnf.options import DnfOptions
from trackbench_dnf.region import Region
from trackbench_dnf.search import FrameSearch
from trackbench_dnf.sizing import confined

MATCH = 0.4  # the least confidence of the remembered classifiers in a match
LEAD = 0.1  # by which it must beat the followed box, and what was in its place before
FOUND_MARGIN = 0.1  # on both, to displace a box that is still reported
ELSEWHERE = 0.5  # boxes between two places that are not the same
RECENT_TURNS, TURNS = 8, 12  # the rest of the guesses are the first frame's classifiers'

# A target that was just lost is probably on its course, and a match far away a look-alike.
FAR_SURCHARGE = 0.1  # for each e-fold of the distance in boxes
PATIENCE = 50  # frames over which its course ceases to matter


class Lost:
    def __init__(self, follower: Follower, memory: Memory, options: DnfOptions) -> None:
        """The follower has not yet moved its box to the frame that raised the doubt."""
        self._follower, self._memory, self._options = follower, memory, options
        self._search, self._grid = FrameSearch(options), follower.last.region.grid
        self._course = copy(follower.course)
        self._expected = replace(memory.recent.pose, x=follower.pose.x, y=follower.pose.y)
        self.frames = self._turn = 0

    def coast(self, frame: Frame) -> None:
        """Move the place where the target is expected on by a frame."""
        self.frames += 1
        self._course.ground = self._follower.course.ground
        self._expected = confined(self._expected.moved(self._course.coast()), self._expected, frame)

    def examine(self, frame: Frame) -> tuple[Appearance, Sighting]:
        """The best box at the search's next guess, with the classifiers that chose it."""
        is_first = self._turn % TURNS >= RECENT_TURNS
        finder = self._memory.first if is_first else self._memory.recent.appearance
        self._turn += 1
        pose = self._search.next_pose(frame, self._expected, finder)
        return finder, finder.look(Region(frame, pose, self._grid))

    def prefers(self, match: Sighting, followed: Sighting, is_found: bool) -> bool:
        """Whether the match is the target, rather than the box that is being followed."""
        if followed.pose.distance(match.pose) < ELSEWHERE:
            return False
        confidence = self._memory.recognises(match)
        margin = FOUND_MARGIN * is_found
        if confidence <= MATCH + margin + self._surcharge(match):
            return False
        rival = self._memory.recognises(followed) + margin
        return confidence > rival + LEAD and self.is_new(match, confidence)

    def is_new(self, match: Sighting, confidence: float) -> bool:
        """Whether the match beats what was in its place while the target was in sight elsewhere.

        Some background in a whole frame passes any fixed threshold.
        """
        then = self._memory.recent
        place = match.pose.moved(then.panned - self._follower.panned)
        twin = then.appearance.look(Region(then.frame, place, self._grid))
        was_target = then.pose.distance(twin.pose) <= ELSEWHERE
        return was_target or confidence > self._memory.recognises(twin) + LEAD

    def _surcharge(self, match: Sighting) -> float:
        freshness = max(1 - self.frames / PATIENCE, 0) * self._options.prefer_nearby
        return FAR_SURCHARGE * freshness * log1p(self._expected.distance(match.pose))
