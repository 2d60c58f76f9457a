"""The checks that a team's CI can fail on: `--fail-under` and `--baseline`."""

import math
from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np

from trackbench.errors import TrackbenchError, UsageError
from trackbench.evaluation.comparison import WORSE, Comparison
from trackbench.evaluation.evaluation import DISTURBED, TRUTH_CHANGED, Evaluation
from trackbench.messages import counted, listed
from trackbench.protocols import Protocol, measure_names
from trackbench.results.selection import NothingToScoreError, match_tracker, stored_runs
from trackbench.scoring.speed import SPEED

MAX_DROP = 0.02
_WAS_HELD = 0.5
_IS_LOST = 0.25
"""A sequence is lost when the share of its frames that are held falls by this much."""


class Verdict(NamedTuple):
    passed: bool
    reason: str

    def __str__(self) -> str:
        return f"{'PASS' if self.passed else 'FAIL'}: {self.reason}"


class Floor:
    """The worst score that passes. None stands for every tracker, and for the ranking measure."""

    def __init__(self, text: str, trackers: list[str]) -> None:
        subject, _, number = text.rpartition("=")
        try:
            value = float(number)
        except ValueError:
            raise UsageError(
                f"--fail-under takes SCORE, TRACKER=SCORE, MEASURE=SCORE or TRACKER:MEASURE=SCORE, "
                f"not {text!r}."
            ) from None
        tracker, measure = match_tracker(subject, trackers), None
        if subject and tracker is None:
            spelling, _, measure = subject.rpartition(":")
            tracker = match_tracker(spelling, trackers)
            if measure not in (known := measure_names()) or (spelling and tracker is None):
                raise UsageError(
                    f"--fail-under names {subject!r}. The trackers are {', '.join(trackers)}, and "
                    f"the measures {', '.join(known)}."
                )
        if not math.isfinite(value) or (measure is None and not 0 <= value <= 1):
            raise UsageError(f"--fail-under {text}: scores are fractions from 0 to 1.")
        self.tracker, self.measure, self.value, self.text = tracker, measure, value, text


class Gates:
    """The gates that a command asks for. `names` are the trackers that a floor may name."""

    def __init__(
        self, floors: Iterable[str], baseline: str | None, max_drop: float | None, names: list[str]
    ) -> None:
        if max_drop is not None and not (baseline and max_drop >= 0):
            raise UsageError("--max-drop goes with --baseline, and is 0 or more.")
        self.floors = [Floor(text, names) for text in floors]
        self.baseline = baseline
        self.max_drop = MAX_DROP if max_drop is None else max_drop

    def need_speed(self, protocol: Protocol) -> bool:
        """Whether a verdict rests on the runs' times."""
        if protocol.is_timed:
            return bool(self.floors or self.baseline)
        return any(floor.measure == each.name for floor in self.floors for each in SPEED)

    def judge(self, evaluations: list[Evaluation], only: list[str]) -> list[Verdict]:
        """For every tracker of the evaluations, or `only` these. A gate with no score fails."""
        if not (self.floors or self.baseline):
            return []
        gated = [(e, name) for e in evaluations for name in e.entrants if not only or name in only]
        idle = [name for name in only if name not in {name for _, name in gated}]
        verdicts = [Verdict(False, f"{name} has no result here.") for name in idle]
        for floor in self.floors:
            verdicts += [
                _against_floor(evaluation, name, floor)
                for evaluation, name in gated
                if floor.tracker in (None, name)
                and floor.measure in (None, *evaluation.all_measures)
            ] or [Verdict(False, f"There is no score to hold to --fail-under {floor.text}.")]
        if self.baseline:
            verdicts += [
                self._against_baseline(evaluation, name, self.baseline)
                for evaluation, name in gated
                if match_tracker(self.baseline, [name]) is None
            ] or [Verdict(False, f"There is no other tracker to hold to {self.baseline}.")]
        return verdicts

    def _against_baseline(self, evaluation: Evaluation, name: str, spelling: str) -> Verdict:
        baseline = match_tracker(spelling, evaluation.results.trackers()) or spelling
        if isinstance(pair := _complete(evaluation, [name, baseline]), str):
            return Verdict(False, pair)
        measure = pair.headline
        comparison = Comparison(pair, name, baseline, measure)
        spreads = [pair.score(tracker, measure).seed_spread() for tracker in pair.trackers]
        allowed = self.max_drop + math.hypot(*np.nan_to_num(spreads))
        drop = -comparison.difference.value * (1 if measure.higher_is_better else -1)
        faults = []
        if not drop <= allowed + 1e-9:
            faults.append(f"It drops by {drop:.3f}, and {allowed:.3f} is allowed.")
        if lost := _lost_sequences(pair, name, baseline):
            faults.append(f"It loses {counted(len(lost), 'sequence')} that {baseline} held: ")
            faults[-1] += f"{listed(lost)}."
        if comparison.verdict == WORSE:
            faults.append(comparison.sentence)
        scores = (
            f"{name} has {measure.title} {comparison.score_a:.3f} against {baseline}'s "
            f"{comparison.score_b:.3f} on {pair.title}."
        )
        within = f"It drops by no more than {allowed:.3f}, and loses no sequence."
        return Verdict(not faults, " ".join([scores, *(faults or [within])]))


def _complete(evaluation: Evaluation, names: list[str]) -> Evaluation | str:
    """These trackers alone, on all the sequences at hand whatever the others lack; or why not."""
    results, protocol = evaluation.results, evaluation.protocol
    alone = evaluation
    if set(evaluation.names) != set(names):
        try:
            alone = Evaluation(results, protocol, stored_runs(results, names), evaluation.wanted)
        except NothingToScoreError as error:
            return f"{' and '.join(names)}: {error}"
    for name in names:
        ranked = [tracker for tracker in alone.trackers if tracker.name == name]
        is_run_here = any(not tracker.provenance.imported_from for tracker in ranked)
        lacking = [
            sequence
            for sequence in alone.wanted
            if sequence not in alone.finished.get(name, ())
            and not (is_run_here and _has_no_frames(alone, sequence))
        ]
        if lacking:
            return (
                f"{name} has no {protocol.name} result for {counted(len(lacking), 'sequence')} of "
                f"{alone.dataset.name}: {listed(lacking)}. Run it there, or choose with --sequence."
            )
    if len(alone.trackers) < len(names):
        return " ".join(alone.notes)
    return _on_other_data(alone) or alone


def _on_other_data(evaluation: Evaluation) -> str | None:
    """A run on other frames, or from another box, proves nothing about this data."""
    results = evaluation.results
    stored = stored_runs(results, evaluation.names)
    frames = {}
    for name in evaluation.sequences:
        seen = [runs.frames[name] for runs in stored.values() if name in runs.frames]
        if seen:
            sequence = results.with_frames(name)
            frames[name] = sequence.frames.fingerprint() if sequence else seen[0]
    for tracker in evaluation.trackers:
        seen_by = stored[tracker.name].frames
        stale = {
            "from another first box": tracker.flagged.get(TRUTH_CHANGED),
            "on other frames": [n for n, now in frames.items() if seen_by.get(n, now) != now],
        }
        for how, sequences in stale.items():
            if sequences:
                return (
                    f"{tracker.name} ran {how} than {evaluation.dataset.name} has now: "
                    f"{listed(sequences)}. Run it again with --overwrite, or import it again."
                )
    return None


def _has_no_frames(evaluation: Evaluation, name: str) -> bool:
    """Ground truth alone is not at hand for a tracker that has to run."""
    try:
        evaluation.dataset.load(name).has_frames  # noqa: B018  (a fault is no excuse)
    except TrackbenchError:
        return False
    return evaluation.results.with_frames(name) is None


def _against_floor(evaluation: Evaluation, name: str, floor: Floor) -> Verdict:
    if isinstance(alone := _complete(evaluation, [name]), str):
        return Verdict(False, alone)
    measure = alone.measure(floor.measure)
    score = alone.score(alone.trackers[0], measure).value()
    if math.isnan(score):
        return Verdict(False, f"{name} has no {measure.title} on {alone.title}.")
    passed = score >= floor.value if measure.higher_is_better else score <= floor.value
    side = ("not " if passed else "") + ("under" if measure.higher_is_better else "over")
    is_timed = measure in SPEED or alone.protocol.is_timed
    is_unfair = not passed and is_timed and DISTURBED in alone.trackers[0].flagged
    excuse = " The machine was busy: `run` with this gate times it again." if is_unfair else ""
    return Verdict(
        passed,
        f"{name} is {side} {floor.value:g} on {alone.title}: "
        f"{measure.title} {score:.{measure.decimals + 1}f}.{excuse}",
    )


def _lost_sequences(pair: Evaluation, name: str, baseline: str) -> list[str]:
    """One unlucky seed loses nothing: the tracker's mean is set against the baseline's worst."""
    held = pair.measure("held")
    now, before = (pair.score(pair.tracker(each), held) for each in (name, baseline))
    worst = before.of_counts(before.counts).min(axis=1)
    is_lost = (worst >= _WAS_HELD) & (now.by_sequence() <= worst - _IS_LOST)
    return list(compress(pair.sequences, is_lost))
