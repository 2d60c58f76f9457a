from .datasets import Dataset, Rules, Sequence, load_dataset
from .datasets.base import Exports
from .datasets.stress.base import Change, Clip, Stress
from .errors import DataError, TrackbenchError, UsageError
from .io.boxfiles import read_boxes
from .io.frames import image_folder
from .loading.portable.answers import checked_estimate
from .loading.registry import create_tracker
from .scoring.frames import ScoredRun
from .scoring.measure import Measure
from .tasks.plot import plot
from .tasks.report import report
from .tasks.run import run
from .tasks.score import compare, score
from .tasks.show import show
from .tasks.stress import stress
from .tasks.table import table
from .tasks.tracking.track import track
from .tasks.why import why
from .tracker import Box, Estimate, Frame, Pixels, Tracker, checked_box, checked_frame, option

__all__ = [
    "Box",
    "Change",
    "Clip",
    "DataError",
    "Dataset",
    "Estimate",
    "Exports",
    "Frame",
    "Measure",
    "Pixels",
    "Rules",
    "ScoredRun",
    "Sequence",
    "Stress",
    "TrackbenchError",
    "Tracker",
    "UsageError",
    "checked_box",
    "checked_estimate",
    "checked_frame",
    "compare",
    "create_tracker",
    "image_folder",
    "load_dataset",
    "option",
    "plot",
    "read_boxes",
    "report",
    "run",
    "score",
    "show",
    "stress",
    "table",
    "track",
    "why",
]
