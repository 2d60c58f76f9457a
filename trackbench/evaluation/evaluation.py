"""The scores of several trackers on one dataset under one protocol."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from trackbench.datasets import Dataset, Sequence
from trackbench.errors import TrackbenchError, UsageError
from trackbench.geometry import Flags
from trackbench.messages import counted, listed
from trackbench.protocols import Protocol
from trackbench.results.run import Failure, Provenance, Run, RunKey
from trackbench.results.selection import Stored, select
from trackbench.results.store import DatasetResults
from trackbench.scoring.errors import FrameErrors, frame_errors
from trackbench.scoring.measures import Measure, available_measures, leading_measures
from trackbench.scoring.statistics import FEWEST_SEQUENCES, Ratio, holm, paired_difference
from trackbench.scoring.tallies import Tally, one_pass_tally, pooled, reset_tally

FAILED, TRAINED_ON, TRUTH_CHANGED = "failed", "trained on", "ground truth changed"


@dataclass
class TrackerScores:
    name: str
    provenance: Provenance
    repeats: int
    tallies: dict[str | None, Tally] = field(default_factory=dict)
    """Sequences x repeats x points, over all frames (None) and for each per-frame attribute."""
    failures: list[tuple[RunKey, Failure]] = field(default_factory=list)
    flagged: dict[str, list[str]] = field(default_factory=dict)
    """The sequences under each flag."""


class Evaluation:
    """Reads each run once and keeps only its counts, so memory does not grow with the frames."""

    def __init__(
        self,
        results: DatasetResults,
        protocol: Protocol,
        stored: dict[str, Stored],
        sequences: Iterable[str] = (),
    ) -> None:
        self.results = results
        self.dataset: Dataset = results.dataset
        self.protocol = protocol
        self.measures = leading_measures(self.dataset.rules, protocol)
        self.headline = self.measures[0]
        selection = select(results, protocol, stored, self.dataset.select(sequences))
        self.sequences = selection.sequences
        self.lengths: list[int] = []
        self._attributes: list[frozenset[str]] = []
        self.trackers = [
            TrackerScores(name, stored[name].provenance, repeats)
            for name, repeats in selection.repeats.items()
        ]
        for index, name in enumerate(self.sequences):
            self._add(index, self.dataset.load(name))
        self.trackers = self.ranked(self.headline)
        self.notes = selection.notes + self._notes()

    @property
    def title(self) -> str:
        return f"{self.dataset.describe(len(self.sequences))}, {self.protocol.name.upper()}"

    @cached_property
    def attributes(self) -> dict[str, Flags]:
        """For each attribute that occurs, which of the sequences have it."""
        names = dict.fromkeys(
            [*self.dataset.attribute_names, *sorted(set().union(*self._attributes))]
        )
        masks = {name: np.array([name in found for found in self._attributes]) for name in names}
        return {name: mask for name, mask in masks.items() if mask.any()}

    @cached_property
    def eao_lengths(self) -> tuple[int, int]:
        """The benchmark's range, cut to the longest sequence; else the middle half of lengths."""
        lengths = [int(self.dataset.load(name).annotated.sum()) for name in self.sequences]
        fixed = self.dataset.rules.eao_lengths
        if fixed and max(lengths) >= fixed[0]:
            return fixed[0], min(fixed[1], max(lengths))
        low, high = (max(int(length), 2) for length in np.percentile(lengths, (25, 75)))
        return low, high

    def measure(self, name: str | None) -> Measure:
        known = {measure.name: measure for measure in available_measures(self.protocol)}
        if name is not None and name not in known:
            raise UsageError(f"There is no measure {name!r} here. Choose from {', '.join(known)}.")
        return self.headline if name is None else known[name]

    def tracker(self, name: str) -> TrackerScores:
        for tracker in self.trackers:
            if tracker.name == name:
                return tracker
        raise TrackbenchError(f"{name} has no results beside the others on {self.title}.")

    def ratio(
        self, tracker: TrackerScores, measure: Measure, attribute: str | None = None
    ) -> Ratio:
        """An attribute that is marked frame by frame pools its frames, as VOT does."""
        by_frame = attribute is not None and attribute in tracker.tallies
        tallies = tracker.tallies[attribute if by_frame else None]
        if attribute is not None:
            tallies = {name: rows[self.attributes[attribute]] for name, rows in tallies.items()}
        return measure.ratio(tallies, pool_frames=by_frame or self.dataset.rules.pool_frames)

    def ranked(self, measure: Measure, attribute: str | None = None) -> list[TrackerScores]:
        def order(tracker: TrackerScores) -> tuple[float, str]:
            value = self.ratio(tracker, measure, attribute).value()
            badness = -value if measure.higher_is_better else value
            return math.inf if math.isnan(badness) else badness, tracker.name

        return sorted(self.trackers, key=order)

    @cached_property
    def ties(self) -> dict[str, list[str]]:
        """For each tracker, those that cannot be told from it, allowing for all the pairs."""
        ratios = {tracker.name: self.ratio(tracker, self.headline) for tracker in self.trackers}
        pairs = list(combinations(ratios, 2))
        differences = [paired_difference(ratios[a], ratios[b]) for a, b in pairs]
        corrected = holm(np.array([difference.p_value for difference in differences]))
        tied = {
            frozenset(pair)
            for pair, difference, p_value in zip(pairs, differences, corrected, strict=True)
            if not difference.is_significant(p_value)
        }
        return {a: [b for b in ratios if frozenset((a, b)) in tied] for a in ratios}

    def errors(self, run: Run, sequence: Sequence) -> FrameErrors:
        record = run.record
        room = len(sequence) - record.start
        if len(run.boxes) > room or (len(run.boxes) < room and not record.failure):
            raise TrackbenchError(
                f"{record.tracker} has {len(run.boxes)} rows for {record.key}, whose ground truth "
                f"now has {room}. Run it again with --overwrite."
            )
        return frame_errors(
            run.boxes, sequence, self.dataset.rules, start=record.start, size=record.frame_size
        )

    def _add(self, index: int, sequence: Sequence) -> None:
        self.lengths.append(len(sequence))
        self._attributes.append(sequence.attributes)
        variants = range(len(self.protocol.starts(sequence, self.dataset.rules)))
        truth_digest = sequence.truth_digest()
        for tracker in self.trackers:
            for repeat in range(tracker.repeats):
                keys = (RunKey(sequence.name, self.protocol.name, v, repeat) for v in variants)
                runs = [self.results.read(tracker.name, key) for key in keys]
                by_run = [self._tallies(run, sequence) for run in runs]
                for group in by_run[0]:
                    table = tracker.tallies.setdefault(group, {})
                    for name, values in pooled([tallies[group] for tallies in by_run]).items():
                        if name not in table:
                            shape = len(self.sequences), tracker.repeats, len(values)
                            table[name] = np.zeros(shape)
                        table[name][index, repeat] = values
                for run in runs:
                    _flag(tracker, run, truth_digest)

    def _tallies(self, run: Run, sequence: Sequence) -> dict[str | None, Tally]:
        record = run.record
        errors = self.errors(run, sequence)
        groups: dict[Any, Flags] = {None: np.ones(len(sequence), bool), **sequence.frame_attributes}
        # An imported run may have a total time, and none for each frame.
        timed = (np.isfinite(run.times).sum() or len(run.times)) if record.seconds else 0
        speed = {"timed_frames": np.array([timed]), "seconds": np.array([record.seconds or 0.0])}
        tallies = {}
        for group, frames in groups.items():
            among = frames[record.start :]
            if self.protocol.resets:
                tally = reset_tally(errors, run.states, among, self.eao_lengths)
            else:
                tally = one_pass_tally(errors, among)
                if record.failure:
                    tally["distance"][:] = np.nan
            tallies[group] = tally | speed
        return tallies

    def _notes(self) -> list[str]:
        notes = []
        if len(self.sequences) < FEWEST_SEQUENCES:
            notes.append(f"No interval: that takes at least {FEWEST_SEQUENCES} sequences.")
        if self.protocol.resets:
            notes.append("EAO is over run lengths {} to {}.".format(*self.eao_lengths))
        wording = {
            FAILED: "{} failed on {}; the frames that it did not reach count as misses: {}.",
            TRAINED_ON: "{} was trained on {}, so its score there flatters it: {}.",
            TRUTH_CHANGED: "Since {} ran, the ground truth changed for {}: {}.",
        }
        return notes + [
            wording[flag].format(tracker.name, counted(len(names), "sequence"), listed(names))
            for tracker in self.trackers
            for flag, names in tracker.flagged.items()
        ]


def _flag(tracker: TrackerScores, run: Run, truth_digest: str) -> None:
    record = run.record
    if record.failure:
        tracker.failures.append((record.key, record.failure))
    flags = {
        FAILED: record.failure is not None,
        TRAINED_ON: record.trained_on_sequence,
        TRUTH_CHANGED: record.truth_digest != truth_digest,
    }
    for flag, applies in flags.items():
        if applies and tracker.flagged.setdefault(flag, [])[-1:] != [record.key.sequence]:
            tracker.flagged[flag].append(record.key.sequence)
