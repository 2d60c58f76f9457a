"""One sequence's figure: overlap, centre distance, confidence and LOST spans against the frame."""

import numpy as np
from matplotlib.figure import Figure

from trackbench.datasets import Sequence
from trackbench.reporting.style import Styles, label
from trackbench.reporting.traces import Trace
from trackbench.scoring.frames import spans


def timeline_figure(sequence: Sequence, traces: list[Trace], styles: Styles, title: str) -> Figure:
    panels = {"Overlap": "overlap", "Centre distance (px)": "distance"}
    if any(not np.isnan(trace.confidence).all() for trace in traces):
        panels["Confidence"] = "confidence"
    losers = [trace for trace in traces if trace.lost.any()]
    heights = [1.4] * len(panels) + [0.2 + 0.16 * len(losers)] * bool(losers)
    names = [label(trace.tracker) for trace in traces]
    width = 8.2 + 0.065 * max(map(len, names))
    height = max(0.9 + sum(heights), 0.7 + 0.19 * len(traces))
    # Fixed margins: an automatic layout would take most of the time on a large dataset.
    figure = Figure((width, height))
    figure.subplots_adjust(0.7 / width, 0.5 / height, 7.3 / width, 1 - 0.35 / height, hspace=0.15)
    rows = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    numbers = sequence.first_number + np.arange(len(sequence))
    for axes, (heading, field) in zip(rows, panels.items(), strict=False):
        for trace in traces:
            values = getattr(trace, field)
            known = ~np.isnan(values)
            # Sparse annotations, such as PROST's, would otherwise be points with no line.
            shown = known if known.mean() < 0.5 else np.ones_like(known)
            axes.plot(numbers[shown], values[shown], linewidth=1.1, **styles[trace.tracker].line)
        axes.set(ylabel=heading, ylim=(0, None) if field == "distance" else (-0.02, 1.02))
        axes.grid(True)
    for lane, trace in enumerate(losers):
        bars = [(numbers[start] - 0.5, length) for start, length in spans(trace.lost)]
        rows[-1].broken_barh(bars, (lane - 0.35, 0.7), color=styles[trace.tracker].colour)
    if losers:
        ranks = [str(1 + traces.index(trace)) for trace in losers]
        rows[-1].set_yticks(range(len(losers)), ranks, size=7)
        rows[-1].set(ylabel="LOST", ylim=(len(losers) - 0.4, -0.6))
    rows[-1].set(xlabel="Frame", xlim=(numbers[0] - 0.5, numbers[-1] + 0.5))
    rows[0].set_title(f"{label(sequence.name)}, from {label(title)}", loc="left")
    entries = [f"{rank}. {name}" for rank, name in enumerate(names, 1)]
    rows[0].legend(rows[0].lines, entries, loc="upper left", bbox_to_anchor=(1.005, 1.05))
    return figure
