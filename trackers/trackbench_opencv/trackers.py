"""Each of OpenCV's trackers under the trackbench contract."""

import ctypes
from abc import abstractmethod
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any, ClassVar

import cv2

from trackbench import Box, Estimate, Frame, TrackbenchError, Tracker, UsageError, option


class _OpenCvTracker(Tracker):
    has_score: ClassVar[bool] = False
    keeps_model: ClassVar[bool] = False
    """Whether `init` alone forgets the last target, so that the model need not load again."""

    def __init__(self, options: Any = None, *, seed: int = 0, device: str = "auto") -> None:
        super().__init__(options, seed=seed, device=device)
        self._inner = self._create()

    @abstractmethod
    def _create(self) -> Any: ...

    def init(self, frame: Frame, box: Box) -> None:
        # MIL and Boosting draw from the C library's generator too. Its seeds 0 and 1 are one.
        ctypes.CDLL(None).srand(self.seed + 1)
        cv2.setRNGSeed(self.seed)
        if not self.keeps_model:
            self._inner = self._create()
        self._inner.init(_bgr(frame), _whole_pixels_inside(box, frame))

    def update(self, frame: Frame) -> Estimate:
        found, box = self._inner.update(_bgr(frame))
        confidence = float(self._inner.getTrackingScore()) if self.has_score else None
        is_box = found and box[2] > 0 and box[3] > 0
        return Estimate(Box(*map(float, box)) if is_box else None, confidence)


class Csrt(_OpenCvTracker):
    """CSRT: a correlation filter with channel and spatial reliability (Lukezic et al., 2017)."""

    deterministic = True

    def _create(self) -> Any:
        return _opencv("TrackerCSRT").create()


class Kcf(_OpenCvTracker):
    """KCF: a kernelised correlation filter (Henriques et al., 2015)."""

    deterministic = True

    def _create(self) -> Any:
        return _opencv("TrackerKCF").create()


class Mil(_OpenCvTracker):
    """MIL: online multiple-instance boosting (Babenko et al., 2009)."""

    def _create(self) -> Any:
        return _opencv("TrackerMIL").create()


class Boosting(_OpenCvTracker):
    """Boosting: online AdaBoost (Grabner et al., 2006)."""

    def _create(self) -> Any:
        return _opencv("legacy.TrackerBoosting").create()


class _NetworkTracker(_OpenCvTracker):
    deterministic = True
    has_score = True
    keeps_model = True
    source: ClassVar[str]

    @dataclass(frozen=True)
    class Options:
        weights: Path | None = option(None, "the folder that holds the ONNX files, or one of them")

    def _load(self, name: str, **patterns: str) -> Any:
        """Create OpenCV's tracker `name`, with each parameter set to the file that matches."""
        parameters = _opencv(f"{name}_Params")()
        files = {key: self._find(pattern, len(patterns) == 1) for key, pattern in patterns.items()}
        for key, path in files.items():
            setattr(parameters, key, str(path))
        self.weight_files = tuple(files.values())
        # OpenCV 5 warns on each load about a setting that these trackers make themselves.
        level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        try:
            return _opencv(name).create(parameters)
        except cv2.error as error:
            raise TrackbenchError(f"OpenCV cannot load {self.options.weights}: {error}") from error
        finally:
            cv2.utils.logging.setLogLevel(level)

    def _find(self, pattern: str, is_only_file: bool) -> Path:
        weights: Path | None = self.options.weights
        if weights is not None and weights.is_file() and is_only_file:
            return weights
        folder = weights.parent if weights is not None and weights.is_file() else weights
        matches = sorted(folder.glob(pattern)) if folder else []
        if len(matches) != 1:
            raise UsageError(
                f"{type(self).__name__.lower()} needs weights=FOLDER, with one file named "
                f"{pattern} in it. Download it from {self.source}."
            )
        return matches[0]


class Nano(_NetworkTracker):
    """NanoTrack v2: a small Siamese network. Needs `weights`."""

    source = "github.com/HonglinChu/SiamTrackers, under NanoTrack/models/nanotrackv2"

    def _create(self) -> Any:
        return self._load("TrackerNano", backbone="*backbone*.onnx", neckhead="*head*.onnx")


class Vit(_NetworkTracker):
    """VitTrack: a small vision transformer. Needs `weights`."""

    source = "github.com/opencv/opencv_zoo, under models/object_tracking_vittrack"

    def _create(self) -> Any:
        return self._load("TrackerVit", net="*vit*.onnx")


def _opencv(name: str) -> Any:
    try:
        return attrgetter(name)(cv2)
    except AttributeError:
        raise TrackbenchError(
            f"This build of OpenCV has no {name}. Uninstall every opencv-* package, then install "
            "opencv-contrib-python-headless."
        ) from None


def _bgr(frame: Frame) -> Any:
    return cv2.cvtColor(frame, cv2.COLOR_RGB2BGR)


def _whole_pixels_inside(box: Box, frame: Frame) -> tuple[int, int, int, int]:
    height, width = frame.shape[:2]
    left, top = min(max(round(box.x), 0), width - 1), min(max(round(box.y), 0), height - 1)
    right, bottom = min(round(box.x + box.w), width), min(round(box.y + box.h), height)
    return left, top, max(right - left, 1), max(bottom - top, 1)
