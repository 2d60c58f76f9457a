"""UAVDT's single-object benchmark (Du and others, ECCV 2018), also known as UAV-Traffic."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import ClassVar

from trackbench.datasets.base import Dataset, Rules, Sequence, read_attributes
from trackbench.io.boxfiles import read_boxes
from trackbench.io.files import list_folder
from trackbench.io.frames import image_folder


class Uavdt(Dataset):
    title = "UAVDT, single object (UAV-Traffic)"
    instructions = (
        "Download UAV-benchmark-S and UAV-benchmark-SOT_v1.0 from "
        "https://sites.google.com/view/grli-uavdt and unpack both in {folder}."
    )
    attribute_names: ClassVar[Mapping[str, str]] = {
        "BC": "background clutter",
        "CM": "camera motion",
        "OM": "object motion",
        "SO": "small object",
        "IV": "illumination variation",
        "OB": "object blur",
        "SV": "scale variation",
        "LT": "long-term tracking",
        "LO": "large occlusion",
    }
    rules = Rules(unannotated="otb")
    total = 50

    @property
    def _annotations(self) -> Path:
        return self.folder / "UAV-benchmark-SOT_v1.0" / "anno"

    def find_names(self) -> list[str]:
        files = (path.name for path in list_folder(self._annotations))
        return [name.removesuffix("_gt.txt") for name in files if name.endswith("_gt.txt")]

    def load(self, name: str) -> Sequence:
        flags = self._annotations / "att" / f"{name}_att.txt"
        return Sequence(
            name,
            read_boxes(self._annotations / f"{name}_gt.txt"),
            partial(image_folder, self.folder / "UAV-benchmark-S" / name, name),
            origin=1,
            attributes=read_attributes(flags, self.attribute_names),
        )
