"""Figures of a whole dataset: its curves, and accuracy against speed."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from trackbench.evaluation.evaluation import Evaluation, TrackerScores
from trackbench.messages import counted, listed
from trackbench.reporting.attributes import FEWEST_SPOKES, heat_map, radar
from trackbench.reporting.figures import (
    AXIS_ROOM,
    StyledFigure,
    embolden,
    inches,
    legend_below,
    wrapped,
)
from trackbench.reporting.rows import Row, flags_of
from trackbench.reporting.style import PLAIN, Look, Styles, label, typeset
from trackbench.reporting.tables import attribute_title, number, printed_title, with_interval
from trackbench.scoring.measure import Measure
from trackbench.scoring.speed import FPS
from trackbench.scoring.statistics import FEWEST_SEQUENCES

FigureMakers = dict[str, Callable[[], Figure]]

_PRINTED_ASPECT = 0.78


class Plot(NamedTuple):
    """One curve for each tracker."""

    measure: Measure
    attribute: str | None = None


def overall_figures(evaluation: Evaluation, styles: Styles, look: Look = PLAIN) -> FigureMakers:
    figures = _curve_figures(evaluation, styles, look, overall_plots(evaluation))
    if _timed(evaluation):
        figures["speed"] = partial(_speed_figure, evaluation, styles, look)
    if evaluation.attributes:
        figures["attributes"] = partial(heat_map, evaluation, look)
    if len(evaluation.attributes) >= FEWEST_SPOKES:
        figures["radar"] = partial(radar, evaluation, styles, look)
    return figures


def attribute_figures(evaluation: Evaluation, styles: Styles, look: Look = PLAIN) -> FigureMakers:
    return _curve_figures(evaluation, styles, look, attribute_plots(evaluation))


def overall_plots(evaluation: Evaluation) -> dict[str, Plot]:
    return {name: Plot(measure) for name, measure in evaluation.plotted.items()}


def attribute_plots(evaluation: Evaluation) -> dict[str, Plot]:
    """The leading curve for each attribute that at least two sequences have."""
    name, measure = next(iter(evaluation.plotted.items()))
    return {
        f"{name}_{attribute}": Plot(measure, attribute)
        for attribute, members in evaluation.attributes.items()
        if members.sum() >= 2
    }


def curve_rows(evaluation: Evaluation, plot: Plot) -> list[Row]:
    """Every point of the plot, with its band."""
    rows = []
    for tracker in evaluation.ranked(*plot):
        x, points = evaluation.curve(tracker, *plot)
        band = points.band()
        ends = np.full((2, len(x)), np.nan) if band is None else band
        rows += [
            {"tracker": tracker.name, **dict(zip(("x", "y", "low", "high"), point, strict=True))}
            for point in np.column_stack([x, points.curve(), *ends]).tolist()
        ]
    return rows


def _curve_figures(
    evaluation: Evaluation, styles: Styles, look: Look, plots: dict[str, Plot]
) -> FigureMakers:
    return {name: partial(_curve_figure, evaluation, styles, look, p) for name, p in plots.items()}


def _figure(evaluation: Evaluation, look: Look, subject: str) -> tuple[Figure, Axes]:
    width = look.width or 0
    size = look.size((5.3, 3.9), min(_PRINTED_ASPECT * width, 3.4))
    figure = StyledFigure(size, layout="constrained")
    axes = figure.add_subplot()
    axes.grid(True)
    heading = f"{subject}\n{label(evaluation.title)}"
    if look.width:
        where = label(printed_title(evaluation, look.names))
        heading = wrapped(f"{subject}: {where}", figure)
        if "\n" in heading:
            heading = f"{wrapped(subject, figure)}\n{wrapped(where, figure)}"
    axes.set_title(look.heading(heading), loc="left")
    return figure, axes


def _entry(evaluation: Evaluation, look: Look, tracker: TrackerScores, score: str) -> str:
    flags = flags_of(tracker, set(evaluation.sequences))
    return look.label(tracker.name) + f" {score}" + f" ({flags})" * bool(flags)


def _legend(
    axes: Axes, look: Look, entries: dict[str, tuple[Line2D, str]], title: str | None = None
) -> Legend:
    """On screen it stands beside the axes, and hides no curve however long it grows.

    In print it lies inside, where the curves leave most room; or below, if it can't fit there.
    """
    figure = axes.get_figure()
    assert isinstance(figure, Figure)
    lines, texts = zip(*entries.values(), strict=True)
    width, height = figure.get_size_inches()
    options = {"title": title and typeset(title), "alignment": "left"}
    if look.width:
        legend = axes.legend(lines, texts, loc="lower left", **options)
        across, down = inches(legend)
        if across > width - AXIS_ROOM or down > height - 1.3 * AXIS_ROOM:
            legend.remove()
            legend = legend_below(figure, list(entries.values()), look)
        else:
            legend.set_loc("best")
            legend.set_in_layout(False)
    else:
        legend = axes.legend(lines, texts, loc="upper left", bbox_to_anchor=(1.01, 1), **options)
        across, down = inches(legend)
        figure.set_size_inches(width + across - 0.6, look.height or max(height, down + 0.9))
    embolden(legend, list(entries), look)
    return legend


def _interval_caption(measure: Measure, videos: int) -> str:
    has_interval = videos >= FEWEST_SEQUENCES
    return f"{measure.title} " + ("[95% interval]" if has_interval else "(too few for an interval)")


def _curve_figure(evaluation: Evaluation, styles: Styles, look: Look, plot: Plot) -> Figure:
    measure, attribute = plot
    curve = measure.curve
    assert curve
    trackers = evaluation.ranked(*plot)
    scores = [evaluation.score(tracker, *plot) for tracker in trackers]
    subject = curve.title
    if attribute is not None:
        count = counted(len(scores[0]), "sequence")
        subject += f" under {attribute_title(evaluation, attribute)}, {count}"
    figure, axes = _figure(evaluation, look, subject)
    entries = {}
    for rank, (tracker, score) in enumerate(zip(trackers, scores, strict=True)):
        style = styles[tracker.name]
        x, points = evaluation.curve(tracker, *plot)
        if look.bands and (band := points.band()) is not None:
            faint = min(0.13, 0.4 / len(trackers))
            axes.fill_between(x, *band, color=style.colour, alpha=faint, linewidth=0)
        y = points.curve()
        known = np.flatnonzero(np.isfinite(y)).tolist()
        spacing = max(len(known) // 5, 1)
        pen = look.line(tracker.name, style)
        pen["zorder"] -= rank / len(trackers)
        marked = known[rank % spacing :: spacing]
        (line,) = axes.plot(x, y, marker=style.marker, markevery=marked, **pen)
        if len(known) == 1:  # as for a tracker that gives no confidence
            line.set(markersize=2 * line.get_markersize(), clip_on=False)
        if look.width:
            text = _entry(evaluation, look, tracker, f"[{number(score.value(), measure)}]")
        else:
            text = _entry(evaluation, look, tracker, f" {with_interval(score, measure)}")
            text = f"{rank + 1}. {text}"
        entries[tracker.name] = line, text
    axes.set(xlabel=typeset(curve.x_label), ylabel=typeset(curve.y_label), ylim=(0, 1.01))
    ends = (0, 1) if callable(curve.x) else curve.x[[0, -1]]  # a computed x is a share
    if ends[0] < ends[1]:
        axes.set_xlim(*ends)
    caption = measure.title if look.width else _interval_caption(measure, scores[0].units)
    _legend(axes, look, entries, caption)
    return figure


def _timed(evaluation: Evaluation) -> dict[str, float]:
    speeds = {t.name: evaluation.score(t, FPS).value() for t in evaluation.trackers}
    return {name: fps for name, fps in speeds.items() if fps > 0}


def _speed_figure(evaluation: Evaluation, styles: Styles, look: Look) -> Figure:
    measure, speeds = evaluation.headline, _timed(evaluation)
    figure, axes = _figure(evaluation, look, "Accuracy against speed")
    by_hardware: dict[str, list[str]] = {}
    entries = {}
    for rank, tracker in enumerate(evaluation.trackers, 1):
        if tracker.name not in speeds:
            continue
        style, score = styles[tracker.name], evaluation.score(tracker, measure)
        point = speeds[tracker.name], score.value()
        is_foreign = bool(tracker.provenance.imported_from)
        if look.bands and (interval := score.interval()):
            axes.plot([point[0]] * 2, interval, color=style.colour, linewidth=0.8)
        face = "white" if is_foreign else style.colour
        size = rcParams["lines.markersize"] * (2.6 if tracker.name in look.highlighted else 1.7)
        (dot,) = axes.plot(*point, style.marker, color=style.colour, mfc=face, markersize=size)
        axes.annotate(str(rank), point, (size / 2 + 1, 2), textcoords="offset points")
        text = _entry(evaluation, look, tracker, f" {point[0]:.1f} fps")
        entries[tracker.name] = dot, f"{rank}. {text}"
        hardware = "their authors' machines (hollow)" if is_foreign else tracker.provenance.hardware
        by_hardware.setdefault(hardware, []).append(str(rank))
    remarks = [f"{', '.join(ranks)}: timed on {name}" for name, ranks in by_hardware.items()]
    if untimed := [t.name for t in evaluation.trackers if t.name not in speeds]:
        names = [label(look.names.get(name, name)) for name in untimed]
        remarks.append(f"Left out, with no times: {listed(names, 30)}")
    footer = "\n".join(wrapped(remark, figure, margin=0) for remark in remarks)
    text_size = rcParams["legend.fontsize"]
    footnote = figure.supxlabel(typeset(footer), x=0.01, ha="left", size=text_size)
    figure.set_figheight(look.height or figure.get_figheight() + inches(footnote)[1])
    with_bars = _interval_caption(measure, len(set(evaluation.videos)))
    axes.set(xscale="log", xlabel="Frames per second")
    axes.set_ylabel(typeset(with_bars if look.bands else measure.title))
    axes.margins(y=0.12)
    axes.set_xlim(min(speeds.values()) / 2, max(speeds.values()) * 2)
    decades = math.log10(max(speeds.values()) / min(speeds.values()))
    is_roomy = decades < figure.get_figwidth() / 2.2
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if is_roomy else (1,)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    # A frame, or its samples would pass for points.
    _legend(axes, look, entries).get_frame().set_edgecolor("#999999")
    return figure
