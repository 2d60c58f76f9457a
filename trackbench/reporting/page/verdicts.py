"""What `compare` and `why` say of each pair, so that the page needs no statistics of its own."""

from itertools import combinations

from trackbench.evaluation.comparison import Comparison
from trackbench.evaluation.diagnosis import Diagnosis
from trackbench.evaluation.evaluation import Evaluation
from trackbench.messages import counted, listed
from trackbench.reporting.page.values import Data
from trackbench.reporting.tables import with_interval
from trackbench.reporting.why import lead_sentence

_MOST_EXPLAINED = 12
"""Explaining a lead takes eight paired tests, so it is done only among the first few trackers."""


def pair_verdicts(diagnosis: Diagnosis) -> dict[str, Data]:
    """By the two places in the ranking, as "0-3"."""
    evaluation = diagnosis.evaluation
    names = [tracker.name for tracker in evaluation.trackers]
    verdicts = {}
    for (i, a), (j, b) in combinations(enumerate(names), 2):
        verdict = verdicts[f"{i}-{j}"] = _verdict(evaluation, a, b)
        if j < _MOST_EXPLAINED:
            lead = lead_sentence(diagnosis, *sorted((a, b), key=diagnosis.trackers.index))
            is_own = diagnosis.measure.name == evaluation.headline.name
            verdict["why"] = lead if is_own else f"In {diagnosis.measure.title}, {lead}"
    return verdicts


def standing(evaluation: Evaluation) -> str:
    """Who leads, and whether that can be trusted."""
    first, measure = evaluation.trackers[0], evaluation.headline
    score = with_interval(evaluation.score(first, measure), measure) or "unknown"
    if len(evaluation.trackers) == 1:
        return f"{first.name}'s {measure.title} is {score}."
    lead = f"{first.name} ranks first, with {measure.title} {score}"
    if not evaluation.has_intervals:
        return f"{lead}, on too few videos to tell that from chance."
    if tied := evaluation.ties[first.name]:
        return f"{lead}, but is tied with {listed(tied, 10)}."
    return f"{lead}, ahead of every other tracker by more than chance."


def _verdict(evaluation: Evaluation, a: str, b: str) -> Data:
    comparison = Comparison.of(evaluation, a, b, evaluation.headline)
    wins, losses = comparison.wins, comparison.losses
    draws = len(comparison.by_sequence) - wins - losses
    tally = f"{a} wins on {counted(wins, 'sequence')}, loses on {losses} and draws on {draws}."
    if comparison.difference.is_significant() and b in evaluation.ties[a]:
        tally += " Allowing for all the pairs in the ranking, they are tied."
    return {"sentence": comparison.sentence, "tally": tally}
