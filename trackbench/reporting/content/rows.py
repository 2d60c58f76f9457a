"""Scores as rows of numbers, for CSV, JSON and DataFrames."""

import math
from typing import Any

import numpy as np

from trackbench.evaluation.comparison import Comparison
from trackbench.evaluation.diagnosis import blamed_runs, divisible_measure
from trackbench.evaluation.evaluation import DISTURBED, Evaluation, TrackerScores
from trackbench.scoring.causes import Cause
from trackbench.scoring.frames import State
from trackbench.scoring.statistics import Interval

Row = dict[str, Any]

_FIRST_COLUMNS = (
    *("dataset", "tracker", "sequence", "frames"),
    *("success_auc", "precision_20", "pascal", "mean_distance", "fps", "protocol"),
)
_STATES = {int(state): state.name.lower() for state in State}


def score_rows(evaluation: Evaluation, by: str | None = None) -> list[Row]:
    """An ALL row for each tracker, best first. `by` adds a row for each sequence or attribute.

    By frame, the rows are those of `frame_rows` alone.
    """
    if by == "frame":
        return frame_rows(evaluation)
    rows = []
    for rank, tracker in enumerate(evaluation.trackers, 1):
        overall = _group_row(evaluation, tracker, None)
        overall["rank"] = rank if evaluation.has_truth else math.nan
        tied = "; ".join(evaluation.ties[tracker.name]) if evaluation.has_intervals else ""
        rows.append(overall | {"tied_with": tied})
        if by == "sequence":
            rows += _sequence_rows(evaluation, tracker)
        elif by == "attribute":
            rows += [_group_row(evaluation, tracker, a) for a in evaluation.attributes]
    return rows


def frame_rows(evaluation: Evaluation) -> list[Row]:
    """A row for each frame of each run. A sequence's success AUC is the mean of its rows'."""
    rows: list[Row] = []
    measure = divisible_measure(evaluation, "success_auc")
    for tracker, key, run, blame in blamed_runs(evaluation, measure):
        heading = {
            "dataset": evaluation.dataset.name,
            "protocol": key.protocol,
            "tracker": tracker,
            "sequence": key.sequence,
            "run": key.variant + 1,
            "repeat": key.repeat + 1,
        }
        states = [_STATES[state] for state in run.states.tolist()]
        own = blame.lost[:, : Cause.OUTLINE]
        causes = np.array([cause.column for cause in Cause])[own.argmax(axis=1)]
        columns = {
            "frame": run.numbers,
            "state": states + ["crashed"] * (len(own) - len(states)),
            "visible": run.visible.astype(int).tolist(),
            "scored": run.counted.astype(int).tolist(),
            **dict(zip("xywh", run.boxes.T.tolist(), strict=True)),
            "overlap": np.where(run.errors.measured, run.errors.overlap, np.nan).tolist(),
            "distance": np.where(run.errors.measured, run.errors.distance, np.nan).tolist(),
            "confidence": run.confidences.tolist(),
            "seconds": run.times.tolist(),
            "success_auc": np.where(run.counted, blame.earned, np.nan).tolist(),
            "cause": np.where(own.any(axis=1), causes, "").tolist(),
        }
        rows += [
            heading | dict(zip(columns, values, strict=True))
            for values in zip(*columns.values(), strict=True)
        ]
    return rows


def comparison_row(comparison: Comparison) -> Row:
    """The one row of `compare`."""
    return {
        "dataset": comparison.title,
        "measure": comparison.measure.name,
        "a": comparison.a,
        "b": comparison.b,
        "score_a": comparison.score_a,
        "score_b": comparison.score_b,
        "difference": comparison.difference.value,
        **interval_columns("difference", comparison.difference.interval),
        "p_value": comparison.difference.p_value,
        "sequences": len(comparison.by_sequence),
        "wins": comparison.wins,
        "losses": comparison.losses,
        "verdict": comparison.verdict,
        "more_videos": comparison.more_videos,
    }


def interval_columns(name: str, interval: Interval | None) -> Row:
    """The columns `<name>_low` and `<name>_high`, which are NaN without an interval."""
    low, high = interval or (math.nan, math.nan)
    return {f"{name}_low": low, f"{name}_high": high}


def columns_of(rows: list[Row]) -> list[str]:
    """Every column that any row has, in the order met."""
    return list(dict.fromkeys(column for row in rows for column in row) or _FIRST_COLUMNS)


def flags_of(tracker: TrackerScores, sequences: set[str], *, timed: bool = True) -> str:
    """The tracker's flags on these sequences, with their counts if there are several.

    A busy machine is left out for a figure that is not `timed`, since it changes only times.
    """
    counts = {flag: len(sequences.intersection(names)) for flag, names in tracker.flagged.items()}
    return "; ".join(
        flag if len(sequences) == 1 else f"{flag}: {count}"
        for flag, count in counts.items()
        if count and (timed or flag != DISTURBED)
    )


def _heading(evaluation: Evaluation, tracker: TrackerScores, group: str, frames: int) -> Row:
    return dict.fromkeys(_FIRST_COLUMNS, math.nan) | {
        "dataset": evaluation.dataset.name,
        "tracker": tracker.name,
        "sequence": group,
        "frames": frames,
        "protocol": evaluation.protocol.name,
        "coverage": evaluation.dataset.coverage(len(evaluation.sequences)),
        "repeats": tracker.repeats,
    }


def _group_row(evaluation: Evaluation, tracker: TrackerScores, attribute: str | None) -> Row:
    everything = range(len(evaluation.sequences))
    members = np.flatnonzero(evaluation.attributes[attribute]) if attribute else everything
    frames = sum(evaluation.lengths[index] for index in members)
    row = _heading(evaluation, tracker, attribute or "ALL", frames)
    row["sequences"] = len(members)
    row["scored_frames"] = sum(evaluation.scored_frames[index] for index in members)
    measures = evaluation.all_measures.values()
    scores = {measure.name: evaluation.score(tracker, measure, attribute) for measure in measures}
    row |= {name: score.value() for name, score in scores.items()}
    for measure in evaluation.measures:
        row |= interval_columns(measure.name, scores[measure.name].interval())
    row["seed_spread"] = scores[evaluation.headline.name].seed_spread()
    row["flags"] = flags_of(tracker, {evaluation.sequences[index] for index in members})
    return row


def _sequence_rows(evaluation: Evaluation, tracker: TrackerScores) -> list[Row]:
    measures = evaluation.all_measures.values()
    scores = {m.name: evaluation.score(tracker, m).by_sequence().tolist() for m in measures}
    flagged = set().union(*tracker.flagged.values())
    return [
        _heading(evaluation, tracker, name, evaluation.lengths[index])
        | {measure: values[index] for measure, values in scores.items()}
        | {"scored_frames": evaluation.scored_frames[index]}
        | {"sequences": 1, "flags": flags_of(tracker, {name}) if name in flagged else ""}
        for index, name in enumerate(evaluation.sequences)
    ]
