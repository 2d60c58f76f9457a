"""LaSOT (Fan and others, CVPR 2019): its test split, or every sequence as `lasot_all`."""

import json
from functools import partial
from pathlib import Path

import numpy as np

from trackbench.datasets.base import Dataset, Rules, Sequence, folder_in
from trackbench.errors import TrackbenchError
from trackbench.io.boxfiles import read_boxes, read_flags, read_text
from trackbench.io.files import list_folder
from trackbench.io.frames import image_folder


class Lasot(Dataset):
    title = "LaSOT"
    instructions = (
        "Download it from http://vision.cs.stonybrook.edu/~lasot/ and unpack it so that a "
        "sequence is {folder}/airplane/airplane-1/ or {folder}/airplane-1/. `lasot` is the test "
        "split; `lasot_all` takes every sequence."
    )
    rules = Rules(unannotated="lasot", measures=("success_auc", "norm_precision", "precision_20"))

    def __init__(self, name: str, data_root: Path) -> None:
        super().__init__(name, data_root)
        self.stored_as = "lasot"
        self.folder = folder_in(data_root, "lasot", "LaSOTBenchmark")
        self.total = 280 if name == "lasot" else 1400

    def find_names(self) -> list[str]:
        found = [
            folder.name
            for top in list_folder(self.folder)
            for folder in (top, *list_folder(top))
            if (folder / "groundtruth.txt").is_file()
        ]
        if self.name != "lasot":
            return found
        test_split = self._test_split()
        return [name for name in found if name in test_split]

    def load(self, name: str) -> Sequence:
        folder = self.folder / name
        if not folder.is_dir():
            folder = self.folder / name.rpartition("-")[0] / name
        rows = read_boxes(folder / "groundtruth.txt")
        absent = np.zeros(len(rows), dtype=bool)
        for file in ("full_occlusion.txt", "out_of_view.txt"):
            flags = read_flags(folder / file)
            if len(flags) < len(rows):
                raise TrackbenchError(f"{name} has {len(rows)} boxes but {len(flags)} in {file}.")
            absent |= flags[: len(rows)]
        find_frames = partial(image_folder, folder, name)
        return Sequence(name, rows, find_frames, origin=1, absent=absent, rate=30)

    def _test_split(self) -> set[str]:
        listed = self.folder / "testing_set.txt"
        if listed.is_file():
            return set(read_text(listed).split())
        numbers = json.loads(read_text(Path(__file__).with_name("lasot_test.json")))
        return {f"{category}-{number}" for category in numbers for number in numbers[category]}
