"""Checks on the frames and the first box."""

from math import isfinite

import numpy as np

from trackbench import Box, Frame, TrackbenchError

MIN_SIDE = 1.0  # pixels
MAX_FRAMES_ACROSS = 10


def check_frame(frame: Frame) -> None:
    if not isinstance(frame, np.ndarray):
        raise TrackbenchError(f"dnf: a frame must be a NumPy array, not {type(frame).__name__}")
    if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or frame.size == 0:
        raise TrackbenchError(
            f"dnf: a frame must be RGB, uint8, height x width x 3, not {frame.dtype} {frame.shape}"
        )


def checked_box(box: Box, frame: Frame) -> Box:
    """The first box as floats. It may reach outside the frame, but not lie wholly outside."""
    try:
        x, y, w, h = map(float, box)
    except (TypeError, ValueError):
        raise TrackbenchError(f"dnf: a box is four numbers, x, y, w and h, not {box!r}") from None
    height, width = frame.shape[:2]
    subject = f"dnf: the first box ({x:g}, {y:g}, {w:g}, {h:g})"
    if not all(map(isfinite, (x, y, w, h))):
        raise TrackbenchError(f"{subject} must be finite")
    if min(w, h) < MIN_SIDE:
        raise TrackbenchError(f"{subject} must be at least one pixel wide and high")
    if x >= width or y >= height or x + w <= 0 or y + h <= 0:
        raise TrackbenchError(f"{subject} lies outside the {width} x {height} frame")
    if max(w, h) > MAX_FRAMES_ACROSS * max(width, height):
        raise TrackbenchError(f"{subject} is far larger than the {width} x {height} frame")
    return Box(x, y, w, h)
