"""A sequence's frames with the ground truth and each tracker's box: a strip, or a video."""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.patheffects import AbstractPathEffect, withStroke

from trackbench.datasets import Sequence
from trackbench.io.drawing import Mark, painted, video_writer
from trackbench.messages import progress_bars
from trackbench.reporting.style import Styles, label
from trackbench.reporting.traces import Trace
from trackbench.tracker import Box

_PER_ROW = 5


def strip_figure(
    sequence: Sequence, traces: list[Trace], styles: Styles, indices: list[int]
) -> Figure:
    frames = [sequence.read_frame(index) for index in indices]
    columns, rows = min(len(frames), _PER_ROW), math.ceil(len(frames) / _PER_ROW)
    legend_columns = min(len(traces) + 1, max(columns, 2))
    legend_height = 0.2 * math.ceil((len(traces) + 1) / legend_columns)
    height = rows * 2.8 * frames[0].shape[0] / frames[0].shape[1] + 0.5 + legend_height
    figure = Figure((2.8 * max(columns, 2), height), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.02, wspace=0)  # type: ignore[union-attr, call-arg]
    outlined: list[AbstractPathEffect] = [withStroke(linewidth=2.8, foreground="black")]
    layers = {"ground truth": (sequence.boxes, {"color": "white", "path_effects": outlined})} | {
        f"{rank}. {label(trace.tracker)}": (trace.boxes, styles[trace.tracker].line)
        for rank, trace in enumerate(traces, 1)
    }
    for place, (index, frame) in enumerate(zip(indices, frames, strict=True), 1):
        axes = figure.add_subplot(rows, columns, place)
        axes.imshow(frame, extent=(0, frame.shape[1], frame.shape[0], 0))
        axes.set_axis_off()
        axes.autoscale(False)
        for boxes, look in layers.values():
            if np.isfinite(boxes[index]).all():
                x, y, w, h = boxes[index]
                axes.add_artist(Rectangle((x, y), w, h, fill=False, linewidth=1.6, **look))
        caption = f"#{sequence.first_number + index}"
        axes.text(
            0.02, 0.97, caption, color="yellow", va="top", transform=axes.transAxes
        ).set_path_effects(outlined)
    samples = [Line2D([], [], linewidth=1.6, **look) for _, look in layers.values()]
    figure.legend(samples, list(layers), loc="outside lower center", ncols=legend_columns)
    figure.suptitle(label(sequence.name))
    return figure


def write_video(sequence: Sequence, traces: list[Trace], styles: Styles, path: Path) -> None:
    with video_writer(path, sequence.frames.rate) as append, progress_bars() as bars:
        indices = bars.track(range(len(sequence)), description=sequence.name)
        for index, frame in zip(indices, sequence.frames.stream(), strict=False):
            marks = [Mark(Box(*sequence.boxes[index]), "white", "")] + [
                Mark(
                    Box(*trace.boxes[index]),
                    styles[trace.tracker].colour,
                    label(trace.tracker) + " LOST" * bool(trace.lost[index]),
                )
                for trace in traces
            ]
            append(painted(frame, marks, f"#{sequence.first_number + index}  white: ground truth"))
