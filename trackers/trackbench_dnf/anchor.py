"""The first frame's classifiers: the only ones that were trained on a box known to be right."""

from trackbench import Frame
from trackbench_dnf.appearance import Appearance, Sighting
from trackbench_dnf.confidence import USUAL_RATE
from trackbench_dnf.lost import ELSEWHERE, MATCH
from trackbench_dnf.region import Region

CHECK_INTERVAL = 4  # frames
TRIAL_SIZE = 1.13
TRIAL_LEAD = 0.04


class Anchor:
    def __init__(self, first: Appearance) -> None:
        self._first = first
        self.familiarity = 0.0  # the running mean of their confidence in the followed box
        self._latest, self._frames = 0.0, 0

    def jump(self) -> None:
        """The box has moved to something else, so earlier checks say nothing of it."""
        self._frames = 0

    def check(self, followed: Sighting) -> None:
        checks, wait = divmod(self._frames, CHECK_INTERVAL)
        self._frames += 1
        if not wait:
            self._latest = self._first.recognises(followed)
            rate = max(USUAL_RATE * CHECK_INTERVAL, 1 / (checks + 1))
            self.familiarity += rate * (self._latest - self.familiarity)

    def undo_drift(self, frame: Frame, followed: Sighting) -> Sighting | None:
        """In the frame of a check, a box of another size if they know it better.

        The latest classifiers cannot tell, since they learn any size that they are given.
        """
        checks, wait = divmod(self._frames - 1, CHECK_INTERVAL)
        if wait:
            return None
        size = TRIAL_SIZE if checks % 2 else 1 / TRIAL_SIZE
        region = Region(frame, followed.pose.scaled(size, size), followed.region.grid)
        trial = self._first.look(region)
        is_better = self._first.confidence(trial.score) > max(self._latest + TRIAL_LEAD, MATCH)
        return trial if is_better and followed.pose.distance(trial.pose) < ELSEWHERE else None
