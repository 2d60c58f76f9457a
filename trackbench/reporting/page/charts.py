"""The points of each plot. A tracker goes by its place in the ranking, from 0."""

import math

from trackbench.datasets.stress import UNSTRESSED
from trackbench.evaluation.diagnosis import Diagnosis
from trackbench.evaluation.evaluation import Evaluation
from trackbench.evaluation.sensitivity import Sensitivity
from trackbench.messages import counted, listed
from trackbench.reporting.page.values import Data, rounded
from trackbench.reporting.plots import Plot
from trackbench.reporting.tables import attribute_title, number, with_interval
from trackbench.reporting.why import COLOURS, TITLES, signed
from trackbench.scoring.speed import FPS

_NO_INTERVAL = math.nan, math.nan


def places(evaluation: Evaluation) -> dict[str, int]:
    return {tracker.name: place for place, tracker in enumerate(evaluation.trackers)}


def curve_chart(evaluation: Evaluation, plot: Plot) -> Data:
    measure, attribute = plot
    curve, place_of = measure.curve, places(evaluation)
    assert curve
    series = []
    for tracker in evaluation.ranked(*plot):
        x, points = evaluation.curve(tracker, *plot)
        band = points.band()
        series.append(
            {
                "tracker": place_of[tracker.name],
                "score": with_interval(evaluation.score(tracker, *plot), measure),
                "x": rounded(x),
                "y": rounded(points.curve()),
                "band": None if band is None else [rounded(end) for end in band],
            }
        )
    title = curve.title
    if attribute is not None:
        count = counted(int(evaluation.attributes[attribute].sum()), "sequence")
        title = f"{attribute_title(evaluation, attribute)}, {count}"
    return {
        "title": title,
        "x": {"label": curve.x_label, "range": [0, 1] if callable(curve.x) else None},
        "y": {"label": curve.y_label, "range": [0, 1]},
        "key": measure.title,
        "series": series,
    }


def speed_chart(evaluation: Evaluation, machines: dict[str, list[str]]) -> Data | None:
    """None where no tracker has times. `machines` are each tracker's."""
    measure, series, untimed = evaluation.headline, [], []
    timed_on: dict[str, list[str]] = {}
    for place, tracker in enumerate(evaluation.trackers):
        fps, score = evaluation.score(tracker, FPS).value(), evaluation.score(tracker, measure)
        if not fps > 0:
            untimed.append(tracker.name)
            continue
        timed_on.setdefault(" and ".join(machines[tracker.name]), []).append(tracker.name)
        series.append(
            {
                "tracker": place,
                "score": f"{number(fps, FPS)} fps",
                "x": rounded([fps]),
                "y": rounded([score.value()]),
                "band": [rounded([end]) for end in score.interval() or _NO_INTERVAL],
            }
        )
    notes = [f"Timed on {machine}: {listed(names, 30)}." for machine, names in timed_on.items()]
    notes += [f"Left out, with no times: {listed(untimed, 30)}."] * bool(untimed)
    chart = {
        "title": "Accuracy against speed",
        "x": {"label": "Frames per second", "log": True},
        "y": {"label": measure.title},
        "key": "Speed",
        "series": series,
        "note": " ".join(notes),
    }
    return chart if series else None


def why_chart(diagnosis: Diagnosis) -> Data:
    measure, causes, place_of = diagnosis.measure, diagnosis.causes, places(diagnosis.evaluation)
    perfect = number(diagnosis.perfect(diagnosis.trackers[0]).value(), measure)
    return {
        "title": f"{measure.title} lost, from a perfect {perfect}",
        "parts": [{"name": TITLES[cause], "colour": COLOURS[cause]} for cause in causes],
        "bars": [
            {
                "tracker": place_of[name],
                "values": rounded([diagnosis.part(name, cause).value() for cause in causes], 6),
            }
            for name in diagnosis.trackers
        ],
    }


def stress_chart(sensitivity: Sensitivity, attribute: str) -> Data:
    """The band is the interval of the change, set about the stressed score."""
    conditions = [each for each in sensitivity.conditions if each.attribute == attribute]
    levels, series = [0, *(condition.level for condition in conditions)], []
    for name, place in places(sensitivity.evaluation).items():
        scores = [sensitivity.scores[name][each].value() for each in (UNSTRESSED, *conditions)]
        changes = [sensitivity.changes[name][condition] for condition in conditions]
        ends = [(scores[0], scores[0])] + [
            tuple(score + end - change.value() for end in change.interval() or _NO_INTERVAL)
            for score, change in zip(scores[1:], changes, strict=True)
        ]
        series.append(
            {
                "tracker": place,
                "score": signed(changes[-1].value(), changes[-1].interval()),
                "x": levels,
                "y": rounded(scores),
                "band": [rounded(end) for end in zip(*ends, strict=True)],
            }
        )
    return {
        "title": attribute,
        "x": {"label": "Level (0 is unstressed)", "ticks": levels},
        "y": {"label": "Success AUC", "range": [0, 1]},
        "key": f"Change at level {levels[-1]}",
        "series": series,
    }
