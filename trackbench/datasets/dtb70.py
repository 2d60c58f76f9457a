"""DTB70, the drone tracking benchmark (Li and Yeung, AAAI 2017)."""

from functools import partial

from trackbench.datasets.base import Dataset, Rules, Sequence
from trackbench.io.boxfiles import read_boxes
from trackbench.io.files import list_folder
from trackbench.io.frames import image_folder


class Dtb70(Dataset):
    title = "DTB70"
    instructions = (
        "Download it from https://github.com/flyers/drone-tracking and unpack it so that a "
        "sequence is {folder}/Animal1/, with img/ and groundtruth_rect.txt."
    )
    rules = Rules(unannotated="otb")
    total = 70

    def find_names(self) -> list[str]:
        return [p.name for p in list_folder(self.folder) if (p / "groundtruth_rect.txt").is_file()]

    def load(self, name: str) -> Sequence:
        folder = self.folder / name
        rows = read_boxes(folder / "groundtruth_rect.txt")
        return Sequence(name, rows, partial(image_folder, folder, name), origin=1)
