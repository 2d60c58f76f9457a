"""What a dataset reader provides: sequences, and the rules that they are scored by."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from trackbench.datasets.catalogue import bare_name, shared_name
from trackbench.errors import DataError, UsageError
from trackbench.io.files import digest, list_folder
from trackbench.io.frames import Frames, ImageFiles
from trackbench.messages import counted
from trackbench.regions import Flags, Floats, Mask, Size, has_area, shifted
from trackbench.tracker import Frame


@dataclass(frozen=True)
class Rules:
    """How a benchmark scores."""

    unannotated: Literal["skip", "otb", "lasot"] = "skip"
    """Such frames leave the denominator, or as in OTB fail success and pass precision. LaSOT's
    rule is OTB's, but that a frame marked absent fails both."""
    first_frame: Literal["truth", "keep", "skip"] = "truth"
    """The box that a run starts from counts as perfect, is scored as it is, or is left out."""
    pool_frames: bool = False
    """Weigh sequences by their frames, not equally."""
    clip_boxes: bool = False
    repair_lost: bool = True
    """In an imported result, a NaN or empty box takes the box before it."""
    measures: tuple[str, ...] = ("success_auc", "precision_20", "pascal")
    """The table's columns. The first ranks the trackers."""
    eao_lengths: tuple[int, int] | None = None
    """The run lengths that the expected average overlap is taken over."""
    withheld: bool = False
    """The ground truth has only first boxes, so nothing can be scored."""

    def valid_frames(self, sequence: "Sequence") -> Flags:
        """The frames with a true box. OTB's toolkit also wants its corner above 0."""
        if self.unannotated == "skip":
            return sequence.annotated
        return sequence.annotated & (sequence.ground_truth[:, :2] > 0).all(axis=1)


@dataclass(frozen=True)
class Exports:
    """How other toolkits, and the benchmark's own server, keep its results."""

    folders: Mapping[str, str] = field(default_factory=dict)
    """By toolkit, where the benchmark's folder is not its name in capitals."""
    numbered: bool = False
    """A sequence has a folder, with a numbered file for each repeat."""
    experiment: str = ""
    """The folder of one-pass runs, where VOT's toolkit names one."""
    submission: Literal["numbered", "flat", "vots"] | None = None
    """The archive that the server scores: of those folders, of a file a sequence, or VOT's."""
    in_first_otb: bool = False
    """OTB 1.0 scores it, from folders and names of its own."""


def no_frames() -> Frames:
    return ImageFiles([])


@dataclass(frozen=True, eq=False)
class Sequence:
    """One target in one video. Frames are looked for only when they are first needed."""

    name: str
    ground_truth: Floats = field(repr=False)
    """N x 4, exactly as the dataset has it."""
    find_frames: Callable[[], Frames] = field(default=no_frames, repr=False)
    origin: int = 0
    """The number of the first pixel in `ground_truth` and in stored results."""
    attributes: frozenset[str] = frozenset()
    frame_attributes: Mapping[str, Flags] = field(default_factory=dict, repr=False)
    absent: Flags | None = field(default=None, repr=False)
    """The frames that hide the target, where the dataset marks them. Others without a box are
    merely unlabelled."""
    polygons: Floats | None = field(default=None, repr=False)
    """N x 4 x 2, where overlap is measured against rotated regions."""
    read_mask: Callable[[int], Mask] | None = field(default=None, repr=False)
    """From a frame's index, where the dataset has masks. It is empty in a frame without one."""
    counts_pixels: bool = False
    """Overlap is as in VOT since 2020: in whole pixels, and against the mask if there is one."""
    anchors: Floats | None = field(default=None, repr=False)
    """Where the benchmark fixes them: above 0 a run starts forwards, and below 0 backwards."""
    rate: float | None = None
    """Frames a second, where the benchmark states it and the frames do not."""
    frame_size: Size | None = None
    """Where the annotations give it."""
    first_number: int = 1
    """The dataset's own number for the first frame."""
    tre_starts: tuple[int, ...] = field(default=(), repr=False)
    """Frame indices, where the benchmark fixes them."""
    lead_in: Floats = field(default_factory=lambda: np.empty((0, 4)), repr=False)
    """Annotated rows before the first scored frame, which some toolkits track too."""
    video: str = ""
    """Shared by the targets and cameras of one video, where there are several."""
    text: str | None = None
    """A sentence that describes the target, where the dataset has one."""
    object_class: str | None = None
    """The kind of object, such as `airplane`, where the dataset names it."""
    object_id: str = ""
    """What its video's labels call the target, such as its index in the masks' palette."""
    only_first_mask: bool = False
    """`read_mask` gives a mask to start from, and the ground truth is boxes."""
    read_ignored: Callable[[int], Mask] | None = field(default=None, repr=False)
    """From a frame's index, the pixels that count in no overlap."""
    masks_digest: str = field(default="", repr=False)
    """Of all the masks, where the reader can give it without decoding them."""

    def __len__(self) -> int:
        return len(self.ground_truth)

    @cached_property
    def annotated(self) -> Flags:
        """The frames in which the target is visible and has a box."""
        boxed = has_area(self.ground_truth)
        return boxed if self.absent is None else boxed & ~self.absent

    @cached_property
    def can_start(self) -> Flags:
        """A benchmark starts on its first box even where it marks that frame as hidden."""
        return np.concatenate([has_area(self.ground_truth[:1]), self.annotated[1:]])

    @cached_property
    def labelled(self) -> Flags:
        """The frames that have a true box, or are marked as not showing the target."""
        return self.annotated if self.absent is None else self.annotated | self.absent

    @cached_property
    def can_be_scored(self) -> bool:
        """Whether it has a label after the box that a tracker starts from."""
        return bool(self.labelled[self.can_start.argmax() + 1 :].any())

    @property
    def has_mask_truth(self) -> bool:
        """Whether every frame with a true box has a true mask."""
        return self.read_mask is not None and not self.only_first_mask

    @cached_property
    def boxes(self) -> Floats:
        """N x 4 in 0-based pixels. A frame that has no box is NaN."""
        boxes = shifted(self.ground_truth, -self.origin)
        return np.where(has_area(boxes)[:, None], boxes, np.nan)

    @cached_property
    def frames(self) -> Frames:
        """Empty where the dataset holds annotations alone."""
        frames = self.find_frames()
        if len(frames) not in (0, len(self)):
            raise DataError(
                f"{self.name} has {len(frames)} frames but {len(self)} rows of boxes. "
                "Each frame needs one row; write NaN for a frame without a box."
            )
        return frames

    @property
    def has_frames(self) -> bool:
        return len(self.frames) > 0

    def read_frame(self, index: int) -> Frame:
        """The RGB frame at `index`, which may be negative to count from the end."""
        if not self.has_frames:
            raise DataError(f"{self.name} has annotations but no frames.")
        return self.frames.read(range(len(self))[index])

    def prompt_mask(self, index: int) -> Flags | None:
        """The frame-sized mask for a tracker that starts at `index`, or None if there is none."""
        if self.read_mask is None:
            return None
        pixels = self.read_mask(index).in_frame(self.frames.size)
        return pixels if pixels.any() else None

    @cached_property
    def truth_digest(self) -> str:
        """Changes with the true boxes and masks, and not with how a table is laid out."""
        regions = self.ground_truth if self.polygons is None else self.polygons
        if self.anchors is not None:
            regions = np.append(regions, self.anchors)
        of_masks = self.masks_digest
        if self.read_mask and not of_masks:
            masks = map(self.read_mask, range(len(self)))
            each = (digest(np.packbits(mask.pixels).tobytes()) for mask in masks)
            of_masks = digest("".join(each).encode())
        return digest((np.nan_to_num(regions, nan=-1e18) + 0.0).astype("<f8").tobytes()) + of_masks

    def matches_truth(self, stored: str) -> bool:
        """Whether a run's digest is of this ground truth. Older runs' digests omit the masks."""
        return bool(stored) and self.truth_digest.startswith(stored)


class Dataset(ABC):
    """A benchmark under a data root. A reader gives `find_names` and `load`."""

    title = ""
    instructions = ""
    """How to get the data and where to put it. `{folder}` stands for the dataset's folder."""
    attribute_names: Mapping[str, str] = {}
    """The short name and the meaning of each attribute."""
    synthetic = False
    other_folders: tuple[str, ...] = ()
    """What downloads call its folder."""
    rules = Rules()
    exports = Exports()
    total: int | None = None
    """The number of sequences in the complete benchmark."""

    def __init__(self, name: str, data_root: Path) -> None:
        self.name = name
        self.data_root = data_root
        self.folder = folder_in(data_root, name, *self.other_folders)
        self.stored_as = name
        """The folder of its results, which a subset shares with its benchmark."""
        self.spec = name
        """What `load_dataset` takes to open it again."""

    @abstractmethod
    def find_names(self) -> list[str]:
        """The sequences whose annotations are present."""

    @abstractmethod
    def load(self, name: str) -> Sequence:
        """The sequence of one of `find_names`. Raise `TrackbenchError` for bad data."""

    @property
    def source(self) -> Path:
        """Where its annotations are looked for: its folder, or the one file given as the data."""
        return self.data_root if self.data_root.is_file() else self.folder

    @cached_property
    def names(self) -> list[str]:
        return self.find_names()

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Sequence]:
        return map(self.load, self.names)

    def __getitem__(self, spelling: str) -> Sequence:
        return self.load(self.resolve(spelling))

    def match(self, spelling: str) -> str | None:
        """The sequence's name, from any of its usual spellings."""
        return self._by_spelling.get(spelling) or self._by_spelling.get(plain_spelling(spelling))

    def resolve(self, spelling: str) -> str:
        """As `match`, but an unknown name raises `UsageError` with the nearest ones."""
        name = self.match(spelling)
        if name is None:
            near = get_close_matches(spelling, self.names, cutoff=0.5) or self.names[:8]
            hints = [f"Try {', '.join(near)}."] if near else []
            if len(self) < (self.total or 1):
                hints.append(f"It holds {self.coverage(len(self))}. {self.how_to_get()}")
            hint = " ".join(hints)
            raise UsageError(f"{self.name} in {self.source} has no sequence {spelling!r}. {hint}")
        return name

    def select(self, spellings: Iterable[str]) -> list[str]:
        """The sequences named, or all if none is. A fixed order keeps the intervals fixed."""
        chosen = set(map(self.resolve, spellings))
        return [name for name in self.names if name in chosen or not chosen]

    def aliases(self) -> Mapping[str, str]:
        """Names that other toolkits use, and the sequences that they stand for."""
        return {}

    def export_name(self, toolkit: str, name: str) -> str:
        """What the toolkit calls a sequence."""
        return name

    def spare_rows(self, name: str) -> range:
        """How many rows more than the ground truth a published result may have."""
        return range(1)

    def video_id(self, name: str) -> str:
        """Equal for sequences that show the same video, in this benchmark or in any other."""
        return shared_name(f"{self.stored_as}/{self.load(name).video or name}")

    def is_among(self, name: str, sequences: Iterable[str]) -> bool:
        """Whether one of `sequences`, each spelt `<benchmark>/<name>`, shows the same video."""
        listed = set(map(shared_name, sequences))
        return bool(listed) and (
            shared_name(f"{self.stored_as}/{name}") in listed or self.video_id(name) in listed
        )

    def remarks(self) -> list[str]:
        """What the reader left out, or found doubtful."""
        return []

    def how_to_get(self) -> str:
        return self.instructions.replace("{folder}", str(self.folder))

    def coverage(self, count: int) -> str:
        return f"{count} of {max(self.total or 0, len(self))}"

    def describe(self, count: int) -> str:
        """A heading for scores over `count` sequences, such as "otb100 (33 of 100)"."""
        is_partial = count < max(self.total or 0, len(self))
        extent = self.coverage(count) if is_partial else counted(count, "sequence")
        return f"{self.name} ({'synthetic, ' if self.synthetic else ''}{extent})"

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        exact = {name: name for name in self.names}
        aliases = {alias: name for alias, name in self.aliases().items() if name in exact}
        meanings: dict[str, set[str]] = {}
        for key, name in (aliases | exact).items():
            meanings.setdefault(plain_spelling(key), set()).add(name)
        # Two names may differ only in letter case, as YouTube's do.
        return {key: names.pop() for key, names in meanings.items() if len(names) == 1} | exact


def plain_spelling(name: str) -> str:
    return re.sub(r"[-_. ]", "-", name.casefold())


def folder_in(data_root: Path, *names: str) -> Path:
    """The folder of the first name; if there is none, one that is spelt like any of them."""
    usual, wanted = data_root / names[0], set(map(bare_name, names))
    others = [] if usual.exists() else list_folder(data_root)
    return next((p for p in others if bare_name(p.name) in wanted and p.is_dir()), usual)
