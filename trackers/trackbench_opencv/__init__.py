"""OpenCV's trackers under the trackbench contract, as baselines."""

import ctypes
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any, ClassVar

import cv2

from trackbench import Box, Estimate, Frame, TrackbenchError, Tracker, UsageError, option


class _OpenCvTracker(Tracker):
    opencv_name: ClassVar[str]
    is_network: ClassVar[bool] = False
    """Then it gives a score, and `init` alone forgets the last target, with no new load."""

    def __init__(self, options: Any = None, *, seed: int = 0, device: str = "auto") -> None:
        super().__init__(options, seed=seed, device=device)
        self._inner = self._create()

    def _create(self) -> Any:
        return _opencv(self.opencv_name).create()

    def init(self, frame: Frame, box: Box) -> None:
        # MIL and Boosting draw from the C library's generator too. Its seeds 0 and 1 are one.
        ctypes.CDLL(None).srand(self.seed + 1)
        cv2.setRNGSeed(self.seed)
        if not self.is_network:
            self._inner = self._create()
        self._inner.init(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR), box.rounded_inside(frame))

    def update(self, frame: Frame) -> Estimate:
        found, box = self._inner.update(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
        confidence = float(self._inner.getTrackingScore()) if self.is_network else None
        is_box = found and box[2] > 0 and box[3] > 0
        return Estimate(Box(*map(float, box)) if is_box else None, confidence)


class Csrt(_OpenCvTracker):
    """CSRT: a correlation filter with channel and spatial reliability (Lukezic et al., 2017)."""

    opencv_name = "TrackerCSRT"
    deterministic = True


class Kcf(_OpenCvTracker):
    """KCF: a kernelised correlation filter (Henriques et al., 2015)."""

    opencv_name = "TrackerKCF"
    deterministic = True


class Mil(_OpenCvTracker):
    """MIL: online multiple-instance boosting (Babenko et al., 2009)."""

    opencv_name = "TrackerMIL"


class Boosting(_OpenCvTracker):
    """Boosting: online AdaBoost (Grabner et al., 2006)."""

    opencv_name = "legacy.TrackerBoosting"


class _NetworkTracker(_OpenCvTracker):
    deterministic = True
    is_network = True
    files: ClassVar[dict[str, str]]
    """The pattern of the file that each of OpenCV's parameters takes."""
    source: ClassVar[str]

    @dataclass(frozen=True)
    class Options:
        weights: Path | None = option(None, "the folder that holds the ONNX files, or one of them")

    def _create(self) -> Any:
        parameters = _opencv(f"{self.opencv_name}_Params")()
        files = {key: self._find(pattern) for key, pattern in self.files.items()}
        for key, path in files.items():
            setattr(parameters, key, str(path))
        self.weight_files = tuple(files.values())
        # OpenCV 5 warns on each load about a setting that these trackers make themselves.
        level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        try:
            return _opencv(self.opencv_name).create(parameters)
        except cv2.error as error:
            raise TrackbenchError(f"OpenCV cannot load {self.options.weights}: {error}") from error
        finally:
            cv2.utils.logging.setLogLevel(level)

    def _find(self, pattern: str) -> Path:
        weights: Path | None = self.options.weights
        if weights is not None and weights.is_file() and len(self.files) == 1:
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
    opencv_name = "TrackerNano"
    files: ClassVar = {"backbone": "*backbone*.onnx", "neckhead": "*head*.onnx"}


class Vit(_NetworkTracker):
    """VitTrack: a small vision transformer. Needs `weights`."""

    source = "github.com/opencv/opencv_zoo, under models/object_tracking_vittrack"
    opencv_name = "TrackerVit"
    files: ClassVar = {"net": "*vit*.onnx"}


def _opencv(name: str) -> Any:
    try:
        return attrgetter(name)(cv2)
    except AttributeError:
        raise TrackbenchError(
            f"This build of OpenCV has no {name}. Uninstall every opencv-* package, then install "
            "opencv-contrib-python-headless."
        ) from None
