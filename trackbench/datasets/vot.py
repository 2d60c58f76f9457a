"""The short-term VOT challenges of 2013 to 2018 (Kristan and others)."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np

from trackbench.datasets.base import Dataset, Rules, Sequence
from trackbench.errors import TrackbenchError
from trackbench.geometry import Flags, Floats, corners_of, equal_area_boxes
from trackbench.io.boxfiles import read_flags, read_rows
from trackbench.io.files import list_folder
from trackbench.io.frames import Frames, image_paths, numbered_images

_TOTALS = {"vot2013": 16, "vot2014": 25}
_NAMES_IN_2013 = {"motion_change": "motion", "size_change": "size"}
_SAME_NAMES = ("vot2015", "vot2016", "vot2017", "vot2018")


class Vot(Dataset):
    title = "VOT challenge, short-term"
    instructions = (
        "Run `trackbench fetch` with the edition's name, or name your copy's parent folder with "
        "--data. Each sequence belongs in {folder}/<name>/, with groundtruth.txt and its frames "
        "beside it or in color/."
    )
    attribute_names: ClassVar[Mapping[str, str]] = {
        "camera_motion": "camera motion",
        "illum_change": "illumination change",
        "motion_change": "motion change",
        "occlusion": "occlusion",
        "size_change": "size change",
    }

    def __init__(self, name: str, data_root: Path) -> None:
        super().__init__(name, data_root)
        self.total = _TOTALS.get(name, 60)
        # EAO began in 2015. The two editions before it borrow that year's lengths.
        lengths = (100, 356) if name >= "vot2017" else (108, 371)
        self.rules = Rules(repair_lost=False, eao_lengths=lengths)
        self.shares_videos_with = _SAME_NAMES if name in _SAME_NAMES else ()

    def find_names(self) -> list[str]:
        folders = list_folder(self.folder)
        return [folder.name for folder in folders if (folder / "groundtruth.txt").is_file()]

    def load(self, name: str) -> Sequence:
        folder = self.folder / name
        boxes, polygons = regions_from(read_rows(folder / "groundtruth.txt", widths=(4, 8)))
        flags = {key: _read_attribute(folder, key, len(boxes)) for key in self.attribute_names}
        return Sequence(
            name,
            boxes,
            partial(_find_frames, folder, len(boxes)),
            attributes=frozenset(key for key, frames in flags.items() if frames.any()),
            frame_attributes=flags,
            polygons=polygons,
        )


def regions_from(rows: Floats) -> tuple[Floats, Floats]:
    """Upright boxes and polygons, from rows of four or eight numbers."""
    boxes = rows[:, :4].copy()
    polygons = corners_of(boxes)
    if rows.shape[1] == 8:
        rotated = ~np.isnan(rows[:, 7])
        polygons[rotated] = rows[rotated].reshape(-1, 4, 2)
        boxes[rotated] = equal_area_boxes(polygons[rotated])
    return boxes, polygons


def _read_attribute(folder: Path, key: str, length: int) -> Flags:
    """VOT leaves out a file's trailing zeros, and a file that would hold nothing else."""
    flags = np.zeros(length, dtype=bool)
    for stem in (key, _NAMES_IN_2013.get(key, key)):
        for path in (folder / f"{stem}.label", folder / f"{stem}.tag"):
            if path.is_file():
                given = read_flags(path)[:length]
                flags[: len(given)] |= given
    return flags


def _find_frames(folder: Path, length: int) -> Frames:
    # Row 1 belongs to image 1, even beside a stray image 0.
    frames = numbered_images(folder, folder.name, 1, length)
    paths = image_paths(folder)
    if paths and paths[-1] != frames.paths[-1]:
        raise TrackbenchError(
            f"{folder.name} has frames up to {paths[-1].name} but only {length} rows of boxes."
        )
    return frames
