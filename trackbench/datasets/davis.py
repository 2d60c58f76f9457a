"""DAVIS 2016 (Perazzi and others, CVPR 2016): one object a video, with a mask in every frame."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from trackbench.datasets.base import Dataset, Rules, Sequence
from trackbench.datasets.labels.masks import read_masks
from trackbench.io.files import list_folder
from trackbench.io.frames import image_folder, image_paths


class Davis(Dataset):
    title = "DAVIS 2016"
    instructions = (
        "Download it from https://davischallenge.org and unpack it so that {folder} holds "
        "JPEGImages/480p and Annotations/480p."
    )
    rules = Rules(first_frame="skip", repair_lost=False)
    total = 50

    def __init__(self, name: str, data_root: Path) -> None:
        super().__init__(name, data_root)
        self._masks = self.folder / "Annotations" / "480p"

    def find_names(self) -> list[str]:
        return [path.name for path in list_folder(self._masks) if path.is_dir()]

    def load(self, name: str) -> Sequence:
        [track] = read_masks(image_paths(self._masks / name))
        frames = partial(image_folder, self.folder / "JPEGImages" / "480p" / name, name)
        return replace(track, rate=24).as_sequence(name, name, frames)
