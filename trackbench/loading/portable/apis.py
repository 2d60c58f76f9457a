"""How each toolkit's loop calls its trackers."""

from __future__ import annotations

import inspect
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from trackbench.errors import TrackbenchError, UsageError
from trackbench.loading.portable.answers import as_array
from trackbench.tracker import Box, Frame, prompts_taken


class Data(NamedTuple):
    """What a toolkit tells its trackers about the data."""

    name: str = ""
    origin: int = 0
    object_class: str | None = None


class Api:
    """Our own calls: `init(frame, box)` and `update(frame)`."""

    toolkit: ClassVar[str] = ""
    colour: ClassVar[str] = "rgb"
    origin: ClassVar[str | int] = 0
    """The number of the first pixel, or `dataset` for the dataset's own."""
    starts_once: ClassVar[bool] = False
    """Whether a second target needs a new tracker object."""

    def __init__(self, tracker: Any, data: Data) -> None:
        self.tracker = tracker
        self.data = data

    def prompts(self) -> frozenset[str]:
        """What `start` takes besides the box."""
        return prompts_taken(self.tracker)

    def start(self, frame: Frame, box: Box, prompts: dict[str, Any]) -> None:
        self.tracker.init(frame, box, **prompts)

    def step(self, frame: Frame) -> Any:
        return self.tracker.update(frame)


class Got10kApi(Api):
    """PIL images, and boxes as arrays."""

    toolkit = "got10k"
    origin = 1

    def start(self, frame: Frame, box: Box, prompts: dict[str, Any]) -> None:
        from PIL import Image

        self._image = Image.fromarray
        self.tracker.init(self._image(frame), np.array(box, dtype=float), **prompts)

    def step(self, frame: Frame) -> Any:
        return _box_or_lost(self.tracker.update(self._image(frame)))


class OpenCvApi(Api):
    """Whole pixels, and answers of `(found, box)`."""

    toolkit = "OpenCV"
    colour = "bgr"
    starts_once = True  # those in cv2.legacy ignore a second `init`

    def start(self, frame: Frame, box: Box, prompts: dict[str, Any]) -> None:
        self.tracker.init(frame, box.rounded_inside(frame))

    def step(self, frame: Frame) -> Any:
        found, box = self.tracker.update(frame)
        return _box_or_lost(box) if found else None


class PysotApi(Api):
    """As pysot's `tools/test.py` runs a tracker."""

    toolkit = "pysot"
    colour = "bgr"
    origin = "dataset"
    _ROTATED = frozenset(f"vot{year}" for year in range(2014, 2020))

    def start(self, frame: Frame, box: Box, prompts: dict[str, Any]) -> None:
        # That loop goes from the annotation to a centre, and back by another rule. An upright
        # box moves by half a pixel, and the box of a rotated one grows by a pixel.
        x, y, w, h = box
        given = (
            [x, y, w + 1, h + 1] if self.data.name in self._ROTATED else [x + 0.5, y + 0.5, w, h]
        )
        self.tracker.init(frame, given, **prompts)

    def step(self, frame: Frame) -> Any:
        outputs = self.tracker.track(frame)
        return (*_from_outputs(outputs, "bbox", ["best_score"]), self._mask(outputs, frame))

    def _mask(self, outputs: Mapping[str, Any], frame: Frame) -> Any:
        """Against rotated boxes, pysot scores SiamMask's polygon."""
        polygon, scores = outputs.get("polygon"), outputs.get("mask")
        if polygon is not None and (scores is None or self.data.name in self._ROTATED):
            import cv2

            corners = np.round(as_array(polygon).reshape(1, -1, 2) * 256).astype(np.int32)
            return cv2.fillPoly(np.zeros(frame.shape[:2], np.uint8), corners, 1, shift=8) > 0
        settings = getattr(inspect.getmodule(self.tracker), "cfg", None)
        return _above(scores, getattr(getattr(settings, "TRACK", None), "MASK_THERSHOLD", 0.3))


class PytrackingApi(Api):
    """As `_track_sequence` runs a tracker, in pytracking and in STARK's and OSTrack's copies.

    Some copies also put each frame's ground truth into `info`. No tracker gets that here.
    """

    toolkit = "pytracking"
    origin = "dataset"
    _SCORES = ("object_presence_score", "conf_score", "best_score")
    _TEXT_KEYS = ("init_nlp", "language")  # SUTrack's and UVLTrack's

    def prompts(self) -> frozenset[str]:
        segments = getattr(self.tracker, "predicts_segmentation_mask", bool)()
        return frozenset({"text", "mask"} if segments else {"text"})

    def start(self, frame: Frame, box: Box, prompts: dict[str, Any]) -> None:
        self._takes_info = len(inspect.signature(self.tracker.track).parameters) > 1
        info = self._info(init_bbox=list(box))
        if "text" in prompts:
            info.update(dict.fromkeys(self._TEXT_KEYS, prompts["text"]))
        self._outputs: Any = {}
        if "mask" in prompts:
            info["init_mask"] = prompts["mask"].astype(np.uint8)
            # LWL leaves this to pytracking's wrapper for several objects.
            self._outputs["segmentation_raw"] = prompts["mask"].astype(np.float32)
        self._outputs.update(self.tracker.initialize(frame, info) or {})

    def step(self, frame: Frame) -> Any:
        if self._takes_info:
            info = self._info(previous_output=OrderedDict(self._outputs))
            self._outputs = self.tracker.track(frame, info)
        else:
            self._outputs = self.tracker.track(frame)
        outputs = self._outputs
        if isinstance(outputs, Mapping) and outputs.get("segmentation") is not None:
            answer = _from_outputs({"target_bbox": None, **outputs}, "target_bbox", self._SCORES)
            return (*answer, _above(outputs["segmentation"], 0.5))
        return _from_outputs(outputs, "target_bbox", self._SCORES)

    def _info(self, **entries: Any) -> dict[str, Any]:
        return {**entries, "class": self.data.object_class}  # DUTrack reads it on every frame


def api_of(tracker: Any, name: str) -> type[Api]:
    """The calls that a tracker, or its class, expects. Raises `UsageError` if it is no tracker."""

    def has(*methods: str) -> bool:
        return all(callable(getattr(tracker, method, None)) for method in methods)

    if has("init", "update"):
        bases = (tracker if isinstance(tracker, type) else type(tracker)).__mro__
        if is_opencvs(bases[0]):
            return OpenCvApi
        # Many projects carry their own copy of got10k's base class, known by its `track` loop.
        taken = inspect.signature(tracker.track).parameters if has("track") else {}
        if "img_files" in taken or any(base.__module__.startswith("got10k") for base in bases):
            return Got10kApi
        # Some of pysot's kin have an `update` too, for their template.
        if not (has("track") and any(base.__name__ == "SiameseTracker" for base in bases)):
            return Api
    if has("initialize", "track"):
        return PytrackingApi
    if has("init", "track"):
        return PysotApi
    raise UsageError(
        f"{name} is not a tracker. It needs init and update, or pysot's init and track, or "
        "pytracking's initialize and track."
    )


def is_opencvs(kind: Any) -> bool:
    return isinstance(kind, type) and kind.__module__.partition(".")[0] == "cv2"


def _from_outputs(outputs: Any, box_key: str, score_keys: Any) -> Any:
    if not isinstance(outputs, Mapping) or box_key not in outputs:
        raise TrackbenchError(f"track returned {outputs!r:.200}, not a dict with {box_key!r}.")
    score = next((outputs[key] for key in score_keys if key in outputs), None)
    if score is not None and hasattr(score, "tolist"):
        values = np.ravel(score.tolist())
        score = values[0] if len(values) == 1 else score
    return _box_or_lost(outputs[box_key]), score


def _above(scores: Any, threshold: float) -> Any:
    return None if scores is None else as_array(scores) > threshold


def _box_or_lost(answer: Any) -> Any:
    """These toolkits have no word for lost, so their trackers answer NaN or a size of 0 or less."""
    try:
        values = answer.tolist() if hasattr(answer, "tolist") else list(map(float, answer))
        box = np.asarray(values, dtype=float).reshape(4)
    except (TypeError, ValueError):
        return answer  # the check of every answer says what is wrong with it
    return None if np.isnan(box).all() or (box[2:] <= 0).any() else box
