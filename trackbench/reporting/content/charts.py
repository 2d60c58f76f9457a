"""The charts of a whole dataset: its curves, accuracy against speed, and its attributes."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from trackbench.evaluation.evaluation import Evaluation
from trackbench.io.files import safe_name
from trackbench.messages import counted, listed
from trackbench.reporting.chart import Axis, Category, Chart, Series
from trackbench.reporting.content.origins import provenances
from trackbench.reporting.content.rows import Row, flags_of
from trackbench.reporting.content.scores import attribute_title
from trackbench.reporting.table import Cell
from trackbench.scoring.measure import Measure
from trackbench.scoring.speed import FPS

Charts = dict[str, Callable[[], Chart]]
"""By name. A chart's bootstrap runs only when it is asked for."""

_FEWEST_SPOKES = 3


def overall_charts(evaluation: Evaluation, names: Mapping[str, str]) -> Charts:
    """The benchmark's curves, and speed if any tracker has times. Notes print the `names`."""
    charts: Charts = {n: partial(_curves, evaluation, m) for n, m in evaluation.plotted.items()}
    is_timed = any(evaluation.score(each, FPS).value() > 0 for each in evaluation.trackers)
    if is_timed and evaluation.has_truth:
        charts["speed"] = partial(_speed, evaluation, names)
    return charts


def every_chart(evaluation: Evaluation, names: Mapping[str, str]) -> Charts:
    """The overall ones, those of all attributes at once, and each attribute's curves.

    They go by their paths among the plots, without a suffix.
    """
    attributes = list(evaluation.attributes) if evaluation.has_truth else []
    charts = {safe_name(name): make for name, make in overall_charts(evaluation, names).items()}
    if attributes:
        charts["attributes"] = partial(_by_attribute, evaluation, [None, *attributes])
    if len(attributes) >= _FEWEST_SPOKES:
        charts["radar"] = lambda: _by_attribute(evaluation, [*attributes])._replace(kind="radar")
    curves = attribute_curves(evaluation)
    return charts | {f"attributes/{safe_name(name)}": make for name, make in curves.items()}


def attribute_curves(evaluation: Evaluation) -> Charts:
    """The leading curve for each attribute that at least two sequences have."""
    return {
        f"{name}_{attribute}": partial(_curves, evaluation, measure, attribute)
        for name, measure in list(evaluation.plotted.items())[:1]
        for attribute, members in evaluation.attributes.items()
        if members.sum() >= 2
    }


def curve_rows(chart: Chart) -> list[Row]:
    """Every point of a chart of lines, with its band."""
    rows = []
    for each in chart.series:
        ends = np.full((2, len(each.y)), np.nan) if each.band is None else each.band
        rows += [
            {"tracker": each.tracker, **dict(zip(("x", "y", "low", "high"), point, strict=True))}
            for point in np.column_stack([each.x, each.y, *ends]).tolist()
        ]
    return rows


def _curves(evaluation: Evaluation, measure: Measure, attribute: str | None = None) -> Chart:
    curve, series = measure.curve, []
    assert curve
    for tracker in evaluation.ranked(measure, attribute):
        points, x = evaluation.score(tracker, replace(measure, score=curve.y), attribute), curve.x
        if callable(x):
            x = evaluation.score(tracker, replace(measure, score=x), attribute).curve()
        score = Cell.of(evaluation.score(tracker, measure, attribute), measure)
        flags = flags_of(tracker, set(evaluation.sequences), timed=evaluation.protocol.is_timed)
        series.append(
            Series(tracker.name, score._replace(flags=flags), points.curve(), x, points.band())
        )
    title = curve.title
    if attribute is not None:
        count = counted(int(evaluation.attributes[attribute].sum()), "sequence")
        title += f" under {attribute_title(evaluation, attribute)}, {count}"
    low, high = (0, 1) if callable(curve.x) else curve.x[[0, -1]]  # a computed x is a share
    axes = Axis(curve.x_label, (low, high) if low < high else None), Axis(curve.y_label, (0, 1))
    return Chart("lines", title, evaluation.title, series, *axes, key=measure.title)


def _speed(evaluation: Evaluation, names: Mapping[str, str]) -> Chart:
    measure, series, untimed = evaluation.headline, [], []
    timed_on: dict[str, list[str]] = {}
    for tracker in evaluation.trackers:
        name, fps = names.get(tracker.name, tracker.name), evaluation.score(tracker, FPS).value()
        if not fps > 0:
            untimed.append(name)
            continue
        is_foreign = bool(tracker.provenance.imported_from)
        machines = " and ".join(sorted({m.hardware for m in provenances(evaluation, tracker)}))
        where = "their authors' machines (hollow)" if is_foreign else machines
        timed_on.setdefault(where, []).append(name)
        score = evaluation.score(tracker, measure)
        band = np.array(interval)[:, None] if (interval := score.interval()) else None
        key = Cell.of(fps, FPS)._replace(flags=flags_of(tracker, set(evaluation.sequences)))
        y, x = np.array([[score.value()], [fps]])
        series.append(Series(tracker.name, key, y, x, band, is_foreign))
    notes = [f"Timed on {where}: {listed(timed, 30)}." for where, timed in timed_on.items()]
    if untimed:
        notes.append(f"Left out, with no times: {listed(untimed, 30)}.")
    axes = Axis("Frames per second", log=True), Axis(measure.title)
    title = "Accuracy against speed"
    return Chart("points", title, evaluation.title, series, *axes, key="fps", notes=notes)


def _by_attribute(evaluation: Evaluation, groups: list[str | None]) -> Chart:
    """A group is an attribute, or None for all the sequences."""
    measure, series, categories = evaluation.headline, [], []
    for tracker in evaluation.trackers:
        overall = Cell.of(evaluation.score(tracker, measure).value(), measure)
        scores = [evaluation.score(tracker, measure, group).value() for group in groups]
        series.append(Series(tracker.name, overall, np.array(scores)))
    for group in groups:
        count = evaluation.attributes[group].sum() if group else len(evaluation.sequences)
        short = group or "all"
        meaning = evaluation.dataset.attribute_names.get(short, short)
        categories.append(Category(f"{meaning} ({count})", f"{short} ({count})"))
    title = f"{measure.title} by attribute (sequences)"
    return Chart("heat map", title, evaluation.title, series, categories=categories)
