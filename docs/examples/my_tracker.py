from dataclasses import dataclass

import cv2

from trackbench import Box, Estimate, Frame, Tracker, option


class TemplateTracker(Tracker):
    """Looks for the first frame's patch in each new frame."""

    deterministic = True

    @dataclass(frozen=True)
    class Options:
        min_match: float = option(0.5, "a weaker match means lost", search=(0.1, 0.9))

    def init(self, frame: Frame, box: Box) -> None:
        x, y, w, h = (max(round(value), 0) for value in box)
        self.patch = frame[y : y + h, x : x + w].copy()

    def update(self, frame: Frame) -> Estimate:
        matches = cv2.matchTemplate(frame, self.patch, cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(matches)
        h, w = self.patch.shape[:2]
        return Estimate(Box(x, y, w, h) if best >= self.options.min_match else None, best)
