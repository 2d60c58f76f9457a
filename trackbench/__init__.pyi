from .datasets import Dataset, Rules, Sequence, load_dataset
from .errors import TrackbenchError, UsageError
from .io.boxfiles import read_boxes
from .io.frames import image_folder
from .loading.registry import create_tracker
from .tasks.run import run
from .tasks.score import compare, score
from .tasks.track import track
from .tracker import Box, Estimate, Frame, Tracker, option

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
