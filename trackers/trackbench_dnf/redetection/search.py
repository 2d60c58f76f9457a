"""Where in the whole frame to look for a lost target, at a fixed cost a frame."""

from collections import deque
from math import ceil, exp

import cv2
import numpy as np

from trackbench_dnf.appearance import AppearanceModel
from trackbench_dnf.exposure import LitFrame
from trackbench_dnf.localisation.peak import Peak, against_surround
from trackbench_dnf.localisation.scale_filter import REACH
from trackbench_dnf.parameters import DnfParameters
from trackbench_dnf.region import Pose, resample

SIDE = 5  # samples across the target in a coarse pass
WINDOW = 256  # the most samples across one pass
ZOOMS = 1, 0, -1, 0  # in reaches of the scale filter; tried once the target has been gone a while


class FrameSearch:
    """Guesses in turn: the best place near the expected one, that one, and the best anywhere.

    While a frame of several windows is being swept, the sweep takes the second turn too.
    """

    def __init__(self, parameters: DnfParameters) -> None:
        self._parameters = parameters
        self._guesses = 0
        self._windows: list[Pose] = []
        self._tried: deque[Pose] = deque(maxlen=parameters.remembered_guesses)

    def next_pose(self, frame: LitFrame, expected: Pose, target: AppearanceModel) -> Pose:
        """Where to look for `target` in this frame, and at what size."""
        rounds, turn = divmod(self._guesses, 3)
        self._guesses += 1
        laps, lap = divmod(rounds, len(ZOOMS))
        size = exp(REACH * self._parameters.scale_step * ZOOMS[lap]) if laps else 1
        expected = expected.scaled(size, size)
        if self._parameters.prefer_nearby and turn == 0:
            # This window starts as wide as two search regions, and grows.
            return self._coarse_pass(frame, expected, min(SIDE * (SIDE + rounds), WINDOW), target)
        if self._parameters.prefer_nearby and turn == 1 and len(self._windows) <= 1:
            return expected
        self._windows = self._windows or _windows(frame, expected)
        return self._coarse_pass(frame, self._windows.pop(), WINDOW, target)

    def _coarse_pass(
        self, frame: LitFrame, middle: Pose, most_samples: int, target: AppearanceModel
    ) -> Pose:
        """The untried box around `middle`, of its size, that best matches the colour cell."""
        step = np.array([middle.w, middle.h]) / SIDE
        samples = np.minimum(np.ceil(frame.size / step), most_samples).astype(int)
        room = np.maximum(frame.size - samples * step, 0)
        corner = (middle.centre - samples * step / 2).clip(0, room)
        window = middle.moved(corner + samples * step / 2 - middle.centre)
        image = frame.relit(resample(frame.pixels, window, step, samples))
        votes = cv2.blur(against_surround(target.colours.answers(image), SIDE, SIDE), (SIDE, SIDE))
        first = corner + step / 2
        for pose in self._tried:
            if pose.w == middle.w:  # all that its search region held has been tried
                votes[Peak(*(pose.centre - first) / step).within(SIDE - 1)] -= 1
        best = first + step * cv2.minMaxLoc(votes)[3]
        self._tried.append(middle.moved(best - middle.centre))
        return self._tried[-1]


def _windows(frame: LitFrame, size: Pose) -> list[Pose]:
    """The middles of coarse passes that cover the frame, and overlap by a target of this size."""
    (width, height), reach = frame.size, WINDOW / SIDE - 1
    rows, columns = ceil(height / size.h / reach), ceil(width / size.w / reach)
    return [
        size._replace(x=(column + 0.5) * width / columns, y=(row + 0.5) * height / rows)
        for row, column in np.ndindex(rows, columns)
    ]
