"""Frames that do not wait: a late tracker misses them, and is scored on its last answer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from trackbench.datasets import Rules, Sequence
from trackbench.protocols.base import Protocol, Scoresheet, Start
from trackbench.protocols.loop import Row
from trackbench.scoring.frames import ScoredRun, State
from trackbench.scoring.measure import share_measure
from trackbench.tracker import Frame, Tracker


@dataclass(frozen=True)
class RealTime(Protocol):
    name = "realtime"
    title = "frames arrive at the video's rate, and a late tracker misses them"
    description = (
        "Real time: frames arrive at the video's rate, and a tracker that is still "
        "busy misses them."
    )
    is_timed = True

    fps: float | None = None
    """By default, each video's own rate."""

    def follow(
        self, tracker: Tracker, sequence: Sequence, start: Start, frames: Iterator[Frame]
    ) -> Iterator[Row]:
        rate = self.fps or sequence.rate or sequence.frames.rate
        return on_the_clock(super().follow(tracker, sequence, start, frames), frames, rate)

    def scoresheet(self, rules: Rules, sequences: Iterable[Sequence]) -> Scoresheet:
        sheet = super().scoresheet(rules, sequences)
        return sheet._replace(measures=[*sheet.measures, DROPPED], shown=["dropped", *sheet.shown])


def on_the_clock(answers: Iterator[Row], frames: Iterator[Frame], rate: float) -> Iterator[Row]:
    """Each frame's row is the latest answer that is ready before the next frame arrives.

    Taking an answer takes one of `frames`. The clock counts frames, and moves by measured times.
    A frame that the tracker never saw has no time.
    """
    free_at = 0.0
    ready = pending = Row(State.SKIPPED)
    for arrival in count():
        is_busy = free_at >= arrival + 1
        if is_busy and next(frames, None) is None:
            return
        answer = Row(State.SKIPPED) if is_busy else next(answers, None)
        if answer is None:
            return
        if answer.state != State.SKIPPED:
            ready, pending = pending, answer
            free_at = max(free_at, arrival) + answer.seconds * rate
        if answer.state == State.STARTED:  # the given box needs no waiting for
            ready = pending = answer._replace(state=State.TRACKED)
            yield answer
        else:
            yield (pending if free_at <= arrival + 1 else ready)._replace(seconds=answer.seconds)


def _dropped(run: ScoredRun) -> tuple[int, int]:
    return int((run.entered & np.isnan(run.times)).sum()), int(run.entered.sum())


DROPPED = share_measure(
    "dropped",
    "Dropped",
    _dropped,
    pooled=True,
    needs_truth=False,
    higher_is_better=False,
    description="The share of frames that the tracker was too slow to see.",
)
