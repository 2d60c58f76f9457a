from .datasets import Dataset, Rules, Sequence, load_dataset
from .errors import DataError, TrackbenchError, UsageError
from .io.boxfiles import read_boxes
from .io.frames import image_folder
from .loading.registry import create_tracker
from .scoring.frames import ScoredRun
from .scoring.measure import Measure
from .tasks.run import run
from .tasks.score import compare, score
from .tasks.track import track
from .tracker import Box, Estimate, Frame, Tracker, checked_box, option

__all__ = [
    "Box",
    "DataError",
    "Dataset",
    "Estimate",
    "Frame",
    "Measure",
    "Rules",
    "ScoredRun",
    "Sequence",
    "TrackbenchError",
    "Tracker",
    "UsageError",
    "checked_box",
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
