"""How each toolkit's loop calls its trackers."""

import inspect
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from PIL import Image

from trackbench.errors import TrackbenchError, UsageError
from trackbench.tracker import Box, Frame

Colour = Literal["rgb", "bgr"]
Origin = Literal["dataset", 0, 1]


class Data(NamedTuple):
    """What a toolkit tells its trackers about the dataset."""

    name: str = ""
    origin: int = 0


class Api:
    """Our own calls: `init(frame, box)` and `update(frame)`."""

    toolkit: ClassVar[str] = ""
    colour: ClassVar[Colour] = "rgb"
    origin: ClassVar[Origin] = 0

    def __init__(self, tracker: Any, data: Data) -> None:
        self.tracker = tracker
        self.data = data

    def start(self, frame: Frame, box: Box) -> None:
        self.tracker.init(frame, box)

    def step(self, frame: Frame) -> Any:
        return self.tracker.update(frame)


class Got10k(Api):
    """PIL images, and boxes as arrays."""

    toolkit = "got10k"
    origin = 1

    def start(self, frame: Frame, box: Box) -> None:
        self.tracker.init(Image.fromarray(frame), np.array(box, dtype=float))

    def step(self, frame: Frame) -> Any:
        return _box_or_lost(self.tracker.update(Image.fromarray(frame)))


class Pysot(Api):
    """As pysot's `tools/test.py` runs a tracker."""

    toolkit = "pysot"
    colour = "bgr"
    origin = "dataset"
    _ROTATED = frozenset(f"vot{year}" for year in range(2014, 2020))

    def start(self, frame: Frame, box: Box) -> None:
        # That loop goes from the annotation to a centre, and back by another rule. An upright
        # box moves by half a pixel, and the box of a rotated one grows by a pixel.
        x, y, w, h = box
        if self.data.name in self._ROTATED:
            self.tracker.init(frame, [x, y, w + 1, h + 1])
        else:
            self.tracker.init(frame, [x + 0.5, y + 0.5, w, h])

    def step(self, frame: Frame) -> Any:
        return _from_outputs(self.tracker.track(frame), "bbox", ["best_score"])


class Pytracking(Api):
    """As `_track_sequence` runs a tracker, in pytracking and in STARK's and OSTrack's copies.

    Some copies also put each frame's ground truth into `info`. No tracker gets that here.
    """

    toolkit = "pytracking"
    origin = "dataset"
    _SCORES = ("object_presence_score", "conf_score", "best_score")

    def start(self, frame: Frame, box: Box) -> None:
        self._takes_info = len(inspect.signature(self.tracker.track).parameters) > 1
        self._outputs = self.tracker.initialize(frame, {"init_bbox": list(box)}) or {}

    def step(self, frame: Frame) -> Any:
        info = [{"previous_output": OrderedDict(self._outputs)}] * self._takes_info
        self._outputs = self.tracker.track(frame, *info)
        return _from_outputs(self._outputs, "target_bbox", self._SCORES)


def api_of(tracker: Any, name: str) -> type[Api]:
    """From a tracker, or its class."""

    def has(*methods: str) -> bool:
        return all(callable(getattr(tracker, method, None)) for method in methods)

    if has("init", "update"):
        # Many projects carry their own copy of got10k's base class, known by its `track` loop.
        bases = (tracker if isinstance(tracker, type) else type(tracker)).__mro__
        taken = inspect.signature(tracker.track).parameters if has("track") else {}
        if "img_files" in taken or any(base.__module__.startswith("got10k") for base in bases):
            return Got10k
        # Some of pysot's kin have an `update` too, for their template.
        if not (has("track") and any(base.__name__ == "SiameseTracker" for base in bases)):
            return Api
    if has("initialize", "track"):
        return Pytracking
    if has("init", "track"):
        return Pysot
    raise UsageError(
        f"{name} is not a tracker. It needs init and update, or pysot's init and track, or "
        "pytracking's initialize and track."
    )


def _from_outputs(outputs: Any, box_key: str, score_keys: Any) -> Any:
    if not isinstance(outputs, Mapping) or box_key not in outputs:
        raise TrackbenchError(f"track returned {outputs!r:.200}, not a dict with {box_key!r}.")
    score = next((outputs[key] for key in score_keys if key in outputs), None)
    if score is not None and hasattr(score, "tolist") and np.size(values := score.tolist()) == 1:
        score = np.ravel(values)[0]
    return _box_or_lost(outputs[box_key]), score


def _box_or_lost(answer: Any) -> Any:
    """These toolkits have no word for lost, so their trackers answer NaN or a size of 0 or less."""
    try:
        values = answer.tolist() if hasattr(answer, "tolist") else list(map(float, answer))
        box = np.asarray(values, dtype=float).reshape(4)
    except (TypeError, ValueError):
        return answer  # the check of every answer says what is wrong with it
    return None if np.isnan(box).all() or (box[2:] <= 0).any() else box
