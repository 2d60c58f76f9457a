"""Where else to search: the places that look most like the target in a thumbnail of the frame."""

from collections import deque
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from trackbench import Frame
from trackbench_ant.regions import Pair
from trackbench_ant.thumbnails import Thumbnail, thumbnail

TARGET_PIXELS = 6
CONTEXT = 4 / 3
WINDOW_PIXELS = 144
"""The most of a frame that is compared at a time, along each side: 24 target sizes."""
LEARNING_RATE = 0.1
VISITS_KEPT = 10


class Scout:
    """Remembers the target as a few pixels of colour, as it first was and as it has lately been."""

    def __init__(self, frame: Frame, centre: Pair, size: Pair, seed: int) -> None:
        self._first = self._latest = _patch(frame, centre, size)
        self._first_size = self._usual_size = size
        self._visits: deque[Pair] = deque(maxlen=VISITS_KEPT)
        self._random = np.random.default_rng(seed)

    def learn(self, frame: Frame, centre: Pair, size: Pair) -> None:
        self._latest = self._latest + LEARNING_RATE * (_patch(frame, centre, size) - self._latest)
        self._usual_size = self._usual_size * (size / self._usual_size) ** LEARNING_RATE

    def suggest(
        self,
        frame: Frame,
        avoid: Pair,
        origin: Pair,
        spread: float,
        plausibility: Callable[[NDArray[np.float64]], NDArray[np.float64]],
    ) -> tuple[Pair, Pair]:
        """A centre and a size. As `spread` goes from 0 to 1, they may be anywhere, and any size."""
        random, limits = self._random, np.array(frame.shape[1::-1])
        patch, size = self._latest, self._usual_size
        if random.random() < spread / 3:
            patch, size = self._first, np.sqrt(self._first_size * size)
        size = size * 2 ** (spread * random.uniform(-0.7, 0.7))
        extent = np.minimum(size * WINDOW_PIXELS / TARGET_PIXELS, limits)
        middle = origin + spread * random.uniform(-1, 1, 2) ** 3 * limits
        middle = np.clip(middle, extent / 2, limits - extent / 2)
        shape = np.maximum(np.round(extent / size * TARGET_PIXELS), len(patch)).astype(int)
        likeness = _concordance(thumbnail(frame, middle, extent, shape), patch)

        cells = np.indices(likeness.shape)[::-1].transpose(1, 2, 0) + len(patch) / 2
        places = middle - extent / 2 + cells * extent / shape
        merit = (1 + likeness) * plausibility(places)
        for visit in (avoid, *self._visits):
            across, down = (np.abs(line - visit) < size for line in (places[0], places[:, 0]))
            merit[np.ix_(down[:, 1], across[:, 0])] /= 2
        self._visits.append(places.reshape(-1, 2)[merit.argmax()])
        return self._visits[-1], size


def _concordance(image: Thumbnail, patch: Thumbnail) -> NDArray[np.float32]:
    """Lin's coefficient, from -1 to 1. Unlike a correlation, it also needs the colours to agree."""
    covariance = 2 * cv2.matchTemplate(image, patch, cv2.TM_CCOEFF)
    distance = cv2.matchTemplate(image, patch, cv2.TM_SQDIFF)
    return np.asarray(covariance / (covariance + distance + patch.size), np.float32)


def _patch(frame: Frame, centre: Pair, size: Pair) -> Thumbnail:
    return thumbnail(frame, centre, CONTEXT * size, np.full(2, round(CONTEXT * TARGET_PIXELS)))
