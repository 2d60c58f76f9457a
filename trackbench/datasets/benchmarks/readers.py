"""What some benchmarks need besides the common reader."""

import re
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np

from trackbench import limits
from trackbench.datasets.base import Sequence, no_frames
from trackbench.datasets.benchmarks.base import Benchmark, Downloads, Loaders, flags_by_frame
from trackbench.datasets.labels.masks import VOID, objects_in, read_masks
from trackbench.datasets.labels.mot import read_mot
from trackbench.errors import DataError
from trackbench.io.boxfiles import read_boxes, read_flags, read_text
from trackbench.io.frames import ImageFiles, gapless, image_folder, image_paths, numbered_images
from trackbench.regions import Floats, padded

# A box file stops at its last annotated frame, so it does not give the video's length.
_PROST_FRAMES = {"board": 698, "box": 1161, "lemming": 1336, "liquor": 1741}
_SPLITS = {"davis2016_val": "ImageSets/480p/val.txt", "davis2017": "ImageSets/2017/val.txt"}


class Tc128(Benchmark):
    """Temple Color (Liang, Blasch and Ling, TIP 2015). A sequence may start inside its video."""

    def from_rows(self, name: str, rows: Floats) -> Sequence:
        video = "Jogging" if re.fullmatch(r"Jogging\d+", name) else ""
        return replace(super().from_rows(name, rows), video=video)

    def read(self, name: str, truth: Path, frames: Path) -> Sequence:
        sequence = super().read(name, truth, frames)
        stated = re.match(r"\d+", _words_in(frames / f"{name}_frames.txt") or "")
        first = int(stated[0]) if stated else sequence.first_number
        find_frames = partial(numbered_images, frames, name, first, len(sequence))
        return replace(sequence, find_frames=find_frames, first_number=first)


class Nfs(Benchmark):
    """Need for Speed (Galoogahi and others, ICCV 2017), at 30 of its 240 frames a second."""

    def spare_rows(self, name: str) -> range:
        """Keeping every eighth may leave a row or a frame over."""
        return range(-1, 2)

    def read(self, name: str, truth: Path, frames: Path) -> Sequence:
        images = image_paths(frames)
        if truth.parent.name == "anno":
            rows = read_boxes(truth)
        else:
            rows = _read_corners(truth)
            # The file for 30 frames a second has the rows of all 240, unless someone cut it down.
            if abs(len(rows) - len(images)) > 1:
                rows = rows[::8]
        if images and abs(len(rows) - len(images)) == 1:
            rows, images = rows[: len(images)], images[: len(rows)]
        return replace(self.from_rows(name, rows), find_frames=partial(gapless, images, name))


class Prost(Benchmark):
    """PROST's four videos (Santner and others, CVPR 2010), annotated every fifth frame."""

    def downloads(self) -> Downloads:
        return {name: paths for name, paths in super().downloads().items() if name in _PROST_FRAMES}

    def from_rows(self, name: str, rows: Floats) -> Sequence:
        return super().from_rows(name, padded(rows, _PROST_FRAMES[name]))


class Uav123(Benchmark):
    """UAV123 at 30 and 10 frames a second, and UAV20L (Mueller, Smith and Ghanem, ECCV 2016).

    Long videos are cut into parts, such as `bird1_2`, that share the video's folder.
    """

    def __init__(self, name: str, data_root: Path) -> None:
        super().__init__(name, data_root)
        # The three share sequence names, so one must not read another's annotations.
        is_own = data_root.name in self.facts.toolkit_folders
        if data_root.name in ("UAV123", "UAV123_10fps", "UAV20L") and not is_own:
            named = [each for each in self.facts.toolkit_folders if "UAV" in each]
            self.facts = replace(self.facts, toolkit_folders=named)

    def from_rows(self, name: str, rows: Floats) -> Sequence:
        sequence, stride = super().from_rows(name, rows), 3 if self.facts.rate == 10 else 1
        return replace(
            sequence,
            absent=np.isnan(rows[:, 0]),
            first_number=(sequence.first_number - 1) // stride + 1,
            video=re.sub(r"_\d$", "", name),
        )

    def read(self, name: str, truth: Path, frames: Path) -> Sequence:
        sequence = super().read(name, truth, frames)
        folder, first = frames.with_name(sequence.video), sequence.first_number
        find_frames = partial(numbered_images, folder, name, first, len(sequence))
        return replace(sequence, find_frames=find_frames)


class Got10k(Benchmark):
    """GOT-10k's validation split (Huang, Zhao and Huang, TPAMI 2021)."""

    def read(self, name: str, truth: Path, frames: Path) -> Sequence:
        sequence, visible = super().read(name, truth, frames), read_flags(frames / "cover.label")
        if len(visible) != len(sequence):
            raise DataError(
                f"{name} has {len(sequence)} rows of boxes but {len(visible)} in cover.label."
            )
        meta = frames / "meta_info.ini"
        size = re.search(r"resolution\W+(\d+)\D+(\d+)", read_text(meta), re.IGNORECASE)
        if size is None:
            raise DataError(f"{meta} lacks a line such as `resolution: (1280, 720)`.")
        return replace(sequence, absent=~visible, frame_size=(int(size[1]), int(size[2])))


class Lasot(Benchmark):
    """LaSOT (Fan and others, CVPR 2019), its test split, and its extension (IJCV 2021)."""

    def downloads(self) -> Downloads:
        found = super().downloads()
        split = _words_in(self.folder / "testing_set.txt") if self.name == "lasot" else None
        ours = set(split.split() if split else filter(self.name_of, found))
        return {name: paths for name, paths in found.items() if name in ours}

    def spare_rows(self, name: str) -> range:
        """Results were published for longer versions of some videos. The toolkit cuts them."""
        return range(limits.BOX_ROWS if self.name == "lasot_ext" or name == "monkey-17" else 1)

    def from_rows(self, name: str, rows: Floats) -> Sequence:
        return replace(super().from_rows(name, rows), object_class=name.rpartition("-")[0])

    def read(self, name: str, truth: Path, frames: Path) -> Sequence:
        sequence = super().read(name, truth, frames)
        occluded = flags_by_frame(frames / "full_occlusion.txt", len(sequence))
        outside = flags_by_frame(frames / "out_of_view.txt", len(sequence))
        return replace(
            sequence,
            absent=occluded | outside,
            attributes=self.attributes_in(self.folder / "annos", name),
            text=_words_in(frames / "nlp.txt"),
        )


class Tnl2k(Benchmark):
    """TNL2K's test split (Wang and others, CVPR 2021)."""

    def from_rows(self, name: str, rows: Floats) -> Sequence:
        # The download has no flags. In all 700 sequences, the toolkit's mark the rows of zeros.
        return replace(super().from_rows(name, rows), absent=(rows == 0).all(axis=1))

    def read(self, name: str, truth: Path, frames: Path) -> Sequence:
        return replace(
            super().read(name, truth, frames),
            # The benchmark promises no numbering, so a gap is no fault.
            find_frames=lambda: ImageFiles(image_paths(frames)),
            text=_words_in(frames / "language.txt"),
        )


class Mot15(Benchmark):
    """MOT15's training split (Leal-Taixé and others, 2015), with each pedestrian as a sequence."""

    @cached_property
    def loaders(self) -> Loaders:
        found: Loaders = {}
        for video, (truth, frames) in self.downloads().items():
            find_frames = partial(image_folder, frames, video)
            for track in read_mot(truth, no_frames()).tracks:
                if len(track) > 1:
                    name = f"{video}-{track.name}"
                    found[name] = partial(track.as_sequence, name, video, find_frames)
        return found


class Davis(Benchmark):
    """DAVIS 2016 (Perazzi and others), with a mask in every frame, or its validation split."""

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
    """DAVIS 2017 (Pont-Tuset and others). Each object of a first mask is a sequence: `judo_1`."""

    def downloads(self) -> Downloads:
        return {
            f"{video}_{value}": (masks, frames)
            for video, (masks, frames) in super().downloads().items()
            for first in image_paths(masks)[:1]
            for value in objects_in(first)[0]
            if value != VOID
        }


def _words_in(path: Path) -> str | None:
    """The file's words on one line, or None if it is missing or empty."""
    return " ".join(read_text(path).split()) or None if path.is_file() else None


def _read_corners(path: Path) -> Floats:
    """NfS's rows, whose columns 2 to 5 are two corners."""
    lines = read_text(path).replace(",", " ").strip().splitlines()
    if not lines:
        raise DataError(f"{path} holds no rows of numbers.")
    with DataError.instead_of(ValueError, f"{path} lacks x1 y1 x2 y2 in columns 2 to 5"):
        corners = np.loadtxt(lines, usecols=(1, 2, 3, 4), ndmin=2)
    return np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
