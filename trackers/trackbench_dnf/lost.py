"""The LOST state: where to look for the target, and when to believe that it is back."""

from dataclasses import replace

import numpy as np

from trackbench import Frame
from trackbench_dnf.appearance import Appearance, Sighting
from trackbench_dnf.options import DnfOptions
from trackbench_dnf.region import Grid, Pose
from trackbench_dnf.search import FrameSearch

FIRST_TURNS = 0.25  # the share of tiles that the first frame's classifiers examine
SIZES = (1.0, 1.0, 0.75, 1.33)  # the target may come back nearer or farther

# These serve `prefer_nearby`. A target that was just lost is probably where it was, only changed
# or covered, and a good match far away is probably a look-alike.
PATIENCE = 20  # frames over which both thresholds ease
NEARBY_FROM, NEARBY_TO = 1.2, 0.73  # the threshold around the last box, as multiples of TH1
FAR_SURCHARGE = 0.2  # on TH2, for each of the first two boxes of distance
TRACE = 0.25  # the least confidence at which the search stays centred on the best nearby box


class Lost:
    def __init__(
        self, appearance: Appearance, grid: Grid, options: DnfOptions, rng: np.random.Generator
    ) -> None:
        self._options, self._rng = options, rng
        self._search = FrameSearch(grid, appearance.colours, sweep=True)
        self._caution = 1.0  # falls to 0

    @property
    def nearby_threshold(self) -> float:
        """The confidence at which a box in the usual search region is the target."""
        if not self._options.prefer_nearby:
            return self._options.found_threshold
        return self._options.lost_threshold * (
            NEARBY_TO + (NEARBY_FROM - NEARBY_TO) * self._caution
        )

    def follows(self, confidence: float) -> bool:
        """Whether a nearby box that is too faint to report should still move the search."""
        return self._options.prefer_nearby and confidence > TRACE

    def search(
        self, frame: Frame, last: Pose, latest: Appearance, first: Appearance
    ) -> tuple[Appearance, Sighting] | None:
        """Examine one tile. Returns the target, with the classifiers that recognised it."""
        appearance = first if self._rng.random() < FIRST_TURNS else latest
        pose = self._search.next_pose(frame, last)
        if self._options.scale:
            factor = float(self._rng.choice(SIZES))
            pose = replace(pose, w=pose.w * factor, h=pose.h * factor)
        sighting = appearance.look(frame, pose, self._search.tile)
        threshold = self._options.found_threshold
        if self._options.prefer_nearby:
            threshold += FAR_SURCHARGE * self._caution * min(last.distance(sighting.pose), 2)
        self._caution = max(self._caution - 1 / PATIENCE, 0)
        is_found = appearance.confidence(sighting.peak.score) > threshold
        return (appearance, sighting) if is_found else None
