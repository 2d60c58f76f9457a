"""Why each tracker of an evaluation falls short of a perfect score."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from trackbench.datasets import Sequence
from trackbench.errors import UsageError
from trackbench.evaluation.evaluation import Evaluation
from trackbench.evaluation.partings import Stretch
from trackbench.regions import Floats, Size
from trackbench.results.run import RunKey
from trackbench.scoring.causes import CREDITS, Blame, Cause, blame, blame_masks
from trackbench.scoring.frames import WHOLE, ScoredRun
from trackbench.scoring.measure import Measure, divided, first_over_last
from trackbench.scoring.measures import ONE_PASS
from trackbench.scoring.overlaps import region_overlaps
from trackbench.scoring.segmentation import DAVIS, FRAME_SCORES
from trackbench.scoring.statistics import Difference, Score, paired_difference

EVENTS = 5
_EARNED, _PERFECT, _FRAMES = range(len(Cause), len(Cause) + 3)

BlamedRun = tuple[str, RunKey, ScoredRun, Blame]
"""A tracker's name, one of its stored runs, and where that run's score went."""


@dataclass(frozen=True)
class Event(Stretch):
    """A stretch in which one tracker lost score to one cause."""

    cause: Cause
    cost: float
    """What it took from the tracker's score on the whole evaluation."""

    def repeats(self, other: "Event") -> bool:
        """Whether another run of the sequence failed in the same way in the same place."""
        (low, high), (start, end) = (sorted((e.first, e.last)) for e in (self, other))
        is_alike = (self.key.sequence, self.cause) == (other.key.sequence, other.cause)
        return is_alike and low <= end and start <= high


def divisible_measure(evaluation: Evaluation, name: str | None = None) -> Measure:
    """A mean over frames. By default the benchmark's own, or else J for masks and AUC for boxes."""
    masks = DAVIS if evaluation.has_masks else ()
    known = {each.name: each for each in (*ONE_PASS, *masks, *evaluation.measures)}
    choices = [each for each in (*CREDITS, *FRAME_SCORES) if each in known]
    if name is not None and name not in choices:
        raise UsageError(f"{name!r} cannot be divided. Choose from {', '.join(choices)}.")
    own = evaluation.headline.name
    if masks and own not in FRAME_SCORES and any(each.has_masks for each in evaluation.trackers):
        own = "j"
    return known[name or (own if own in choices else "success_auc")]


def blamed_runs(evaluation: Evaluation, measure: Measure) -> Iterator[BlamedRun]:
    """Every run, a sequence at a time."""
    for sequence in map(evaluation.dataset.load, evaluation.sequences):
        upright = cache(partial(_upright_overlaps, sequence))
        for tracker, run, scored in evaluation.runs_on(sequence):
            if measure.name in FRAME_SCORES:
                blamed = blame_masks(scored, measure.name)
            else:
                best = upright(sequence.frame_size or run.record.frame_size)[scored.span]
                blamed = blame(scored, CREDITS[measure.name], best)
            yield tracker.name, run.record.key, scored, blamed


def _upright_overlaps(sequence: Sequence, size: Size | None) -> Floats:
    if sequence.polygons is None and not sequence.counts_pixels:
        return np.ones(len(sequence))
    return region_overlaps(sequence.ground_truth, sequence, WHOLE, size)


class Diagnosis:
    """For each tracker, `score` and the `part` of every cause add up to `perfect`."""

    def __init__(
        self, evaluation: Evaluation, measure: str | None = None, events: int = EVENTS
    ) -> None:
        self.evaluation = evaluation
        self.measure = divisible_measure(evaluation, measure)
        self._counts = {
            tracker.name: np.zeros((len(evaluation.sequences), tracker.repeats, _FRAMES + 1))
            for tracker in evaluation.trackers
        }
        self._row = {name: index for index, name in enumerate(evaluation.sequences)}
        found: dict[str, list[Event]] = {name: [] for name in self._counts}
        for blamed in blamed_runs(evaluation, self.measure):
            name, key, run, (earned, perfect, lost, _, counted) = blamed
            if run.sequence.can_be_scored:
                sums = *lost.sum(axis=0), earned.sum(), perfect.sum(), counted.sum()
                self._counts[name][self._row[key.sequence], key.repeat] += sums
                found[name] += _events_of(blamed, events)
        self.trackers = sorted(found, key=lambda name: -self.score(name).value())
        self.events = {name: self._costliest(name, found[name], events) for name in self.trackers}

    def score(self, tracker: str) -> Score:
        """What the tracker earned."""
        return self.part(tracker, _EARNED)

    def perfect(self, tracker: str) -> Score:
        """The most that the benchmark's rules let any tracker score."""
        return self.part(tracker, _PERFECT)

    def part(self, tracker: str, column: int) -> Score:
        """What the tracker lost to a `Cause`, or another column of its counts."""
        counts = self._counts[tracker][..., [column, _FRAMES]]
        return self.evaluation.averaged(replace(self.measure, score=first_over_last), counts)

    @cached_property
    def causes(self) -> list[Cause]:
        """The seven ways to fail, and the others where they occur."""
        return [
            cause
            for cause in Cause
            if cause < Cause.CRASHED or any(c[..., cause].any() for c in self._counts.values())
        ]

    def differences(self, a: str, b: str) -> dict[Cause, Difference]:
        """How much less `a` loses than `b` to each cause. These add up to its lead."""
        return {c: paired_difference(self.part(b, c), self.part(a, c)) for c in self.causes}

    def _costliest(self, tracker: str, events: list[Event], most: int) -> list[Event]:
        """The costs come as sums over frames, and are weighed here as the score weighs those."""
        weights = self.score(tracker).counts[..., -1]
        per_frame = divided(divided(weights, self._counts[tracker][..., _FRAMES]), weights.sum())
        weighed = [
            replace(e, cost=e.cost * float(per_frame[self._row[e.key.sequence], e.key.repeat]))
            for e in events
        ]
        kept: list[Event] = []
        for event in sorted(weighed, key=lambda event: -event.cost):
            if len(kept) < most and not any(e.key != event.key and e.repeats(event) for e in kept):
                kept.append(event)
        return kept


def _events_of(blamed: BlamedRun, most: int) -> Iterator[Event]:
    tracker, key, run, found = blamed
    numbers, episodes = run.numbers, found.episodes
    costs = np.array([found.lost[frames, cause].sum() for cause, frames in episodes])
    for index in np.argsort(-costs, kind="stable")[: min(most, np.count_nonzero(costs))]:
        cause, frames = episodes[index]
        before = np.flatnonzero(run.visible[: frames[0]])[-1:]
        telling = dict.fromkeys(numbers[i] for i in (*before, frames[0], frames[len(frames) // 2]))
        first, last = numbers[frames[0]], numbers[frames[-1]]
        yield Event(key, (tracker,), first, last, (*telling,), cause, costs.item(index))
