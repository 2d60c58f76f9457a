"""Whether a tracker still gives a stored run's boxes, which shows changes that no file does."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np

from trackbench.datasets import Sequence
from trackbench.protocols import DEFAULT, PROTOCOLS
from trackbench.regions import EncodedMask, Floats, overlap, shifted
from trackbench.results.run import Provenance, Run
from trackbench.running.workers.job import Job, Outcome
from trackbench.scoring.frames import State

_BEFORE_DRIFT = 8
"""Other rounding grows over a run, so across devices only this many frames can be compared."""
_MOST_REPLAYS = 6
_NOISE_FACTOR = 2.5
_FAR = 50.0
"""The most that one frame adds to a gap."""
# The gap that passes, in pixels and as a share of the confidence.
_SAME_CPU, _SAME_GPU, _ELSEWHERE = (1e-3, 1e-5), (0.1, 1e-2), (1.0, 5e-2)


class Replay:
    """A stored run to repeat. `job` gave it, and `now` describes the tracker today."""

    def __init__(self, run: Run, job: Job, now: Provenance) -> None:
        then = run.record.provenance
        was_shown = ~np.isnan(run.times)
        frames = was_shown.cumsum()
        if then.hardware == now.hardware and then.device[:3] == now.device[:3]:
            self.tolerance = _SAME_CPU if now.device == "cpu" else _SAME_GPU
            # The number of threads sets the order of a sum.
            job = replace(job, tracker=replace(job.tracker, threads=then.threads or now.threads))
        else:
            self.tolerance = _ELSEWHERE
            job = replace(job, length=int((frames <= _BEFORE_DRIFT).sum()))
        shown = np.ones(job.length, bool)
        if job.protocol.is_timed:  # the same frames again, whatever today's speed
            shown = (was_shown | (frames == 0))[: job.length]
            job = replace(job, protocol=DEFAULT, shown=tuple(shown.tolist()))
        self.job = job
        self.stored = _answers(replace(run, boxes=shifted(run.boxes, -job.origin)))[: job.length]
        """For each frame, a 0-based box, the moments of any mask, and a confidence."""
        self.latest = shown.cumsum() - 1
        """For each frame, the index of the last one that the tracker was shown, among those."""

    def disagreement(self, first: Outcome, again: Callable[[], Outcome]) -> str | None:
        """How the tracker now differs, or None. `first` is the job's outcome; `again` repeats it.

        A tracker that does not repeat itself may differ by as much as its replays do.
        """
        outcome, replays = first, []
        while True:
            if outcome.error or outcome.no_data:
                cause = (outcome.error or outcome.no_data or "").strip().splitlines()[-1].strip()
                return f"it now fails on {self.job.key} ({cause})"
            replays.append(_answers(outcome))
            gaps = [self._gaps_to_stored(each) for each in replays]
            pairs = (_gaps(a, b).mean(axis=0) for a, b in combinations(replays, 2))
            noise = np.max([np.zeros(2), *pairs], axis=0)
            # Where nothing can round differently, a mean would hide a few changed frames.
            summary = np.max if self.tolerance == _SAME_CPU and not noise.any() else np.mean
            gap = np.min([summary(each, axis=0) for each in gaps], axis=0)
            if (gap <= np.add(self.tolerance, _NOISE_FACTOR * noise)).all():
                return None
            if len(replays) >= (_MOST_REPLAYS if noise.any() else 2):
                what = "boxes" if gap[0] > self.tolerance[0] else "confidences"
                row = int((gaps[0] > self.tolerance).any(axis=1).argmax())
                where = f"{self.job.key}, from frame {self.job.frame_number(row)}"
                return f"it now gives other {what} on {where}"
            outcome = again()

    def _gaps_to_stored(self, answers: Floats) -> Floats:
        gaps = _gaps(self.stored, answers[self.latest])
        if self.job.shown:  # a stored row holds the answer before, while the latest is late
            gaps = np.minimum(gaps, _gaps(self.stored, answers[np.maximum(self.latest - 1, 0)]))
        return gaps


def frames_struggled(run: Run, sequence: Sequence | None) -> int:
    """Those that the tracker lost or missed, where its rarely used code will have run."""
    struggled = np.isin(run.states, (State.LOST, State.FAILED))
    # Runs from other starts may go backwards, and the first is enough to go by.
    if sequence and PROTOCOLS[run.record.key.protocol].most_runs == 1:
        rows = min(len(run.boxes), len(sequence))
        is_missed = overlap(run.boxes[:rows], sequence.ground_truth[:rows]) < 0.5
        struggled[:rows] |= is_missed & sequence.annotated[:rows]
    return int(struggled.sum())


def _answers(run: Run | Outcome) -> Floats:
    moments = [list(map(_moments, run.masks))] if run.masks else [np.zeros((len(run.boxes), 5))]
    answers = np.column_stack([run.boxes, *moments, run.confidences])
    answers[run.states == State.LOST, :4] = np.nan  # such a row repeats the last box
    answers[run.states == State.STARTED] = np.inf  # a code may be stored in its place
    return answers


def _moments(mask: EncodedMask | None) -> list[float]:
    """Its centre, spread and size, all in pixels."""
    if mask is None or not mask.width:
        return [0.0] * 5
    rows, columns = np.nonzero(mask.decoded().pixels)
    centre = [mask.x + columns.mean(), mask.y + rows.mean()]
    return [*centre, columns.std(), rows.std(), len(rows) ** 0.5]


def _gaps(a: Floats, b: Floats) -> Floats:
    """For each frame, how far apart the regions are, and the confidences."""
    with np.errstate(invalid="ignore"):
        gaps = np.abs(a - b)
        gaps[:, -1] /= np.maximum(np.abs(a[:, -1]), 1)
    gaps[(np.isnan(a) & np.isnan(b)) | np.isinf(a) | np.isinf(b)] = 0
    apart: Floats = np.fmin(np.column_stack([gaps[:, :-1].max(axis=1), gaps[:, -1]]), _FAR)
    return apart
