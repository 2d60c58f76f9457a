"""The checks that a team's CI can fail on: `--fail-under` and `--baseline`."""

from trackbench.errors import UsageError
from trackbench.evaluation.comparison import WORSE, Comparison
from trackbench.evaluation.evaluation import Evaluation
from trackbench.results.selection import match_tracker

Floors = list[tuple[str | None, float]]
"""A tracker's name, or None for all, and the least that it may score."""


def parse_floors(texts: tuple[str, ...], trackers: list[str]) -> Floors:
    floors: Floors = []
    for text in texts:
        spelling, _, number = text.rpartition("=")
        try:
            floor = float(number)
        except ValueError:
            raise UsageError(f"--fail-under takes SCORE or TRACKER=SCORE, not {text!r}.") from None
        if not 0 <= floor <= 1:
            raise UsageError(f"--fail-under {text}: scores are fractions from 0 to 1.")
        tracker = match_tracker(spelling, trackers)
        if spelling and tracker is None:
            raise UsageError(f"--fail-under names {spelling!r}, not one of {', '.join(trackers)}.")
        floors.append((tracker, floor))
    return floors


def below_floors(evaluations: list[Evaluation], floors: Floors) -> list[str]:
    """A message for each score under its floor."""
    messages = []
    for name, floor in floors:
        held = [(e, t) for e in evaluations for t in e.trackers if name in (None, t.name)]
        if not held:
            messages.append(f"There is no score to hold to --fail-under {floor:g}.")
        for evaluation, tracker in held:
            score = evaluation.score(tracker, evaluation.headline).value()
            if not score >= floor:
                messages.append(
                    f"{tracker.name} is under {floor:g} on {evaluation.title}: "
                    f"{evaluation.headline.title} {score:.4f}."
                )
    return messages


def drops_from_baseline(evaluations: list[Evaluation], baseline: str) -> list[str]:
    """A message for each tracker that is significantly worse, or that cannot be tested."""
    comparisons = [
        Comparison.of(evaluation, tracker.name, name, evaluation.headline)
        for evaluation in evaluations
        if (name := match_tracker(baseline, [tracker.name for tracker in evaluation.trackers]))
        for tracker in evaluation.trackers
        if tracker.name != name
    ]
    if not comparisons:
        raise UsageError(f"--baseline {baseline} has no results beside another tracker's.")
    # A gate that could not have closed must not pass for one that stayed open.
    return [c.sentence for c in comparisons if c.verdict == WORSE or c.difference.interval is None]
