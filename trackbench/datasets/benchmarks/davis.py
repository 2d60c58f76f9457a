"""DAVIS 2016 (Perazzi and others) and 2017 (Pont-Tuset and others), with a mask in every frame."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from trackbench.datasets.base import Sequence, no_frames
from trackbench.datasets.benchmarks.base import Benchmark, Downloads
from trackbench.datasets.labels.masks import VOID, objects_in, read_masks
from trackbench.errors import DataError
from trackbench.io.boxfiles import read_text
from trackbench.io.frames import image_folder, image_paths

_SPLITS = {"davis2016_val": "ImageSets/480p/val.txt", "davis2017": "ImageSets/2017/val.txt"}


class Davis(Benchmark):
    """All of DAVIS 2016, or its validation split as `davis2016_val`."""

    def __init__(self, name: str, data_root: Path) -> None:
        super().__init__(name, data_root)
        # Decoding the PNGs is slow, and all their run lengths take only tens of megabytes.
        self._tracks = cache(
            lambda masks: read_masks(image_folder(masks, masks.name).paths, no_frames()).tracks
        )

    def downloads(self) -> Downloads:
        """A split's file lists its videos by their names, or by their frames' paths."""
        found = super().downloads()
        split = self.folder / _SPLITS.get(self.name, "")
        if not (found and (split.is_file() or self.name == "davis2016_val")):
            return found
        words = set(read_text(split).replace("/", " ").split())
        return {video: paths for video, paths in found.items() if video in words}

    def read(self, name: str, truth: Path, frames: Path) -> Sequence:
        video = truth.name
        own = [each for each in self._tracks(truth) if name in (video, f"{video}_{each.name}")]
        if len(own) != 1:
            raise DataError(
                f"{truth} has {len(own)} objects for {name}, where it should have one. "
                "For the edition with several objects a video, give --dataset davis2017."
            )
        track = replace(own[0], rate=self.facts.rate)
        return track.as_sequence(name, video, partial(image_folder, frames, name))


class Davis2017(Davis):
    """The validation split. Each object of a video's first mask is a sequence, as `judo_1`."""

    def downloads(self) -> Downloads:
        return {
            f"{video}_{value}": (masks, frames)
            for video, (masks, frames) in super().downloads().items()
            for first in image_paths(masks)[:1]
            for value in objects_in(first)[0]
            if value != VOID
        }
