"""A benchmark harness for single-object visual trackers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from trackbench.errors import TrackbenchError, UsageError
from trackbench.tracker import Box, Estimate, Frame, Tracker, option

if TYPE_CHECKING:
    from trackbench.api import compare, run, score
    from trackbench.boxfiles import read_boxes
    from trackbench.datasets import Dataset, Rules, Sequence, load_dataset
    from trackbench.frames import image_folder
    from trackbench.registry import create_tracker
    from trackbench.video import track

__all__ = [
    "Box",
    "Dataset",
    "Estimate",
    "Frame",
    "Rules",
    "Sequence",
    "TrackbenchError",
    "Tracker",
    "UsageError",
    "compare",
    "create_tracker",
    "image_folder",
    "load_dataset",
    "option",
    "read_boxes",
    "run",
    "score",
    "track",
]

# Loaded on first use, so that importing the contract costs no OpenCV or pandas.
_MODULE_OF = {
    "Dataset": "datasets",
    "Rules": "datasets",
    "Sequence": "datasets",
    "load_dataset": "datasets",
    "read_boxes": "boxfiles",
    "image_folder": "frames",
    "create_tracker": "registry",
    "compare": "api",
    "run": "api",
    "score": "api",
    "track": "video",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'trackbench' has no attribute {name!r}")
    return getattr(import_module(f"trackbench.{_MODULE_OF[name]}"), name)
