"""The cost of each stress as rows, a table, sentences and charts."""

import numpy as np

from trackbench.datasets.stress import stresses
from trackbench.datasets.stress.dataset import UNSTRESSED, Condition
from trackbench.evaluation.sensitivity import Sensitivity
from trackbench.messages import counted, listed
from trackbench.reporting.chart import Axis, Chart, Series
from trackbench.reporting.content.rows import Row, interval_columns
from trackbench.reporting.content.scores import caveats
from trackbench.reporting.table import INTERVALS, Cell, Column, Note, Table
from trackbench.scoring.statistics import Score, paired_difference


def stress_rows(sensitivity: Sensitivity) -> list[Row]:
    """A row for each tracker under each stress and level."""
    return [
        {
            "tracker": tracker,
            "attribute": condition.attribute,
            "level": condition.level,
            "success_auc": sensitivity.scores[tracker][condition].value(),
            "change": change.value(),
            **interval_columns("change", change.interval()),
            "unstressed": sensitivity.controls[tracker][condition].value(),
            "frames": sensitivity.frames[condition],
        }
        for tracker, changes in sensitivity.changes.items()
        for condition, change in changes.items()
    ]


def stress_table(sensitivity: Sensitivity) -> Table:
    """The rows of `stress_rows`, with the stresses in words, and each tracker's weakness."""
    rows = stress_rows(sensitivity)
    trackers = [row["tracker"] for row in rows]
    conditions = [Condition(row["attribute"], row["level"]) for row in rows]
    changes = [change for each in sensitivity.changes.values() for change in each.values()]
    columns = [
        Column.of("Tracker", trackers),
        Column.of("Stress", (_title(each.attribute).capitalize() for each in conditions)),
        Column.of("Level", map(_level, conditions)),
        Column.of("Frames", (row["frames"] for row in rows)),
        Column("Unstressed", [Cell(row["unstressed"], ".3f") for row in rows]),
        Column("Stressed", [Cell(row["success_auc"], ".3f") for row in rows]),
        Column("Change", list(map(_change, changes))),
    ]
    notes = [Note("Each row scores the same frames of all the clips, unstressed and stressed.")]
    if sensitivity.evaluation.has_intervals:
        notes.append(INTERVALS)
    notes += caveats(sensitivity.evaluation)
    if clips := sensitivity.incomplete:
        notes.append(Note(f"Left out, as not run under every stress: {listed(clips)}.", "caveat"))
    notes += [Note(_weakness(sensitivity, name), "finding", name) for name in sensitivity.changes]
    title = f"{stress_title(sensitivity)}: the change in success AUC"
    return Table(title, columns, notes, 3, trackers)


def stress_charts(sensitivity: Sensitivity) -> list[Chart]:
    """For each stress, the score against its level. A band is the interval of the change."""
    charts, source = [], stress_title(sensitivity)
    for attribute in dict.fromkeys(each.attribute for each in sensitivity.conditions):
        conditions = [each for each in sensitivity.conditions if each.attribute == attribute]
        levels, series = (0, *(condition.level for condition in conditions)), []
        for tracker, scores in sensitivity.scores.items():
            y = np.array([scores[each].value() for each in (UNSTRESSED, *conditions)])
            changes = [sensitivity.changes[tracker][each] for each in conditions]
            reach = [np.subtract(c.interval() or (np.nan, np.nan), c.value()) for c in changes]
            band = (y + np.transpose([(0, 0), *reach])).clip(0, 1)
            series.append(Series(tracker, _change(changes[-1]), y, np.array(levels, float), band))
        axes = Axis("Level (0 is unstressed)", ticks=levels), Axis("Success AUC", (0, 1))
        notes = [stresses()[attribute].description, *(f"Level {_level(c)}." for c in conditions)]
        title, key = _title(attribute).capitalize(), f"Change at level {levels[-1]}"
        charts.append(Chart("lines", title, source, series, *axes, key, notes=notes))
    return charts


def stress_title(sensitivity: Sensitivity) -> str:
    """As an evaluation's title, but counting clips and not runs."""
    evaluation = sensitivity.evaluation
    clips = counted(len(sensitivity.clips), "clip")
    return f"{evaluation.dataset.name} ({clips}), {evaluation.protocol.name.upper()}"


def _title(attribute: str) -> str:
    return stresses()[attribute].title or attribute.replace("_", " ")


def _level(condition: Condition) -> str:
    words = stresses()[condition.attribute].level_descriptions
    return f"{condition.level}: {words[condition.level - 1]}" if words else str(condition.level)


def _change(change: Score) -> Cell:
    return Cell(change.value(), "+z.3f", change.interval())


def _weakness(sensitivity: Sensitivity, tracker: str) -> str:
    changes = sensitivity.changes[tracker]
    highest = {condition.attribute: condition for condition in sensitivity.conditions}.values()
    worst, *others = sorted(highest, key=lambda each: np.nan_to_num(changes[each].value()))
    value, interval = changes[worst].value(), changes[worst].interval()
    if not value <= -0.0005:
        return f"{tracker} loses nothing at the highest level of any of these stresses."
    sentence = (
        f"{tracker} is weakest at {_title(worst.attribute)}, where level {worst.level} changes "
        f"its success AUC by {_change(changes[worst])}, from "
        f"{sensitivity.controls[tracker][worst].value():.3f} on the same "
        f"{counted(sensitivity.frames[worst], 'frame')}"
    )
    if interval is None:
        return f"{sentence}. The videos are too few to be sure."
    if interval.high >= 0:
        return f"{sentence}. That may be chance."
    close = " or ".join(
        _title(other.attribute)
        for other in others
        if not paired_difference(changes[worst], changes[other]).is_significant()
    )
    return f"{sentence}. It may lose as much to {close}." if close else f"{sentence}."
