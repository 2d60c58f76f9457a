"""One sequence's figure: each tracker's errors, confidence and losses against the frame."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from trackbench.datasets import Sequence
from trackbench.reporting.figures import StyledFigure, embolden, legend_below, wrapped
from trackbench.reporting.style import PLAIN, Look, Styles, label
from trackbench.reporting.traces import Trace
from trackbench.scoring.frames import spans

_OFF_ALPHA = 0.35
_ABSENT = "#e9e9e9"
_SIZES = {0.25: "1/4", 0.5: "1/2", 1: "1", 2: "2", 4: "4"}


def timeline_figure(
    sequence: Sequence, traces: list[Trace], styles: Styles, title: str, look: Look = PLAIN
) -> Figure:
    panels = {"overlap": "Overlap", "distance": "Distance, px", "size": "Size ratio"}
    if any(not np.isnan(trace.confidence).all() for trace in traces):
        panels["confidence"] = "Confidence"
    losers = {
        rank: trace
        for rank, trace in enumerate(traces, 1)
        if trace.lost.any() or trace.off_target.any() or trace.crash is not None
    }
    heights = [1.2] * len(panels) + [0.2 + 0.16 * len(losers)] * bool(losers)
    entries = _legend(sequence, traces, styles, look)
    figure = _figure(sum(heights), list(entries), look)
    rows = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    first = sequence.first_number
    numbers = first + np.arange(len(sequence))
    absences = [] if sequence.absent is None else spans(sequence.absent)
    for axes, (field, heading) in zip(rows, panels.items(), strict=False):
        for trace in traces:
            values = getattr(trace, field)
            known = ~np.isnan(values)
            # Sparse annotations, such as PROST's, would otherwise be points with no line.
            is_sparse = field != "confidence" and sequence.annotated.mean() < 0.5
            shown = known if is_sparse else slice(None)
            pen = look.line(trace.tracker, styles[trace.tracker])
            pen["linewidth"] *= 0.7
            axes.plot(numbers[shown], values[shown], **pen)
        _scale(axes, field)
        whole_height = axes.get_xaxis_transform()
        axes.broken_barh(_bars(absences, first), (0, 1), color=_ABSENT, transform=whole_height)
        axes.set_ylabel(heading)
        axes.grid(True)
    if losers:
        _lanes(rows[-1], losers, styles, first)
    rows[-1].set(xlabel="Frame", xlim=(numbers[0] - 0.5, numbers[-1] + 0.5))
    heading = f"{label(sequence.name)}, from {title}"
    rows[0].set_title(look.heading(wrapped(heading, figure)), loc="left")
    if look.width:
        legend = legend_below(figure, [(sample, text) for text, sample in entries.items()], look)
    else:
        place = {"loc": "upper left", "bbox_to_anchor": (1.005, 1.05)}
        legend = rows[0].legend(entries.values(), entries, **place)
    embolden(legend, [trace.tracker for trace in traces], look)
    return figure


def _figure(panels_height: float, entries: list[str], look: Look) -> Figure:
    on_screen = (
        8.2 + 0.065 * max(map(len, entries)),
        max(0.9 + panels_height, 0.7 + 0.19 * len(entries)),
    )
    width, height = look.size(on_screen, 0.6 + 0.7 * panels_height)
    if look.width:
        return StyledFigure((width, height), layout="constrained")
    # Fixed margins: an automatic layout would take most of the time on a large dataset.
    figure = StyledFigure((width, height))
    figure.subplots_adjust(0.7 / width, 0.5 / height, 7.3 / width, 1 - 0.35 / height, hspace=0.15)
    return figure


def _scale(axes: Axes, field: str) -> None:
    if field == "size":
        axes.set(yscale="log", ylim=(0.2, 5))
        axes.set_yticks(list(_SIZES), list(_SIZES.values()))
        axes.minorticks_off()
    else:
        axes.set_ylim((0, None) if field == "distance" else (-0.02, 1.02))  # type: ignore[arg-type]


def _bars(stretches: list[tuple[int, int]], first: int) -> list[tuple[float, float]]:
    return [(first + start - 0.5, length) for start, length in stretches]


def _lanes(axes: Axes, by_rank: dict[int, Trace], styles: Styles, first: int) -> None:
    for lane, trace in enumerate(by_rank.values()):
        pen: dict[str, Any] = {"color": styles[trace.tracker].colour, "linewidth": 0.3}
        off_target, lost = (_bars(spans(each), first) for each in (trace.off_target, trace.lost))
        axes.broken_barh(off_target, (lane - 0.42, 0.84), alpha=_OFF_ALPHA, **pen)
        axes.broken_barh(lost, (lane - 0.16, 0.32), **pen)
        if trace.crash is not None:
            axes.plot(first + trace.crash, lane, "kX", clip_on=False)
    axes.set_yticks(range(len(by_rank)), list(map(str, by_rank)), size=7)
    axes.set(ylabel="Losses", ylim=(len(by_rank) - 0.4, -0.6))


def _legend(
    sequence: Sequence, traces: list[Trace], styles: Styles, look: Look
) -> dict[str, Artist]:
    entries: dict[str, Artist] = {}
    for rank, trace in enumerate(traces, 1):
        entry = f"{rank}. {look.label(trace.tracker)}"
        if trace.confidence_range:
            entry += " (confidence {:.3g} to {:.3g}, drawn as 0 to 1)".format(
                *trace.confidence_range
            )
        entries[entry] = Line2D([], [], **look.line(trace.tracker, styles[trace.tracker]))
    if any(trace.off_target.any() for trace in traces):
        entries["off the target"] = Patch(color="black", alpha=_OFF_ALPHA, linewidth=0)
    if any(trace.lost.any() for trace in traces):
        entries['said "lost", or awaiting a restart'] = Line2D([], [], color="black", linewidth=3)
    if any(trace.crash is not None for trace in traces):
        entries["crashed"] = Line2D([], [], color="black", marker="X", linestyle="")
    if sequence.absent is not None and sequence.absent.any():
        entries["target absent"] = Patch(color=_ABSENT)
    return entries
