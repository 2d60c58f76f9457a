"""Where trackers part from each other. Without labels, these are the places to look."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from trackbench.evaluation.evaluation import Evaluation
from trackbench.regions import overlap
from trackbench.results.run import RunKey
from trackbench.scoring.frames import ScoredRun, spans

APART = 0.3
"""Two boxes that overlap by less cannot both overlap the target by more than 0.65."""
_SHORTEST = 3
_LONGEST_PAUSE = 10
"""Frames of agreement that do not end a stretch."""


@dataclass(frozen=True)
class Stretch:
    """Frames of one run that are worth a look. They go by the dataset's numbers."""

    key: RunKey
    trackers: tuple[str, ...]
    first: int
    last: int
    telling: tuple[int, ...]
    """The frames to look at: one before it, its first, and one from its middle."""


def partings(evaluation: Evaluation) -> list[Stretch]:
    """The stretches in each unlabelled sequence's first run, longest first.

    Two trackers are apart where their boxes overlap by less than `APART`, or only one has a box.
    """
    found: list[Stretch] = []
    for sequence in map(evaluation.dataset.load, evaluation.unlabelled):
        scored = {name: evaluation.read(name, sequence)[1] for name in evaluation.names}
        found += _partings_in(RunKey(sequence.name, evaluation.protocol.name), scored)
    return sorted(found, key=lambda parting: -abs(parting.last - parting.first))


def _partings_in(key: RunKey, runs: dict[str, ScoredRun]) -> Iterator[Stretch]:
    numbers = next(iter(runs.values())).numbers
    apart = {name: np.zeros(len(numbers), bool) for name in runs}
    for (name, a), (other, b) in combinations(runs.items(), 2):
        agree = a.reported & b.reported & (overlap(a.boxes, b.boxes) >= APART)
        for each in (name, other):
            apart[each] |= (a.reported | b.reported) & ~agree & ~a.given
    stretches: list[range] = []
    for start, length in spans(np.any(list(apart.values()), axis=0)):
        if length >= _SHORTEST:
            is_joined = stretches and start - stretches[-1].stop <= _LONGEST_PAUSE
            stretches.append(range(stretches.pop().start if is_joined else start, start + length))
    for frames in stretches:
        trackers = tuple(name for name in runs if apart[name][frames].any())
        telling = (numbers[i] for i in (frames[0] - 1, frames[0], frames[len(frames) // 2]))
        yield Stretch(key, trackers, numbers[frames[0]], numbers[frames[-1]], tuple(telling))
