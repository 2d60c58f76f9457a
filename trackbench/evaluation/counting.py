"""Reading stored runs, and reducing each to the counts that its measures need."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from trackbench.datasets import Sequence
from trackbench.errors import TrackbenchError
from trackbench.protocols import Protocol
from trackbench.regions import Floats, padded
from trackbench.results.run import Run, RunKey
from trackbench.results.store import DatasetResults
from trackbench.scoring.frames import ScoredRun, frame_errors
from trackbench.scoring.longterm import confidence_thresholds
from trackbench.scoring.measure import Measure
from trackbench.scoring.overlaps import MaskErrors, scores_masks

_CONFIDENCES_KEPT = 2_000_000


class RunReader:
    """The stored runs of one protocol on some sequences, each set beside its ground truth."""

    def __init__(self, results: DatasetResults, protocol: Protocol, sequences: list[str]) -> None:
        self._results = results
        self._protocol = protocol
        self._sequences = sequences
        self._rules = results.dataset.rules
        self._thresholds: dict[str, Floats] = {}

    def read(
        self, tracker: str, sequence: Sequence, variant: int = 0, repeat: int = 0
    ) -> tuple[Run, ScoredRun]:
        """One run as it is stored, and beside its ground truth under the dataset's rules."""
        key = RunKey(sequence.name, self._protocol.name, variant, repeat)
        record = (run := self._results.read(tracker, key)).record
        start = self._protocol.starts(sequence, self._rules)[variant]
        start = start._replace(frame=record.start)  # an imported run's may not be ours
        room = len(start.indices(len(sequence)))
        if len(run.boxes) > room or (len(run.boxes) < room and not record.failure):
            raise TrackbenchError(
                f"{tracker} has {len(run.boxes)} rows for {key}, whose ground truth now has "
                f"{room}. Run it again with --overwrite."
            )
        span, size = start.span, sequence.frame_size or record.frame_size
        errors = frame_errors(run.boxes, sequence, self._rules, span, size, run.polygons)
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

    def _thresholds_of(self, tracker: str) -> Floats:
        """A pass of its own over the first seed's first runs, thinned so that memory is bounded."""
        if tracker not in self._thresholds:
            kept: list[Floats] = []
            stride = 1
            for name in self._sequences:
                run = self._results.read(tracker, RunKey(name, self._protocol.name))
                kept.append(run.confidences[::stride].copy())
                if len(kept) % 64 == 0 and sum(map(len, kept)) > _CONFIDENCES_KEPT:
                    kept, stride = [each[::2].copy() for each in kept], 2 * stride
            self._thresholds[tracker] = confidence_thresholds(np.concatenate(kept))
        return self._thresholds[tracker]


def counts_of(
    run: ScoredRun, measures: Iterable[Measure]
) -> Iterator[tuple[str | None, Measure, Floats]]:
    """For the whole run, under None, and for its part under each attribute marked by frame.

    Measures that share their counts give them once. Without truth, some count nothing.
    """
    wanted = {m.count: m for m in measures if run.sequence.can_be_scored or not m.needs_truth}
    parts: dict[str | None, ScoredRun] = {None: run}
    for attribute, frames in run.sequence.frame_attributes.items():
        if frames[run.span].any():
            parts[attribute] = replace(run, among=frames[run.span])
    for (group, part), measure in product(parts.items(), wanted.values()):
        try:
            yield group, measure, np.asarray(measure.count(part), dtype=float).ravel()
        except Exception as error:
            raise TrackbenchError(
                f"The measure {measure.name} failed on {run.sequence.name}: {error!r}"
            ) from error
