"""What the sources of OTB and of VOT offer, and how to tell that a download is right."""

import json
from abc import ABC, abstractmethod
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import ClassVar, NamedTuple
from urllib.parse import urljoin

import numpy as np

from trackbench.datasets import Sequence
from trackbench.datasets.base import plain_spelling
from trackbench.datasets.benchmarks.base import Benchmark
from trackbench.datasets.benchmarks.otb import targets
from trackbench.errors import TrackbenchError, UsageError
from trackbench.io.files import safe_name
from trackbench.messages import listed

_OTB_BYTES_A_FRAME = 2.7e9 / 59_040
_CENTRE_TOLERANCE = 2.0


class Delivery(NamedTuple):
    """Something that a source offers."""

    archives: dict[str, str]
    """Each archive's address or path, and the subfolder to unpack it in."""
    size: float
    """In bytes, roughly, or 0 if unknown."""
    holds: list[str]
    """The sequences in it; none if that shows only once it is unpacked."""
    length: int | None = None
    """The number of frames that the source lists."""


class Supplier(ABC):
    """Knows one benchmark's downloads."""

    landmark: ClassVar[str]
    """Matches a file that only this benchmark's sequence folders hold."""
    folders: ClassVar[dict[str, str]] = {}
    """Each sequence's folder, where they are known without asking a source."""

    def __init__(self, dataset: Benchmark) -> None:
        self.dataset = dataset

    @abstractmethod
    def known_names(self, spellings: list[str]) -> list[str] | None:
        """The sequences meant; None if that is all, and only a source can list them."""

    @abstractmethod
    def deliveries(self, source: str, wanted: list[str] | None) -> list[Delivery]:
        """From a source that is not itself an archive."""

    @abstractmethod
    def check(self, sequence: Sequence, delivery: Delivery) -> None:
        """Refuse a sequence whose ground truth is not the benchmark's."""

    def missing(self, wanted: list[str] | None) -> list[str] | None:
        """Those that lack frames or boxes. None if some do whose names only a source knows."""
        asked, whole = set(map(plain_spelling, wanted or [])), set()
        for name, paths in self.dataset.downloads().items():
            with suppress(TrackbenchError):
                is_asked = wanted is None or plain_spelling(name) in asked
                if is_asked and self.dataset.read(name, *paths).has_frames:
                    whole.add(plain_spelling(name))
        if wanted is None:
            return [] if len(whole) >= (self.dataset.total or 0) else None
        return [name for name in wanted if plain_spelling(name) not in whole]


class OtbSupplier(Supplier):
    """A source has one zip for each video."""

    landmark = "groundtruth_rect*.txt"
    folders: ClassVar = {name: target.folder for name, target in targets().items()}

    def known_names(self, spellings: list[str]) -> list[str]:
        names = list(filter(self.dataset.name_of, targets()))
        meant = []
        for spelling in spellings:
            if (name := self.dataset.name_of(spelling)) is None:
                near = ", ".join(get_close_matches(spelling, names, cutoff=0))
                raise UsageError(f"{self.dataset.name} has no sequence {spelling!r}. Try {near}.")
            meant.append(name)
        return list(dict.fromkeys(meant)) or names

    def deliveries(self, source: str, wanted: list[str] | None) -> list[Delivery]:
        by_folder: dict[str, Delivery] = {}
        for target in map(targets().__getitem__, wanted or []):
            archives = {f"{source.rstrip('/')}/{target.folder}.zip": target.folder}
            delivery = Delivery(archives, target.last * _OTB_BYTES_A_FRAME, [])
            by_folder.setdefault(target.folder, delivery).holds.append(target.name)
        return list(by_folder.values())

    def check(self, sequence: Sequence, delivery: Delivery) -> None:
        if sequence.truth_digest != targets()[sequence.name].digest:
            raise TrackbenchError(f"{sequence.name}'s ground truth is not the benchmark's.")


class VotSupplier(Supplier):
    """A source's `description.json` lists two archives for each sequence."""

    landmark = "camera_motion.*"

    def known_names(self, spellings: list[str]) -> list[str] | None:
        return list({plain_spelling(each): each for each in spellings}.values()) or None

    def deliveries(self, source: str, wanted: list[str] | None) -> list[Delivery]:
        url = source if source.endswith(".json") else f"{source.rstrip('/')}/description.json"
        offered = _read_description(url)
        if unknown := [name for name in wanted or [] if plain_spelling(name) not in offered]:
            raise TrackbenchError(f"{url} does not list {listed(unknown)}.")
        names = self.missing(wanted or list(offered)) or []
        return [offered[plain_spelling(name)] for name in names]

    def check(self, sequence: Sequence, delivery: Delivery) -> None:
        """Against the listed length; up to 2015, also against the known length and mean centre."""
        table = json.loads(Path(__file__).with_name("vot_sequences.json").read_bytes())
        known = table.get(f"{self.dataset.name}/{sequence.name}")
        length = known[0] if known else delivery.length
        if length and length != len(sequence):
            raise TrackbenchError(f"{sequence.name} has {len(sequence)} frames, not {length}.")
        centres = sequence.boxes[:, :2] + sequence.boxes[:, 2:] / 2
        is_in_view = (centres[0] >= 0).all() and (centres[0] <= sequence.frames.size).all()
        if not is_in_view or (
            known and np.abs(np.nanmean(centres, axis=0) - known[1:]).max() > _CENTRE_TOLERANCE
        ):
            raise TrackbenchError(f"{sequence.name}'s ground truth is not the benchmark's.")


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def _read_description(url: str) -> dict[str, Delivery]:
    """By the plain spelling of each sequence's name."""
    from trackbench.fetching.web import requested  # requests is slow to import

    offered = {}
    try:
        for sequence in requested(url).json()["sequences"]:
            name, channels = sequence["name"], sequence["channels"]
            parts = sequence["annotations"], channels.get("color") or channels["ir"]
            annotations, frames = (urljoin(url, part["url"]) for part in parts)
            if safe_name(name) != name or not (is_url(annotations) and is_url(frames)):
                raise ValueError(name)
            archives = {annotations: name, frames: f"{name}/color"}
            size = sum(int(part.get("compressed", 0)) for part in parts)
            offered[plain_spelling(name)] = Delivery(archives, size, [name], sequence.get("length"))
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise TrackbenchError(f"{url} is not a whole VOT dataset description.") from error
    return offered
