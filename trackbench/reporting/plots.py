"""Figures of a whole dataset: curves, attributes and speed."""

import math
import textwrap
from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from trackbench.evaluation.evaluation import Evaluation, TrackerScores
from trackbench.messages import counted
from trackbench.reporting.rows import flags_of
from trackbench.reporting.style import Styles, label
from trackbench.reporting.tables import attribute_title, number, with_interval
from trackbench.scoring.measure import Measure
from trackbench.scoring.speed import FPS
from trackbench.scoring.statistics import FEWEST_SEQUENCES

FigureMakers = dict[str, Callable[[], Figure]]


def overall_figures(evaluation: Evaluation, styles: Styles) -> FigureMakers:
    figures: FigureMakers = {
        name: partial(_curve_figure, evaluation, styles, measure)
        for name, measure in evaluation.plotted.items()
    }
    if _timed(evaluation):
        figures["speed"] = partial(_speed_figure, evaluation, styles)
    if evaluation.attributes:
        figures["attributes"] = partial(_heat_map, evaluation)
    return figures


def attribute_figures(evaluation: Evaluation, styles: Styles) -> FigureMakers:
    """The leading curve for each attribute that at least two sequences have."""
    name, measure = next(iter(evaluation.plotted.items()))
    return {
        f"{name}_{attribute}": partial(_curve_figure, evaluation, styles, measure, attribute)
        for attribute, members in evaluation.attributes.items()
        if members.sum() >= 2
    }


def _figure_with_legend(entries: list[str]) -> tuple[Figure, Axes]:
    """The legend stands beside the axes, so that it hides no curve however long it grows."""
    width = 5.3 + 0.064 * max(map(len, entries))
    figure = Figure((width, max(3.9, 1.0 + 0.19 * len(entries))), layout="constrained")
    axes = figure.add_subplot()
    axes.grid(True)
    axes.set_axisbelow(True)
    return figure, axes


def _entry(evaluation: Evaluation, tracker: TrackerScores, rank: int, score: str) -> str:
    flags = flags_of(tracker, set(evaluation.sequences))
    return f"{rank}. {label(tracker.name)}  {score}" + f" ({flags})" * bool(flags)


def _interval_caption(measure: Measure, sequences: int) -> str:
    has_interval = sequences >= FEWEST_SEQUENCES
    return f"{measure.title} " + ("[95% interval]" if has_interval else "(too few for an interval)")


def _curve_figure(
    evaluation: Evaluation, styles: Styles, measure: Measure, attribute: str | None = None
) -> Figure:
    curve = measure.curve
    assert curve
    trackers = evaluation.ranked(measure, attribute)
    scores = [evaluation.score(tracker, measure, attribute) for tracker in trackers]
    entries = [
        _entry(evaluation, tracker, rank, with_interval(score, measure))
        for rank, (tracker, score) in enumerate(zip(trackers, scores, strict=True), 1)
    ]
    figure, axes = _figure_with_legend(entries)
    for rank, (tracker, entry) in enumerate(zip(trackers, entries, strict=True)):
        style = styles[tracker.name]
        x, points = evaluation.curve(tracker, measure, attribute)
        spacing = max(len(x) // 5, 1)
        if (band := points.band()) is not None:
            faint = min(0.13, 0.4 / len(trackers))
            axes.fill_between(x, *band, color=style.colour, alpha=faint, linewidth=0)
        axes.plot(
            x,
            points.curve(),
            label=entry,
            linewidth=1.7 if len(trackers) < 10 else 1.2,
            marker=style.marker,
            markersize=3.5,
            markevery=(rank % spacing, spacing),
            zorder=3 - rank / len(trackers),
            **style.line,
        )
    subject = curve.title
    if attribute is not None:
        count = counted(len(scores[0]), "sequence")
        subject += f" under {attribute_title(evaluation, attribute)}, {count}"
    axes.set(xlabel=curve.x_label, ylabel=curve.y_label, ylim=(0, 1.01))
    axes.margins(x=0)
    axes.set_title(f"{subject}\n{label(evaluation.title)}", loc="left")
    caption = _interval_caption(measure, len(scores[0]))
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), title=caption, alignment="left")
    return figure


def _timed(evaluation: Evaluation) -> dict[str, float]:
    speeds = {t.name: evaluation.score(t, FPS).value() for t in evaluation.trackers}
    return {name: fps for name, fps in speeds.items() if fps > 0}


def _speed_figure(evaluation: Evaluation, styles: Styles) -> Figure:
    measure, speeds = evaluation.headline, _timed(evaluation)
    ranked = [(n, t) for n, t in enumerate(evaluation.trackers, 1) if t.name in speeds]
    entries = [_entry(evaluation, t, rank, f"{speeds[t.name]:.1f} fps") for rank, t in ranked]
    figure, axes = _figure_with_legend(entries)
    by_hardware: dict[str, list[str]] = {}
    for (rank, tracker), entry in zip(ranked, entries, strict=True):
        style, score = styles[tracker.name], evaluation.score(tracker, measure)
        point = speeds[tracker.name], score.value()
        is_foreign = bool(tracker.provenance.imported_from)
        if interval := score.interval():
            axes.vlines(point[0], *interval, color=style.colour, linewidth=1)
        face = "white" if is_foreign else style.colour
        axes.plot(*point, style.marker, color=style.colour, markerfacecolor=face, label=entry)
        axes.annotate(str(rank), point, (5, 3), textcoords="offset points")
        hardware = "their authors' machines (hollow)" if is_foreign else tracker.provenance.hardware
        by_hardware.setdefault(hardware, []).append(str(rank))
    timed_on = [f"{', '.join(ranks)}: timed on {name}" for name, ranks in by_hardware.items()]
    axes.set(xscale="log", ylabel=_interval_caption(measure, len(evaluation.sequences)))
    axes.set_xlim(min(speeds.values()) / 2, max(speeds.values()) * 2)
    decades = math.log10(max(speeds.values()) / min(speeds.values()))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 2.5 else (1,)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel(
        "\n".join(["Frames per second", *(textwrap.fill(line, 64) for line in timed_on)])
    )
    axes.set_title(f"Accuracy against speed\n{label(evaluation.title)}", loc="left")
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1))
    return figure


def _heat_map(evaluation: Evaluation) -> Figure:
    measure, trackers = evaluation.headline, evaluation.trackers
    groups = [None, *evaluation.attributes]
    scores = np.array([[evaluation.score(t, measure, g).value() for g in groups] for t in trackers])
    names = [label(tracker.name) for tracker in trackers]
    width = max(1.6 + 0.07 * max(map(len, names)) + 0.55 * len(groups), 6.0)
    figure = Figure((width, 2.0 + 0.3 * len(trackers)), layout="constrained")
    axes = figure.add_subplot()
    low, high = axes.imshow(scores, cmap="cividis", aspect="auto").get_clim()
    for (row, column), score in np.ndenumerate(scores):
        ink = "black" if score > low + 0.55 * (high - low) else "white"
        axes.text(column, row, number(score, measure), ha="center", va="center", color=ink, size=8)
    headings = [f"all ({len(evaluation.sequences)})"] + [
        f"{evaluation.dataset.attribute_names.get(attribute, attribute)} ({members.sum()})"
        for attribute, members in evaluation.attributes.items()
    ]
    axes.set_xticks(range(len(groups)), headings, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    axes.spines[:].set_visible(False)
    axes.set_title(
        f"{measure.title} by attribute (sequences)\n{label(evaluation.title)}", loc="left"
    )
    return figure
