"""UAV123 at 30 and at 10 frames a second (Mueller, Smith and Ghanem, ECCV 2016)."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np

from trackbench.datasets.base import Dataset, Rules, Sequence, read_attributes
from trackbench.io.boxfiles import read_boxes
from trackbench.io.files import list_folder
from trackbench.io.frames import numbered_images

# Long videos are cut into parts that share a folder. These are the first frames of the second
# and later parts, at 30 frames a second.
_LATER_PARTS = {
    "bird1": (775, 1573),
    "car1": (751, 1627),
    "car6": (487, 1807, 2953, 3925),
    "car8": (1357,),
    "car16": (415,),
    "group1": (1333, 2515, 3925),
    "group2": (907, 1771),
    "group3": (1567, 2827, 4369),
    "person2": (1189,),
    "person4": (1501,),
    "person5": (877,),
    "person7": (1249,),
    "person8": (1075,),
    "person12": (601,),
    "person14": (847, 1813),
    "person17": (1501,),
    "person19": (1243, 2791),
    "truck4": (577,),
    "uav1": (1555, 2473),
}


class Uav123(Dataset):
    title = "UAV123"
    instructions = (
        "Download it from https://cemse.kaust.edu.sa/ivul/uav123 and unpack it so that anno/ and "
        "data_seq/ lie in {folder}."
    )
    attribute_names: ClassVar[Mapping[str, str]] = {
        "SV": "scale variation",
        "ARC": "aspect ratio change",
        "LR": "low resolution",
        "FM": "fast motion",
        "FOC": "full occlusion",
        "POC": "partial occlusion",
        "OV": "out of view",
        "BC": "background clutter",
        "IV": "illumination variation",
        "VC": "viewpoint change",
        "CM": "camera motion",
        "SOB": "similar object",
    }
    rules = Rules(unannotated="otb")
    total = 123

    def __init__(self, name: str, data_root: Path) -> None:
        super().__init__(name, data_root)
        self._subfolder, self._stride = ("UAV123", 1) if name == "uav123" else ("UAV123_10fps", 3)
        self._annotations = self.folder / "anno" / self._subfolder

    def find_names(self) -> list[str]:
        return [path.stem for path in list_folder(self._annotations) if path.suffix == ".txt"]

    def aliases(self) -> Mapping[str, str]:
        return {f"uav_{name}": name for name in self.names}  # pytracking's names

    def load(self, name: str) -> Sequence:
        rows = read_boxes(self._annotations / f"{name}.txt")
        video, first = name, 1
        if (part := re.fullmatch(r"(.+)_(\d)", name)) and part[1] in _LATER_PARTS:
            video = part[1]
            first = ((1, *_LATER_PARTS[video])[int(part[2]) - 1] - 1) // self._stride + 1
        folder = self.folder / "data_seq" / self._subfolder / video
        return Sequence(
            name,
            rows,
            partial(numbered_images, folder, name, first, len(rows)),
            origin=1,
            attributes=read_attributes(
                self._annotations / "att" / f"{name}.txt", self.attribute_names
            ),
            absent=np.isnan(rows).any(axis=1),
            rate=30 / self._stride,
            first_number=first,
            video=video,
        )
