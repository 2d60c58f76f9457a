"""The one loop that shows a tracker its frames."""

import math
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from trackbench.loading.answers import checked_estimate
from trackbench.scoring.frames import State
from trackbench.tracker import Box, Frame, Tracker, checked_box


class Row(NamedTuple):
    """What a run yields for each frame. The box is 0-based, and NaN means none."""

    state: float
    x: float = math.nan
    y: float = math.nan
    w: float = math.nan
    h: float = math.nan
    seconds: float = math.nan
    confidence: float = math.nan


def track_frames(tracker: Tracker, frames: Iterable[Frame], box: Box) -> Iterator[Row]:
    """Start on the first frame. Each row takes one frame, and a lost one repeats the last box."""
    for index, frame in enumerate(frames):
        if index == 0:
            box = checked_box(box, frame)
            began = time.perf_counter()
            tracker.init(frame, box)
            yield Row(State.STARTED, *box, time.perf_counter() - began)
            continue
        began = time.perf_counter()
        # Work on a GPU ends only when the answer's numbers are read.
        found, confidence = checked_estimate(tracker.update(frame))
        seconds = time.perf_counter() - began
        box = found or box
        state = State.TRACKED if found else State.LOST
        yield Row(state, *box, seconds, math.nan if confidence is None else confidence)
