"""Frames with the ground truth and each tracker's answer: strips of frames, or a video."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Polygon, Rectangle
from matplotlib.patheffects import withStroke

from trackbench.io.drawing import Mark, outlines, painted, video_writer
from trackbench.messages import progress_bars
from trackbench.regions import Floats
from trackbench.reporting.content.traces import TracedRun
from trackbench.reporting.render.figures.canvas import Entries, StyledFigure, embolden, legend_below
from trackbench.reporting.render.figures.style import Look, label, typeset
from trackbench.tracker import Box, Frame

_PER_ROW = 5
_FRAME_WIDTH, _GAP, _CAPTION = 2.8, 0.02, 0.15
"""In inches. A caption stands above its frame, where it covers nothing."""
_SMALL = 0.08
"""A target whose length is under this share of the frame's width gets a magnified inset."""
_INSET, _LEAST_INSET = 0.55, 0.2
"""Its side, as a share of the frame's shorter one."""
_CONTEXT = 3.0
"""What it shows, in lengths of the target."""
_VIVID = ("#FF0000", "#FFFF00", "#00FF00", "#FF00FF")
_UNLIKE = 50
"""Colours this far apart in CIELAB are not confused, even as thin lines on a photograph."""

Strip = tuple[TracedRun, list[int]]
"""A run, and the indices of the frames to show."""


def strip_figure(strips: list[Strip], look: Look) -> Figure:
    """Each strip begins a row."""
    longest = max(len(indices) for _, indices in strips)
    columns = longest if longest <= _PER_ROW + 1 else _PER_ROW
    width = look.width or _FRAME_WIDTH * max(columns, 2)
    step, places, top = (width + _GAP) / columns, [], 0.0
    for run, indices in strips:
        frames = [run.sequence.read_frame(index) for index in indices]
        height = (step - _GAP) * frames[0].shape[0] / frames[0].shape[1]
        top += _CAPTION if run.label else 0
        for n, (index, frame) in enumerate(zip(indices, frames, strict=True)):
            caption = f"#{run.sequence.first_number + index}"
            if n == 0:
                caption = f"{run.label}\n{label(run.sequence.name)} {caption}".lstrip()
            bottom = top + (n // columns + 1) * (_CAPTION + height)
            places.append((run, index, frame, caption, n % columns * step, bottom, height))
        top += math.ceil(len(frames) / columns) * (_CAPTION + height)

    figure, look = StyledFigure((width, top + 0.08)), _standing_out(look, [r for r, _ in strips])
    # In the order of the styles, so that the legend does not depend on the sequence.
    names = sorted(look.styles, key=lambda name: name not in look.highlighted)
    pens = {name: look.line(name) for name in names}
    for pen in pens.values() if look.width else ():
        pen["linewidth"] *= 0.7  # a printed frame is small
    entries: Entries = [(Line2D([], [], **pen), look.label(name)) for name, pen in pens.items()]
    if any(np.isfinite(run.sequence.boxes[indices]).any() for run, indices in strips):
        # A white line needs a dark ground, as it has on the frames.
        entries.append(((Patch(color="#707070"), Line2D([], [], **_truth_pen())), "ground truth"))
    embolden(legend_below(figure, entries, look).get_texts(), list(pens), look)
    whole = figure.get_figheight()
    for run, index, frame, caption, left, bottom, height in places:
        place = left / width, 1 - bottom / whole, (step - _GAP) / width, height / whole
        axes = figure.add_axes(place, frame_on=False)
        axes.set_title(typeset(caption), loc="left", pad=2, size=rcParams["legend.fontsize"])
        _panel(axes, run, index, frame, pens, look.zoom)
    return figure


def write_video(run: TracedRun, look: Look, path: Path) -> None:
    """Write every frame of the run."""
    sequence, look = run.sequence, _standing_out(look, [run])
    run = replace(run, traces=sorted(run.traces, key=lambda t: t.tracker in look.highlighted))
    key = "white: ground truth" if sequence.can_be_scored else ""
    rate = sequence.rate or sequence.frames.rate
    with video_writer(path, rate) as append, progress_bars() as bars:
        indices = bars.track(range(len(sequence)), description=sequence.name)
        for index, frame in zip(indices, sequence.frames.stream(), strict=False):
            (box, mask), *answers = run.regions_at(index)
            marks = [Mark(Box(*box), "white", "", mask)]
            for trace, (box, mask) in zip(run.traces, answers, strict=True):
                name = label(look.names.get(trace.tracker, trace.tracker))
                text = f"{name} LOST" if trace.lost[index] else name
                marks.append(Mark(Box(*box), look.styles[trace.tracker].colour, text, mask))
            caption = f"#{sequence.first_number + index}  {key}  {run.label}".strip()
            seconds = None if sequence.rate else sequence.frames.time_of(index)
            append(painted(frame, marks, caption), seconds)


def _standing_out(look: Look, runs: list[TracedRun]) -> Look:
    """Keep the trackers drawn, and recolour a highlighted one whose colour is like another's."""
    drawn = {trace.tracker for run in runs for trace in run.traces}
    styles = {name: style for name, style in look.styles.items() if name in drawn}
    for name in sorted(look.highlighted & drawn):
        others = ["white", *(style.colour for other, style in styles.items() if other != name)]
        apart = {c: min(_distance(c, o) for o in others) for c in (styles[name].colour, *_VIVID)}
        if apart[styles[name].colour] < _UNLIKE:
            styles[name] = styles[name]._replace(colour=max(apart, key=apart.__getitem__))
    return replace(look, styles=styles)


def _distance(a: str, b: str) -> float:
    lab = cv2.cvtColor(np.array([[to_rgb(a), to_rgb(b)]], np.float32), cv2.COLOR_RGB2Lab)[0]
    return math.dist(*lab)


def _truth_pen() -> dict[str, Any]:
    width = 0.7 * rcParams["lines.linewidth"]
    edge = withStroke(linewidth=1.7 * width, foreground="black")
    return {"color": "white", "linewidth": width, "path_effects": [edge]}


def _panel(
    axes: Axes, run: TracedRun, index: int, frame: Frame, pens: dict[str, Any], zoom: bool | None
) -> None:
    used = [_truth_pen(), *(pens[trace.tracker] for trace in run.traces)]
    regions = list(zip(run.regions_at(index), used, strict=True))

    def draw(axes: Axes, left: float, top: float, width: float, height: float) -> None:
        axes.imshow(frame, extent=(0, frame.shape[1], frame.shape[0], 0), aspect="auto")
        axes.set(xlim=(left, left + width), ylim=(top + height, top), xticks=[], yticks=[])
        for (box, mask), pen in regions:
            if np.isfinite(box).all():
                axes.add_artist(Rectangle((box[0], box[1]), box[2], box[3], fill=False, **pen))
            for points in outlines(mask) if mask else []:
                thin = pen | {"linewidth": 0.7 * pen["linewidth"], "linestyle": "-"}
                axes.add_artist(Polygon(points, fill=False, **thin))

    truth, size = run.sequence.boxes[index], np.array(frame.shape[1::-1], float)
    draw(axes, 0, 0, *size)
    length, shorter = truth[2:].max(), size.min()
    is_wanted = length < _SMALL * size[0] if zoom is None else zoom
    if is_wanted and np.isfinite(length) and (place := _inset_place(truth, size)):
        side = min(max(_CONTEXT * length, 24), max(0.4 * shorter, 1.2 * length), shorter)
        left, top = np.clip(truth[:2] + (truth[2:] - side) / 2, 0, size - side)
        inset = axes.inset_axes(place)
        inset.spines[:].set(visible=True, color="white")
        draw(inset, left, top, side, side)


def _inset_place(target: Floats, size: Floats) -> tuple[float, float, float, float] | None:
    """A square in the corner with the most room beside the target, in shares of the frame."""
    left, above = target[:2]
    right, below = size - target[:2] - target[2:]
    most = _INSET * size.min()
    # A lower corner is taken unless only an upper one has room for the whole inset.
    is_upper = max(left, right, below) < most and above > max(left, right, below)
    side = min(max(left, right, above if is_upper else below), most)
    width, height = side / size
    place = 1 - width if right > left else 0, 1 - height if is_upper else 0, width, height
    return place if side >= _LEAST_INSET * size.min() else None
