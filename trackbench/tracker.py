"""The plug-in contract: all that a tracker has to know about trackbench."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

Frame = NDArray[np.uint8]
"""RGB, height x width x 3."""


class Box(NamedTuple):
    """The top left corner and the size, in 0-based pixels."""

    x: float
    y: float
    w: float
    h: float


class Estimate(NamedTuple):
    """A box, or None while the target is lost, with the tracker's own confidence."""

    box: Box | None
    confidence: float | None = None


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

    # A constructor sets these where they apply. They go into each run's record.
    device: str = "cpu"
    weight_files: tuple[Path, ...] = ()
    trained_on: frozenset[str] = frozenset()  # as "vot2014/ball"

    def __init__(self, options: Any = None, *, seed: int = 0, device: str = "auto") -> None:
        """`device` is the user's request: auto, cpu, cuda or cuda:N."""
        self.options: Any = self.Options() if options is None else options
        self.seed = seed

    @abstractmethod
    def init(self, frame: Frame, box: Box) -> None:
        """Learn the target from the first frame, and forget any earlier one."""

    @abstractmethod
    def update(self, frame: Frame) -> Estimate | Box | None:
        """Find the target in the next frame. No box means that it is lost."""
