"""Scores by frame, as rows and as a table."""

import numpy as np

from trackbench.evaluation.diagnosis import blamed_runs, divisible_measure
from trackbench.evaluation.evaluation import Evaluation
from trackbench.reporting.content.rows import Row
from trackbench.reporting.table import Cell, Column, Table
from trackbench.scoring.causes import Cause
from trackbench.scoring.frames import State

_SPECS = {"overlap": ".3f", "distance": ".1f", "confidence": ".3f", "success_auc": ".3f"}
_STATES = {int(state): state.name.lower() for state in State}


def frame_rows(evaluation: Evaluation) -> list[Row]:
    """A row for each frame of each run. A sequence's success AUC is the mean of its rows'."""
    rows: list[Row] = []
    for blamed in blamed_runs(evaluation, divisible_measure(evaluation, "success_auc")):
        tracker, key, run, blame = blamed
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


def frame_table(evaluation: Evaluation) -> Table:
    """The main columns of `frame_rows`."""
    rows = frame_rows(evaluation)
    varying = [name for name in ("run", "repeat") if any(row[name] > 1 for row in rows)]
    names = ["tracker", "sequence", *varying, "frame", "state", *_SPECS, "cause"]
    columns = []
    for name in names:
        title = "Success AUC" if name == "success_auc" else name.capitalize()
        columns.append(Column(title, [Cell(row[name], _SPECS.get(name, "")) for row in rows]))
    return Table(f"{evaluation.title}: by frame", columns, keys=2)
