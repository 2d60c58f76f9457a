"""VOT's protocol since 2020: runs from anchors, forwards and backwards, with no resets."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from trackbench.datasets import Rules, Sequence
from trackbench.protocols.base import Protocol, Scoresheet, Start
from trackbench.protocols.vot import Lengths, fitting_lengths, vot_scoresheet
from trackbench.regions import Flags, Floats, Indices
from trackbench.scoring.frames import OFF_TARGET, ScoredRun, entered_frames, spans
from trackbench.scoring.measure import divided, share_measure

ANCHOR_SPACING = 50
GRACE = 10
"""This many frames in a row off the target are a failure."""


class MultiStart(Protocol):
    name = "multistart"
    title = "runs from anchors, forwards and backwards"
    description = (
        "Several starts: each tracker runs from frames spread along each sequence, "
        "forwards or backwards, until it has been off the target for 10 frames."
    )
    most_runs = 1000

    def starts(self, sequence: Sequence, rules: Rules) -> list[Start]:
        anchors = self._even_anchors(sequence) if sequence.anchors is None else sequence.anchors
        frames = np.flatnonzero(np.nan_to_num(anchors))[: self.most_runs].tolist()
        return [Start(frame, backwards=bool(anchors[frame] < 0)) for frame in frames]

    def scoresheet(self, rules: Rules, sequences: Iterable[Sequence]) -> Scoresheet:
        run_lengths = [
            len(_next_labels(sequence, start.span, rules.valid_frames(sequence)[start.span])) - 1
            for sequence in sequences
            for start in self.starts(sequence, rules)
        ]
        lengths = fitting_lengths(rules.eao_lengths, run_lengths, 1)
        count = partial(_overlap_by_length, lengths)
        return vot_scoresheet(lengths, count, _accuracy, _progress, [ROBUSTNESS])

    def _even_anchors(self, sequence: Sequence) -> Floats:
        """On the nearest frames with a box. Each points to the further end, as VOT's do."""
        usable, length = np.flatnonzero(sequence.can_start), len(sequence)
        steps = min(max(round(length / ANCHOR_SPACING), 1), self.most_runs - 1)
        anchors = np.zeros(length)
        for place in np.linspace(usable[0], usable[-1], steps + 1):
            frame = usable[np.abs(usable - place).argmin()]
            anchors[frame] = 1 if frame - usable[0] <= usable[-1] - frame else -1
        return anchors


def _next_labels(sequence: Sequence, span: slice, measured: Flags) -> Indices:
    """For each frame of a run up to its last label, the first labelled frame at or after it.

    A frame without a label is scored as that one, so that lengths are in frames of the video
    however sparse the labels are.
    """
    labelled = measured if sequence.absent is None else measured | sequence.absent[span]
    labels = np.flatnonzero(labelled & entered_frames(sequence)[span])
    return np.repeat(labels, np.diff(labels, prepend=-1))


def _until_failure(run: ScoredRun) -> tuple[Floats, int]:
    """The overlaps up to the last label, and how many of them come before the failure."""
    labels = _next_labels(run.sequence, run.span, run.errors.measured | run.given)
    if len(labels) < 2:  # no label follows the start
        return np.empty(0), 0
    # The toolkit stores a code in the place of the first box, and scores it as no overlap.
    overlaps = np.where(run.given, 0.0, run.region_overlap)[labels]
    is_off = (overlaps <= OFF_TARGET) & ~run.absent[labels]
    failures = [start for start, length in spans(is_off) if length >= GRACE]
    return overlaps, min([*failures, int(run.reached[labels].sum())])


def _accuracy(run: ScoredRun) -> tuple[float, float]:
    overlaps, progress = _until_failure(run)
    boxed = run.errors.counted & (run.errors.measured | run.given)
    wanted = (run.among & (boxed | run.absent))[:progress]
    return overlaps[:progress][wanted].sum(), wanted.sum()


def _progress(run: ScoredRun) -> tuple[float, float, float, float]:
    """The frames before the failure, the run's frames, the sequence's, and one run."""
    overlaps, progress = _until_failure(run)
    among, length = run.among[: len(overlaps)], entered_frames(run.sequence).sum()
    return among[:progress].sum(), among.sum(), length * run.among.mean(), 1


def _weighed_by_length(counts: Floats) -> Floats:
    length = np.where(counts[..., 1] > 0, divided(counts[..., 2], counts[..., 3]), 0.0)
    share = divided(counts[..., 0], counts[..., 1])
    return np.asarray(np.nan_to_num(np.stack([share * length, length], axis=-1)))


def _overlap_by_length(lengths: Lengths, run: ScoredRun) -> Floats:
    overlaps, progress = _until_failure(run)
    wanted = np.arange(lengths[0], lengths[1] + 1)
    if not len(overlaps):
        return np.zeros(2 * len(wanted))
    sums = np.cumsum(np.where(np.arange(len(overlaps)) < progress, overlaps, 0.0))
    is_inside = wanted < len(overlaps)
    # Past its end only a failed run counts, and there the toolkit divides by one frame fewer.
    means = sums[np.minimum(wanted, len(sums) - 1)] / np.where(is_inside, wanted, wanted - 1)
    weights = np.where(is_inside | (progress < len(overlaps)), run.among.mean(), 0.0)
    return np.concatenate([weights * means, weights])


ROBUSTNESS = share_measure(
    "robustness",
    "Robustness",
    _progress,
    weigh=_weighed_by_length,
    description="The share of frames before failures.",
)
