"""The scores of several trackers on one dataset under one protocol."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress, product
from typing import Any

import numpy as np

from trackbench.datasets import Dataset, Rules, Sequence
from trackbench.errors import TrackbenchError, UsageError
from trackbench.messages import counted, listed
from trackbench.protocols import Protocol
from trackbench.regions import Flags, Floats, padded
from trackbench.results.run import Failure, Provenance, Run, RunKey, is_from_other_truth
from trackbench.results.selection import Stored, select
from trackbench.results.store import DatasetResults
from trackbench.scoring.frames import WHOLE, ScoredRun, frame_errors, scored_frames
from trackbench.scoring.longterm import LONG_TERM, confidence_thresholds
from trackbench.scoring.measure import Count, Measure, first_over_last
from trackbench.scoring.measures import installed_measures
from trackbench.scoring.overlaps import MaskErrors, scores_masks
from trackbench.scoring.segmentation import DAVIS
from trackbench.scoring.speed import WITHOUT_TRUTH
from trackbench.scoring.statistics import FEWEST_SEQUENCES, Score, tied_pairs

FAILED, TRAINED_ON, TRUTH_CHANGED = "failed", "trained on", "ground truth changed"
OTHER_OBJECT, DISTURBED = "starts on another object", "timed on a busy machine"
_FLAG_NOTES = {
    FAILED: "{} failed on {}; the frames that it did not reach count as misses: {}.",
    TRAINED_ON: "{} was trained on {}, so its score there flatters it: {}.",
    TRUTH_CHANGED: "Since {} ran, the ground truth changed for {}: {}.",
    DISTURBED: "{} had to wait for a core in {}, so it is faster than its speed here shows: {}.",
    OTHER_OBJECT: "{} starts on another object than the target in {}, so it was probably run "
    "with other labels. The scores stand, as in the benchmark's own toolkit: {}.",
}
"""Each is filled with the tracker, a count of sequences, and their names."""
_CONFIDENCES_KEPT = 2_000_000


@dataclass
class TrackerScores:
    """What an evaluation keeps of one tracker's runs."""

    name: str
    provenance: Provenance
    repeats: int
    counts: dict[str | None, dict[Count, Floats]] = field(default_factory=dict)
    """Sequences x repeats x counts, over all frames (None) and for each per-frame attribute."""
    failures: list[tuple[RunKey, Failure]] = field(default_factory=list)
    flagged: dict[str, list[str]] = field(default_factory=dict)
    """The sequences under each flag."""
    has_masks: bool = False


class Evaluation:
    """Reads each run once and keeps only its counts, so memory does not grow with the frames."""

    def __init__(
        self,
        results: DatasetResults,
        protocol: Protocol,
        stored: dict[str, Stored],
        sequences: list[str],
    ) -> None:
        self.results = results
        self.dataset: Dataset = results.dataset
        self.protocol = protocol
        self.wanted = self.dataset.select(sequences)
        selection = select(results, protocol, stored, self.wanted)
        self.sequences, self.finished = selection.sequences, selection.finished
        self.entrants = [
            name
            for name, runs in stored.items()
            if any(key.protocol == protocol.name for key in (*runs.keys, *runs.outdated))
        ]
        """The trackers with any run under this protocol, ranked or not."""
        self._thresholds: dict[str, Floats] = {}
        sheet = protocol.scoresheet(self.dataset.rules, map(self.dataset.load, self.sequences))
        self.all_measures = {measure.name: measure for measure in sheet.measures}
        added = [each for each in installed_measures() if each.name not in self.all_measures]
        self.all_measures |= {measure.name: measure for measure in added}

        self.lengths: list[int] = []
        self.scored_frames: list[int] = []
        """How many of each sequence's frames its benchmark's rules score."""
        self.unlabelled: list[str] = []
        """The sequences that have only a first box, and so no accuracy."""
        self.has_masks = False
        """Whether the truth of any sequence is masks."""
        self._attributes: list[frozenset[str]] = []
        self._videos: list[str] = []
        self._marks_absence = False
        self.trackers = [
            TrackerScores(name, stored[name].provenance, repeats)
            for name, repeats in selection.repeats.items()
        ]
        for index, name in enumerate(self.sequences):
            self._add(index, self.dataset.load(name))
        self._all_videos = np.unique(self._videos, return_inverse=True)[1]
        self.videos = np.where(np.isin(self.sequences, self.unlabelled), -1, self._all_videos)
        """A number for each sequence, the same for the targets of one video. -1 if unlabelled."""
        self.has_truth = len(self.unlabelled) < len(self.sequences)
        """Whether any sequence has more than a first box."""
        self.has_intervals = len(set(self.videos.tolist()) - {-1}) >= FEWEST_SEQUENCES

        lacking = [*(() if self._marks_absence else LONG_TERM), *(() if self.has_masks else DAVIS)]
        unmet = {measure.name for measure in lacking} - set(self.dataset.rules.measures)
        self.all_measures = {k: each for k, each in self.all_measures.items() if k not in unmet}

        leading = [name for name in dict.fromkeys(sheet.leading) if name not in unmet]
        self.measures = list(map(self.measure, leading if self.has_truth else leading[:1]))
        """The benchmark's own, which get intervals."""
        self.headline = self.measures[0]
        others = [*self._known(sheet.shown), *added, *(WITHOUT_TRUTH if self.unlabelled else ())]
        others = [each for each in others if self.has_truth or not each.needs_truth]
        self.shown = list(dict.fromkeys([*self.measures, *others]))
        """A table's columns."""
        self.plotted: dict[str, Measure] = {}
        """By the name of each curve, the measure that ranks it."""
        for measure in self._known(sheet.plotted):
            if measure.curve and self.has_truth:
                self.plotted.setdefault(measure.curve.name, measure)
        self.trackers = self.ranked(self.headline)
        conditions = {t.name: stored[t.name].conditions[protocol.name] for t in self.trackers}
        self.notes = [*selection.notes, *sheet.notes, *_conditions(conditions), *self._notes()]

    @property
    def title(self) -> str:
        """The dataset, how much of it is scored, and the protocol."""
        return f"{self.dataset.describe(len(self.sequences))}, {self.protocol.name.upper()}"

    @property
    def names(self) -> list[str]:
        """Of the ranked trackers, best first."""
        return [tracker.name for tracker in self.trackers]

    @cached_property
    def attributes(self) -> dict[str, Flags]:
        """For each attribute that occurs, which of the sequences have it."""
        names = [*self.dataset.attribute_names, *sorted(set().union(*self._attributes))]
        masks = {name: np.array([name in found for found in self._attributes]) for name in names}
        return {name: mask for name, mask in masks.items() if mask.any()}

    def measure(self, name: str | None) -> Measure:
        """The measure of that name, or with None the one that ranks the trackers."""
        known = self.all_measures
        if name is not None and name not in known:
            raise UsageError(f"There is no measure {name!r} here. Choose from {', '.join(known)}.")
        return self.headline if name is None else known[name]

    def tracker(self, name: str) -> TrackerScores:
        """The ranked tracker of that stored name."""
        for tracker in self.trackers:
            if tracker.name == name:
                return tracker
        raise TrackbenchError(f"{name} has no results beside the others on {self.title}.")

    def score(
        self, tracker: TrackerScores, measure: Measure, attribute: str | None = None
    ) -> Score:
        """Over all the sequences, or those with an attribute.

        An attribute that is marked frame by frame pools its frames, as VOT does.
        """
        by_frame = attribute is not None and attribute in tracker.counts
        counts = tracker.counts[attribute if by_frame else None].get(measure.count)
        members = WHOLE if attribute is None else self.attributes[attribute]
        if counts is None:  # no sequence has the truth that it needs
            counts = np.zeros((len(self.sequences), tracker.repeats, 2))
            measure = replace(measure, score=first_over_last, weigh=None)
        measure = replace(measure, pooled=True) if by_frame else measure
        return self.averaged(measure, counts, members)

    def averaged(self, measure: Measure, counts: Floats, members: Flags | slice = WHOLE) -> Score:
        """The measure's score from sequences x repeats x counts."""
        videos = (self.videos if measure.needs_truth else self._all_videos)[members]
        counts = counts[members]
        if measure.weigh:
            return Score(measure.weigh(counts), measure.score, videos)
        if measure.pooled or self.dataset.rules.pool_frames:
            return Score(counts, measure.score, videos)
        weights = np.asarray(counts.any(axis=-1), float)
        if measure.by_video:
            targets = np.zeros((len(self.sequences), weights.shape[1]))
            np.add.at(targets, videos, weights)
            weights /= np.maximum(targets[videos], 1)
        return Score.mean_of(measure.score(counts), weights, videos)

    def ranked(self, measure: Measure, attribute: str | None = None) -> list[TrackerScores]:
        """Best first. Those without a score come last."""
        return sorted(
            self.trackers,
            key=lambda t: (measure.badness(self.score(t, measure, attribute).value()), t.name),
        )

    @cached_property
    def ties(self) -> dict[str, list[str]]:
        """`ties_in` the ranking measure."""
        return self.ties_in(self.headline)

    def ties_in(self, measure: Measure) -> dict[str, list[str]]:
        """For each tracker, those that cannot be told from it, allowing for all the pairs."""
        names = self.names
        tied = tied_pairs([self.score(tracker, measure) for tracker in self.trackers])
        return {name: list(compress(names, row)) for name, row in zip(names, tied, strict=True)}

    def _known(self, names: list[str]) -> list[Measure]:
        return [self.all_measures[name] for name in names if name in self.all_measures]

    def read(
        self, tracker: str, sequence: Sequence, variant: int = 0, repeat: int = 0
    ) -> tuple[Run, ScoredRun]:
        """One run as it is stored, and beside its ground truth under the dataset's rules."""
        key, rules = RunKey(sequence.name, self.protocol.name, variant, repeat), self.dataset.rules
        record = (run := self.results.read(tracker, key)).record
        start = self.protocol.starts(sequence, rules)[variant]
        start = start._replace(frame=record.start)  # an imported run's may not be ours
        room = len(start.indices(len(sequence)))
        if len(run.boxes) > room or (len(run.boxes) < room and not record.failure):
            raise TrackbenchError(
                f"{tracker} has {len(run.boxes)} rows for {key}, whose ground truth now has "
                f"{room}. Run it again with --overwrite."
            )
        span, size = start.span, sequence.frame_size or record.frame_size
        errors = frame_errors(run.boxes, sequence, rules, span, size, run.polygons)
        boxes = padded(run.boxes, room)
        masks = MaskErrors(sequence, span, boxes, size, run.masks, run.polygons)
        return run, ScoredRun(
            sequence,
            span,
            boxes,
            errors,
            run.states,
            padded(run.times, room),
            padded(run.confidences, room),
            among=np.ones(room, bool),
            seconds=record.seconds or 0.0,
            thresholds=partial(self._thresholds_of, tracker),
            peak_memory=record.peak_memory or 0,
            mask_errors=masks if scores_masks(sequence, run.masks) else None,
        )

    def runs_on(self, sequence: Sequence) -> Iterator[tuple[TrackerScores, Run, ScoredRun]]:
        """Each ranked run on the sequence, as it is stored and beside its ground truth."""
        starts = self.protocol.starts(sequence, self.dataset.rules)
        for tracker in self.trackers:
            for repeat, variant in product(range(tracker.repeats), range(len(starts))):
                yield tracker, *self.read(tracker.name, sequence, variant, repeat)

    def _thresholds_of(self, tracker: str) -> Floats:
        """A pass of its own over the first seed's first runs, thinned so that memory is bounded."""
        if tracker not in self._thresholds:
            kept: list[Floats] = []
            stride = 1
            for name in self.sequences:
                run = self.results.read(tracker, RunKey(name, self.protocol.name))
                kept.append(run.confidences[::stride].copy())
                if len(kept) % 64 == 0 and sum(map(len, kept)) > _CONFIDENCES_KEPT:
                    kept, stride = [each[::2].copy() for each in kept], 2 * stride
            self._thresholds[tracker] = confidence_thresholds(np.concatenate(kept))
        return self._thresholds[tracker]

    def _add(self, index: int, sequence: Sequence) -> None:
        scored_count = int(scored_frames(sequence, self.dataset.rules).sum())
        self.lengths.append(len(sequence))
        self.scored_frames.append(scored_count if sequence.can_be_scored else 0)
        self.unlabelled += [] if sequence.can_be_scored else [sequence.name]
        self.has_masks |= sequence.has_mask_truth
        self._attributes.append(sequence.attributes)
        self._videos.append(sequence.video or sequence.name)
        self._marks_absence |= sequence.absent is not None
        for tracker, run, scored in self.runs_on(sequence):
            self._count(tracker, (index, run.record.key.repeat), scored)
            _flag(tracker, run, scored, self.dataset.rules)

    def _count(self, tracker: TrackerScores, place: tuple[int, int], run: ScoredRun) -> None:
        """For the whole run, under None, and for its part under each attribute marked by frame."""
        sequence, measures = run.sequence, self.all_measures.values()
        # Measures that share their counts give them once. Without truth, some count nothing.
        wanted = {m.count: m for m in measures if sequence.can_be_scored or not m.needs_truth}
        parts: dict[str | None, ScoredRun] = {None: run}
        for attribute, frames in sequence.frame_attributes.items():
            if frames[run.span].any():
                parts[attribute] = replace(run, among=frames[run.span])
        for (group, part), measure in product(parts.items(), wanted.values()):
            failure = f"The measure {measure.name} failed on {sequence.name}"
            with TrackbenchError.instead_of(Exception, failure):
                counts = np.asarray(measure.count(part), dtype=float).ravel()
            table = tracker.counts.setdefault(group, {})
            shape = len(self.sequences), tracker.repeats, len(counts)
            if measure.count not in table:
                table[measure.count] = np.zeros(shape)
            if table[measure.count].shape != shape:
                raise TrackbenchError(f"The measure {measure.name} must count alike each time.")
            if counts.any():  # memory that is never written costs nothing
                table[measure.count][place] += counts

    def _notes(self) -> list[str]:
        notes = []
        if self.unlabelled:
            notes.append(
                f"Accuracy leaves out {counted(len(self.unlabelled), 'sequence')} with only a "
                f"first box: {listed(self.unlabelled)}. `trackbench label` adds labels, and they "
                "need no new run."
            )
        if self.has_truth and not self.has_intervals:
            notes.append(f"No interval: that takes at least {FEWEST_SEQUENCES} videos.")
        return notes + [
            _FLAG_NOTES[flag].format(tracker.name, counted(len(names), "sequence"), listed(names))
            for tracker in self.trackers
            for flag, names in tracker.flagged.items()
        ]


def _conditions(by_tracker: dict[str, dict[str, Any]]) -> list[str]:
    """A sentence for each set of conditions, where the protocol has any."""
    groups: dict[str, list[str]] = {}
    for name, conditions in by_tracker.items():
        if words := [f"{key} {value}" for key, value in conditions.items() if value is not None]:
            groups.setdefault(", ".join(words), []).append(name)
    return [f"For {listed(names)}, this holds with {words}." for words, names in groups.items()]


def _flag(tracker: TrackerScores, stored: Run, run: ScoredRun, rules: Rules) -> None:
    record = stored.record
    tracker.has_masks |= bool(stored.masks)
    if record.failure:
        tracker.failures.append((record.key, record.failure))
    flags = {
        FAILED: record.failure is not None,
        TRAINED_ON: record.trained_on_sequence,
        TRUTH_CHANGED: is_from_other_truth(record, run.sequence, rules),
        DISTURBED: record.was_disturbed,
        OTHER_OBJECT: bool(record.provenance.imported_from) and run.starts_elsewhere,
    }
    for flag, applies in flags.items():
        if applies and tracker.flagged.setdefault(flag, [])[-1:] != [record.key.sequence]:
            tracker.flagged[flag].append(record.key.sequence)
