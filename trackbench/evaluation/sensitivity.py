"""What each stress costs each tracker, against the same clips unstressed."""

from dataclasses import dataclass

import numpy as np

from trackbench.datasets import Sequence
from trackbench.datasets.stress.dataset import UNSTRESSED, Condition, StressedSet
from trackbench.evaluation.evaluation import Evaluation
from trackbench.regions import Floats
from trackbench.scoring.causes import CREDITS, earnings
from trackbench.scoring.frames import scored_frames
from trackbench.scoring.measure import divided
from trackbench.scoring.statistics import Score


@dataclass(frozen=True)
class Sensitivity:
    """Success AUC under each condition, over the clips that have been run under all of them."""

    evaluation: Evaluation
    clips: list[str]
    conditions: list[Condition]
    """The stressed ones."""
    scores: dict[str, dict[Condition, Score]]
    """By tracker. `UNSTRESSED` is among them."""
    controls: dict[str, dict[Condition, Score]]
    """The unstressed runs, scored on just the frames that the stressed ones are."""
    changes: dict[str, dict[Condition, Score]]
    """The scores less their controls."""
    frames: dict[Condition, int]
    """How many frames of all the clips are scored in one pass."""
    incomplete: list[str]
    """The clips left out."""

    @classmethod
    def of(cls, evaluation: Evaluation) -> "Sensitivity | None":
        """None unless it is of a stressed set, and holds a clip both with stress and without."""
        dataset = evaluation.dataset
        if not isinstance(dataset, StressedSet):
            return None
        video_of = dict(zip(evaluation.sequences, evaluation.videos, strict=True))
        begun, present = zip(*map(dataset.parts_of, video_of), strict=True)
        conditions = [c for c in dataset.conditions if c.level and c in present]
        every = [UNSTRESSED, *conditions]
        clips = [c for c in dict.fromkeys(begun) if all(each.of(c) in video_of for each in every)]
        if not (clips and conditions):
            return None
        videos = np.array([video_of[UNSTRESSED.of(clip)] for clip in clips])
        pairs, scored = zip(*(_paired(evaluation, dataset, c, every) for c in clips), strict=True)
        scores, controls, changes = {}, {}, {}
        for tracker in evaluation.trackers:
            stressed, control = np.stack([pair[tracker.name] for pair in pairs], axis=2)
            scores[tracker.name] = _means(every, stressed, videos)
            controls[tracker.name] = _means(every, control, videos)
            changes[tracker.name] = _means(conditions, (stressed - control)[1:], videos)
        incomplete = [clip for clip in dict.fromkeys(begun) if clip not in clips]
        frames = dict(zip(every, np.sum(scored, axis=0).tolist(), strict=True))
        return cls(evaluation, clips, conditions, scores, controls, changes, frames, incomplete)


def _means(conditions: list[Condition], values: Floats, videos: Floats) -> dict[Condition, Score]:
    return {
        condition: Score.mean_of(each, ~np.isnan(each), videos.astype(np.intp))
        for condition, each in zip(conditions, values, strict=True)
    }


def _paired(
    evaluation: Evaluation, dataset: StressedSet, clip: str, conditions: list[Condition]
) -> tuple[dict[str, Floats], list[int]]:
    """By tracker, the scores and their controls' as conditions x repeats; and the frames scored."""
    pairs = {t.name: np.empty((2, len(conditions), t.repeats)) for t in evaluation.trackers}
    unstressed, frames = _by_frame(evaluation, dataset.load(UNSTRESSED.of(clip))), []
    for index, condition in enumerate(conditions):
        sequence = dataset.load(condition.of(clip))
        sources = dataset.clip_frames(sequence.name)
        frames.append(int(scored_frames(sequence, dataset.rules).sum()))
        for name, tally in _by_frame(evaluation, sequence).items():
            control = np.where(tally[1], unstressed[name][..., sources], 0)
            pairs[name][:, index] = [divided(*each.sum(axis=-1)) for each in (tally, control)]
    return pairs, frames


def _by_frame(evaluation: Evaluation, sequence: Sequence) -> dict[str, Floats]:
    """What each tracker's runs earned, and then how many are scored, each as repeats x frames."""
    tallies = {t.name: np.zeros((2, t.repeats, len(sequence))) for t in evaluation.trackers}
    for tracker, stored, run in evaluation.runs_on(sequence):
        earned = earnings(run, CREDITS["success_auc"])
        tallies[tracker.name][:, stored.record.key.repeat, run.span] += earned, run.counted
    return tallies
