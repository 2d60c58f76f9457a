"""The cost of each stress as rows, a table, sentences and a figure."""

import math
from typing import TYPE_CHECKING

from trackbench.datasets.stress import LEVELS, UNSTRESSED, Condition
from trackbench.evaluation.sensitivity import Sensitivity
from trackbench.messages import counted, listed
from trackbench.reporting.rows import Row
from trackbench.reporting.style import Styles, label
from trackbench.reporting.tables import Table
from trackbench.reporting.why import signed
from trackbench.scoring.statistics import paired_difference

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PANELS_ACROSS = 5


def stress_rows(sensitivity: Sensitivity) -> list[Row]:
    rows = []
    for tracker, changes in sensitivity.changes.items():
        for condition, change in changes.items():
            low, high = change.interval() or (math.nan, math.nan)
            rows.append(
                {
                    "tracker": tracker,
                    "attribute": condition.attribute,
                    "level": condition.level,
                    "success_auc": sensitivity.scores[tracker][condition].value(),
                    "change": change.value(),
                    "change_low": low,
                    "change_high": high,
                }
            )
    return rows


def stress_table(sensitivity: Sensitivity) -> Table:
    rows = []
    for tracker, changes in sensitivity.changes.items():
        cells = {condition: signed(c.value(), c.interval()) for condition, c in changes.items()}
        control = f"{sensitivity.scores[tracker][UNSTRESSED].value():.3f}"
        rows += [
            [tracker, name, control, *(cells.get(Condition(name, n), "") for n in LEVELS)]
            for name in sensitivity.attributes
        ]
    header = ["Tracker", "Attribute", "Unstressed", *(f"Level {level}" for level in LEVELS)]
    notes = ["Each change is from the same clips unstressed, scored on the same frames."]
    if sensitivity.evaluation.has_intervals:
        notes.append("Brackets hold 95% intervals, by a bootstrap over videos.")
    title = f"{_title(sensitivity)}: the change in success AUC"
    return Table(title, header, rows, notes + stress_notes(sensitivity), text_columns=2)


def stress_notes(sensitivity: Sensitivity) -> list[str]:
    """What qualifies the figures, and then a sentence for each tracker."""
    notes = list(sensitivity.evaluation.notes)
    if sensitivity.incomplete:
        notes.append(f"Left out, as not run under every stress: {listed(sensitivity.incomplete)}.")
    return notes + [weakness(sensitivity, tracker) for tracker in sensitivity.changes]


def weakness(sensitivity: Sensitivity, tracker: str) -> str:
    changes = sensitivity.changes[tracker]
    worst, *others = sensitivity.worst_first(tracker)
    value, interval = changes[worst].value(), changes[worst].interval()
    if not value <= -0.0005:
        return f"{tracker} loses nothing at the highest level of any of these stresses."
    sentence = (
        f"{tracker} is weakest at {worst.attribute}, where level {worst.level} changes its "
        f"success AUC by {signed(value, interval)}"
    )
    if interval is None:
        return f"{sentence}, on too few videos to be sure."
    if interval.high >= 0:
        return f"{sentence}, which may be chance."
    close = [
        other.attribute
        for other in others
        if not paired_difference(changes[worst], changes[other]).is_significant()
    ]
    return sentence + f", though {' or '.join(close)} may cost as much" * bool(close) + "."


def stress_figure(sensitivity: Sensitivity, styles: Styles) -> "Figure":
    """Score against level, in a panel for each attribute. Call it inside `drawing()`."""
    from matplotlib.figure import Figure

    attributes, trackers = sensitivity.attributes, list(sensitivity.scores)
    across = min(len(attributes), _PANELS_ACROSS)
    down = math.ceil(len(attributes) / across)
    width = max(0.6 + 1.8 * across, 5.0)
    longest = max(len(label(tracker)) for tracker in trackers)
    columns = max(int(width / (0.7 + 0.065 * longest)), 1)
    height = 0.8 + 2.1 * down + 0.2 * math.ceil(len(trackers) / columns)
    figure = Figure((width, height), layout="constrained")
    panels = figure.subplots(down, across, sharey=True, squeeze=False)
    for axes in panels.flat[len(attributes) :]:
        axes.remove()
    for axes, attribute in zip(panels.flat, attributes, strict=False):
        conditions = [UNSTRESSED, *(c for c in sensitivity.conditions if c.attribute == attribute)]
        levels = [condition.level for condition in conditions]
        for tracker in trackers:
            style, changes = styles[tracker], sensitivity.changes[tracker]
            values = [sensitivity.scores[tracker][condition].value() for condition in conditions]
            axes.plot(levels, values, marker=style.marker, markersize=4, **style.line)
            band = [(values[0], values[0])]
            for value, change in zip(values[1:], map(changes.get, conditions[1:]), strict=True):
                assert change
                low, high = change.interval() or (math.nan, math.nan)
                band.append((value + low - change.value(), value + high - change.value()))
            lows, highs = zip(*band, strict=True)
            axes.fill_between(levels, lows, highs, color=style.colour, alpha=0.12, linewidth=0)
        axes.set_xticks([0, *LEVELS], ["none", *map(str, LEVELS)])
        axes.set(title=label(attribute), xlabel="Level", ylim=(0, 1))
        axes.grid(True)
    for axes in panels[:, 0]:
        axes.set_ylabel("Success AUC")
    bands = ". Bands: 95% intervals of the change" * sensitivity.evaluation.has_intervals
    figure.suptitle(label(_title(sensitivity)) + bands, x=0.01, ha="left", size=10, wrap=True)
    names = list(map(label, trackers))
    figure.legend(panels[0, 0].lines, names, loc="outside lower center", ncols=columns)
    return figure


def _title(sensitivity: Sensitivity) -> str:
    evaluation = sensitivity.evaluation
    clips = counted(len(sensitivity.clips), "clip")
    return f"{evaluation.dataset.name} ({clips}), {evaluation.protocol.name.upper()}"
