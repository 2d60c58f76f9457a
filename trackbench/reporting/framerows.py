"""Scores by frame, as rows and as a table."""

import math

import numpy as np

from trackbench.evaluation.diagnosis import blamed_runs, divisible_measure
from trackbench.evaluation.evaluation import Evaluation
from trackbench.reporting.rows import Row
from trackbench.reporting.tables import Table
from trackbench.scoring.causes import Cause
from trackbench.scoring.frames import State

_DECIMALS = {"overlap": 3, "distance": 1, "confidence": 3, "success_auc": 3}
_STATES = {int(state): state.name.lower() for state in State}


def frame_rows(evaluation: Evaluation) -> list[Row]:
    """A row for each frame of each run. A sequence's success AUC is the mean of its rows'."""
    rows: list[Row] = []
    for blamed in blamed_runs(evaluation, divisible_measure(evaluation, "success_auc")):
        tracker, key, run, blame = blamed
        heading = {
            "dataset": evaluation.dataset.name,
            "protocol": key.protocol,
            "tracker": tracker.name,
            "sequence": key.sequence,
            "run": key.variant + 1,
            "repeat": key.repeat + 1,
        }
        states = [_STATES[state] for state in run.states.tolist()]
        own = blame.lost[:, : Cause.OUTLINE]
        causes = np.array([cause.column for cause in Cause])[own.argmax(axis=1)]
        columns = {
            "frame": blamed.numbers,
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


def frame_table(evaluation: Evaluation) -> Table:
    rows = frame_rows(evaluation)
    varying = [name for name in ("run", "repeat") if any(row[name] > 1 for row in rows)]
    names = ["tracker", "sequence", *varying, "frame", "state", *_DECIMALS, "cause"]
    cells = [[_cell(row[name], _DECIMALS.get(name)) for name in names] for row in rows]
    header = ["Success AUC" if name == "success_auc" else name.capitalize() for name in names]
    return Table(f"{evaluation.title}: by frame", header, cells, text_columns=2)


def _cell(value: float | str, decimals: int | None) -> str:
    if decimals is None:
        return str(value)
    return "" if math.isnan(float(value)) else f"{value:.{decimals}f}"
