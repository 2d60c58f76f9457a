"""The one loop that shows a tracker its frames."""

import math
import time
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from trackbench.loading.portable.answers import checked_estimate
from trackbench.loading.portable.pytorch import finish_queued_work
from trackbench.regions import EncodedMask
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
    mask: EncodedMask | None = None


def track_frames(
    tracker: Tracker, frames: Iterable[Frame], box: Box, **prompts: Any
) -> Iterator[Row]:
    """Start on the first frame. Each row takes one frame, and a lost one repeats the last box.

    `prompts` go to `init`. A mask among them is the first row's too.
    """
    for index, frame in enumerate(frames):
        if index == 0:
            box = checked_box(box, frame)
            mask = EncodedMask.of(prompts["mask"]) if prompts.get("mask") is not None else None
            began = tracker_clock(tracker)
            tracker.init(frame, box, **prompts)
            yield Row(State.STARTED, *box, tracker_clock(tracker) - began, mask=mask)
            continue
        began = tracker_clock(tracker)
        # Outside torch, work on a GPU ends only when the answer's numbers are read.
        found, confidence, pixels = checked_estimate(tracker.update(frame), frame)
        seconds = tracker_clock(tracker) - began
        mask = None if pixels is None else EncodedMask.of(pixels)
        if mask and mask.width and not found:
            found = Box(*map(float, mask.box()))
        box = found or box
        state = State.TRACKED if found else State.LOST
        yield Row(state, *box, seconds, math.nan if confidence is None else confidence, mask)


def tracker_clock(tracker: Tracker) -> float:
    """It waits for the tracker's work on a GPU, and stands still for ours in handing over."""
    finish_queued_work(str(getattr(tracker, "device", "cpu")))
    return time.perf_counter() - getattr(tracker, "untimed_seconds", 0.0)
