"""The measures of the mask benchmarks, DAVIS and VOTS. To them, "lost" is an empty mask."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from trackbench.regions import Flags, Floats
from trackbench.scoring.frames import ScoredRun, State
from trackbench.scoring.measure import Measure, share_at, share_measure
from trackbench.scoring.measures import MEAN_OVERLAP, overlap_counts, success_curve

_SHORTEST_ABSENCE = 11
"""ADQ leaves out an object that is absent for fewer frames."""


def _with_absences(run: ScoredRun, values: Floats) -> Floats:
    """An empty answer earns 1 if the target is absent, and else 0."""
    return np.where(run.answered, values, run.absent & run.reached)


def _davis(j: float, f: float, run: ScoredRun) -> tuple[Floats, Flags]:
    """A weighted sum of J and F. A start and the sequence's last frame are not scored."""
    if not (run.mask_errors and run.sequence.has_mask_truth):
        return np.zeros(len(run.among)), np.zeros(len(run.among), bool)
    values = np.dot([j, f], run.mask_errors.j_and_f) if f else run.mask_errors.overlap
    is_last = np.arange(len(run.sequence))[run.span] == len(run.sequence) - 1
    unscored = run.given | run.in_state(State.STARTED) | is_last
    return _with_absences(run, values), run.sequence.labelled[run.span] & run.entered & ~unscored


def _quality(run: ScoredRun) -> tuple[Floats, Flags]:
    """VOT's toolkit stores a code in the place of the start, and scores it as an empty answer."""
    return _with_absences(run, run.region_overlap), run.sequence.labelled[run.span] & run.among


FRAME_SCORES: dict[str, Callable[[ScoredRun], tuple[Floats, Flags]]] = {
    "jf": partial(_davis, 0.5, 0.5),
    "j": partial(_davis, 1, 0),
    "f": partial(_davis, 0, 1),
    "quality": _quality,
}
"""For each measure that is a mean over frames: their scores, and which of them count."""


def _mean_over_frames(name: str, title: str, description: str) -> Measure:
    def count(run: ScoredRun) -> Floats:
        values, counted = FRAME_SCORES[name](run)
        return overlap_counts(values[counted])

    curve = success_curve(name, title, f"{title} threshold")
    return share_measure(name, title, count, MEAN_OVERLAP, curve=curve, description=description)


def _visible_frames(run: ScoredRun) -> tuple[int, int, int, int]:
    """Those on the target, without an answer, off the target or after a crash, and all."""
    visible = run.visible & run.among
    overlaps = run.region_overlap[visible & (run.answered | ~run.reached) & ~run.given]
    tracked, frames = int(np.count_nonzero(overlaps)), int(visible.sum())
    return tracked, frames - len(overlaps), len(overlaps) - tracked, frames


def _overlap_on_target(run: ScoredRun) -> tuple[float, int]:
    """The toolkit takes the start in too, with no overlap."""
    visible = run.visible & run.among
    overlaps = np.where(run.answered, run.region_overlap, 0.0)
    return overlaps[visible].sum(), int((visible & ((overlaps > 0) | run.given)).sum())


def _absent_frames(run: ScoredRun) -> tuple[int, int]:
    absent = run.absent & run.among & (run.absent.sum() >= _SHORTEST_ABSENCE)
    return int((absent & run.reached & ~run.answered).sum()), int(absent.sum())


DAVIS = (
    _mean_over_frames("jf", "J&F", "The mean of J and F."),
    _mean_over_frames("j", "J", "The mean overlap of the tracker's mask with the true mask."),
    _mean_over_frames("f", "F", "How much of the two masks' outlines lie close to each other."),
)
_QUALITY = "The mean overlap over all frames. Reporting an absent target as absent counts as 1."
_vots = partial(share_measure, count=_visible_frames, by_video=True)
VOTS = (
    replace(_mean_over_frames("quality", "Quality", _QUALITY), by_video=True),
    _vots(
        "accuracy",
        "Accuracy",
        count=_overlap_on_target,
        description="The mean overlap in the frames in which the tracker is on the target.",
    ),
    _vots(
        "robustness",
        "Robustness",
        description="The share of visible frames in which the tracker is on the target.",
    ),
    _vots(
        "nre",
        "NRE",
        score=partial(share_at, 1),
        higher_is_better=False,
        description="Not-reported error: the share of visible frames without an answer.",
    ),
    _vots(
        "dre",
        "DRE",
        score=partial(share_at, 2),
        higher_is_better=False,
        description="Drift-rate error: the share of visible frames with an answer off the target.",
    ),
    _vots(
        "adq",
        "ADQ",
        count=_absent_frames,
        description="Absence-detection quality: the share of absent frames without an answer.",
    ),
)
