"""The plug-in contract: all that a tracker has to know about trackbench."""

from __future__ import annotations

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from trackbench.errors import DataError

if TYPE_CHECKING:
    Frame = np.typing.NDArray[np.uint8]
    """RGB, height x width x 3."""
    Pixels = np.typing.NDArray[np.bool_]
    """A mask: True on the target, with the frame's height and width."""
else:  # this module also runs in a tracker's own environment, on an old NumPy
    Frame = Pixels = np.ndarray

PROMPTS = frozenset({"mask", "text"})
"""The keywords that `init` may declare, besides the frame and the box."""


class Box(NamedTuple):
    """The top left corner and the size, in 0-based pixels."""

    x: float
    y: float
    w: float
    h: float

    def rounded_inside(self, frame: Frame) -> tuple[int, int, int, int]:
        """Its part inside the frame, in whole pixels and at least one wide and high."""
        height, width = frame.shape[:2]
        left, top = min(max(round(self.x), 0), width - 1), min(max(round(self.y), 0), height - 1)
        right, bottom = min(round(self.x + self.w), width), min(round(self.y + self.h), height)
        return left, top, max(right - left, 1), max(bottom - top, 1)


class Estimate(NamedTuple):
    """A box, or None while the target is lost, with the tracker's own confidence and any mask.

    With a mask, the box may be None: it is then the one around the mask.
    """

    box: Box | None
    confidence: float | None = None
    mask: Pixels | None = None


def as_box(box: Iterable[float | str]) -> Box:
    try:
        return Box(*map(float, box))
    except (TypeError, ValueError):
        raise DataError(f"A box is four numbers, x,y,w,h, not {box!r:.100}.") from None


def checked_frame(frame: object) -> Frame:
    """Return `frame`, or raise a `DataError` unless it is RGB, uint8 and height x width x 3."""
    if not isinstance(frame, np.ndarray):
        raise DataError(f"A frame must be a NumPy array, not {type(frame).__name__}.")
    if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or frame.size == 0:
        raise DataError(
            f"A frame must be RGB, uint8, height x width x 3, not {frame.dtype} {frame.shape}."
        )
    return frame


def checked_box(box: Iterable[float | str], frame: Frame) -> Box:
    """A first box as floats. It may reach outside the frame, but not lie wholly outside."""
    x, y, w, h = as_box(box)
    height, width = frame.shape[:2]
    subject = f"The first box ({x:g}, {y:g}, {w:g}, {h:g})"
    if not all(map(math.isfinite, (x, y, w, h))):
        raise DataError(f"{subject} must be finite.")
    if min(w, h) < 1:
        raise DataError(f"{subject} must be at least one pixel wide and high.")
    if x >= width or y >= height or x + w <= 0 or y + h <= 0:
        raise DataError(f"{subject} lies outside the first frame, which is {width} x {height}.")
    if max(w, h) > 10 * max(width, height):
        raise DataError(f"{subject} is far larger than the frame, which is {width} x {height}.")
    return Box(x, y, w, h)


def option(default: Any, help: str, *, search: tuple[float, float] | None = None) -> Any:
    """Declare a field of a tracker's `Options`: its line in `list`, and its range for `tune`."""
    return field(default=default, metadata={"help": help, "search": search})


class Tracker(ABC):
    """Follows one target. Load models in the constructor: only `init` and `update` are timed."""

    @dataclass(frozen=True)
    class Options:
        """Replace this with a frozen dataclass of bool, int, float, str, Path or Literal fields."""

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """Named sets of option values. `preset=NAME` applies one, under the spec's other options."""

    deterministic: ClassVar[bool] = False
    """True when the seed changes nothing."""

    isolated: ClassVar[bool] = False
    """True when no state outside the instance changes a box, so one process serves many runs.

    A subclass must say so again.
    """

    # A constructor sets these where they apply. They go into each run's record.
    device: str = "cpu"
    weight_files: tuple[Path, ...] = ()
    trained_on: frozenset[str] = frozenset()  # as "vot2014/ball"

    inner_trackers: tuple[Tracker, ...] = ()
    """Those that it runs itself, from `create_tracker`. Their code counts in its version."""

    convention: str = ""
    """How an adapter changes frames and boxes for the tracker inside it."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if inspect.isfunction(vars(cls).get("init")):
            cls.init = _taking_any_box(cls.init)  # type: ignore[method-assign]

    def __init__(self, options: Any = None, *, seed: int = 0, device: str = "auto") -> None:
        """`device` is the user's request: auto, cpu, mps, cuda or cuda:N."""
        self.options: Any = self.Options() if options is None else options
        self.seed = seed

    @abstractmethod
    def init(self, frame: Frame, box: Box) -> None:
        """Learn the target from the first frame, and forget any earlier one.

        A caller may pass any four numbers: they arrive as a `Box`. Declare `mask=None` or
        `text=None` too, to get the first mask or the sequence's sentence where the data has one.
        """

    @abstractmethod
    def update(self, frame: Frame) -> Estimate | Box | Pixels | None:
        """Find the target in the next frame. No box, or an empty mask alone, means lost."""


def with_inner(tracker: Any) -> list[Any]:
    """The tracker, and every one that runs inside it."""
    inner = getattr(tracker, "inner_trackers", ())
    return [tracker, *(each for part in inner for each in with_inner(part))]


def prompts_taken(tracker: Any) -> frozenset[str]:
    """Which of `PROMPTS` a tracker's `init` declares. A wrapper answers for the one inside."""
    if hasattr(tracker, "inner_prompts"):
        return frozenset(tracker.inner_prompts)
    try:
        return PROMPTS.intersection(inspect.signature(tracker.init).parameters)
    except ValueError:  # compiled code states no parameters
        return frozenset()


def _taking_any_box(init: Callable[..., None]) -> Callable[..., None]:
    @wraps(init)
    def converting(self: Tracker, frame: Frame, box: Any, *more: Any, **keywords: Any) -> None:
        init(self, frame, as_box(box), *more, **keywords)

    return converting
