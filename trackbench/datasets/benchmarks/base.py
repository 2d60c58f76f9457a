"""A published benchmark: its download, or else its annotations as a toolkit keeps them."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import compress
from pathlib import Path

from trackbench.datasets.base import Dataset, Exports, Rules, Sequence, folder_in, plain_spelling
from trackbench.datasets.benchmarks import pysot
from trackbench.datasets.catalogue import CATALOGUE, are_kin, bare_name, benchmark_named
from trackbench.errors import DataError
from trackbench.io.boxfiles import read_boxes, read_flags
from trackbench.io.files import is_clutter, list_folder
from trackbench.io.frames import image_folder, image_paths
from trackbench.io.names import natural_key
from trackbench.regions import Flags, Floats, padded

Downloads = dict[str, tuple[Path, Path]]
"""Each sequence's ground truth and its folder of frames, by its name."""
Loaders = dict[str, Callable[[], Sequence]]


class Benchmark(Dataset):
    """Reads a benchmark of the catalogue. A subclass adds what its table cannot say."""

    def __init__(self, name: str, data_root: Path) -> None:
        super().__init__(name, data_root)
        self.facts = facts = CATALOGUE[name]
        self.title, self.instructions, self.total = facts.title, facts.instructions, facts.total
        self.rules, self.exports = Rules(**facts.rules), Exports(**facts.exports)
        self.stored_as = facts.stored_as or name
        self.attribute_names = attributes_of(facts.attributes)
        self.folder = folder_in(data_root, *facts.folders or [name])
        if facts.subfolder and (inner := folder_in(self.folder, facts.subfolder)).is_dir():
            self.folder = inner

    def downloads(self) -> Downloads:
        """The sequences whose annotations now lie in a layout of the download."""
        found: Downloads = {}
        for layout in self.facts.layouts:
            for name, truth in _matching(self.folder, layout["truth"]).items():
                frames = layout.get("frames", "").format(name=name)
                found.setdefault(name, (truth, self.folder / frames if frames else truth.parent))
        return found

    def read(self, name: str, truth: Path, frames: Path) -> Sequence:
        """A sequence of the download."""
        rows = read_boxes(truth)
        if self.rules.withheld:
            rows = padded(rows, len(image_paths(frames)))
        return replace(
            self.from_rows(name, rows),
            find_frames=partial(image_folder, frames, name),
            attributes=self.attributes_in(truth.parent, name),
        )

    def from_rows(self, name: str, rows: Floats) -> Sequence:
        """All that follows from a sequence's name and its true boxes, wherever they come from."""
        return Sequence(
            name,
            rows,
            origin=self.facts.origin,
            attributes=frozenset(self._known_attributes.get(name, "").split()),
            rate=self.facts.rate,
            first_number=self.facts.first_frames.get(name, self.facts.first_number),
        )

    def name_of(self, spelling: str) -> str | None:
        """The sequence that a toolkit calls so, if it is one of this benchmark's."""
        if spelling in self._known_attributes and not self.facts.name_pattern:
            return spelling
        name = spelling.removeprefix(self.facts.pytracking_prefix).removesuffix("_gt")
        if self.facts.name_pattern:
            return name if re.fullmatch(self.facts.name_pattern, name) else None
        return self._known_spellings.get(plain_spelling(name))

    def aliases(self) -> Mapping[str, str]:
        return {self.export_name("pytracking", name): name for name in self.names}

    def export_name(self, toolkit: str, name: str) -> str:
        return self.facts.pytracking_prefix + name if toolkit == "pytracking" else name

    def find_names(self) -> list[str]:
        return list(self.loaders)

    def load(self, name: str) -> Sequence:
        if name not in self.loaders:
            raise DataError(f"{name} is not in {self.source}.")
        sequence = self.loaders[name]()
        if sequence.absent is None and self.rules.unannotated == "lasot":
            raise DataError(
                f"{self.data_root} lacks the frames in which {name} is absent, and the scores "
                "depend on them. The toolkit keeps them in absent/, beside the boxes."
            )
        return sequence

    def how_to_get(self) -> str:
        if not self.data_root.is_file():
            return super().how_to_get()
        named = (entry.images for entry in pysot.read_json(self.data_root).values())
        first = next(filter(None, named), "").partition("\n")[0]
        beside = f"Put the frames where it says, as in {self.data_root.parent / first}. Or for"
        return (
            f"{self.data_root.name} holds only annotations. {beside if first else 'For'} the "
            f"download, give --data the folder in which {self.folder.name}/ lies."
        )

    def attributes_in(self, folder: Path, name: str) -> frozenset[str]:
        """Those that we know, else those in a toolkit's `att/`, which has a flag for each."""
        if name in self._known_attributes:
            return frozenset(self._known_attributes[name].split())
        files = (folder / "att" / f"{name}{end}.txt" for end in ("", "_att", "_attribute"))
        path, names = next(filter(Path.is_file, files), None), self.attribute_names
        if not (path and names):
            return frozenset()
        flags = read_flags(path)
        if len(flags) != len(names):
            raise DataError(f"{path} has {len(flags)} attribute flags, not {len(names)}.")
        return frozenset(compress(names, flags))

    @property
    def _known_attributes(self) -> dict[str, str]:
        """The toolkits' attributes of each sequence. The downloads lack them."""
        return _tables("attributes.json").get(self.stored_as, {})

    @cached_property
    def _known_spellings(self) -> dict[str, str]:
        return {plain_spelling(name): name for name in self._known_attributes}

    @cached_property
    def loaders(self) -> Loaders:
        """What loads each sequence, by its name."""
        downloads = self.downloads()
        if self.facts.from_toolkits and not downloads:
            return self._in_json() or self._in_toolkit()
        return {name: partial(self.read, name, *paths) for name, paths in downloads.items()}

    def _in_json(self) -> Loaders:
        beside = (*list_folder(self.data_root), *list_folder(self.folder))
        named = {
            name: path
            for path in beside
            if path.suffix.lower() == ".json" and (name := benchmark_named(path.stem))
        }
        kin = (path for name, path in named.items() if are_kin(name, self.name))
        path = self.data_root if self.data_root.is_file() else named.get(self.name, next(kin, None))
        entries = pysot.read_json(path) if path else {}
        return {
            name: partial(self._from_entry, name, entry)
            for spelling, entry in entries.items()
            if (name := self.name_of(spelling))
        }

    def _in_toolkit(self) -> Loaders:
        roots = self.folder, self.data_root
        for folder in (root / inner for inner in self.facts.toolkit_folders for root in roots):
            files = [path for path in list_folder(folder) if path.suffix.lower() == ".txt"]
            ours = {name: path for path in files if (name := self.name_of(path.stem))}
            # Another benchmark's folder shares a few names, such as Basketball.
            if 2 * len(ours) > min(len(files), self.total or 0):
                return {name: partial(self._from_file, name, path) for name, path in ours.items()}
        return {}

    def _from_file(self, name: str, path: Path) -> Sequence:
        sequence = self.from_rows(name, read_boxes(path))
        flags = path.parent / "absent" / path.name
        absent = flags_by_frame(flags, len(sequence)) if flags.is_file() else sequence.absent
        attributes = sequence.attributes or self.attributes_in(path.parent, name)
        return replace(sequence, attributes=attributes, absent=absent)

    def _from_entry(self, name: str, entry: pysot.Entry) -> Sequence:
        sequence = self.from_rows(name, entry.rows)
        tags = entry.tags(self.attribute_names, len(sequence))
        stated = set(map(bare_name, entry.attributes))
        attributes = sequence.attributes or frozenset(
            key
            for key, meaning in self.attribute_names.items()
            if {bare_name(key), bare_name(meaning)} & stated or (key in tags and tags[key].any())
        )
        return replace(
            sequence,
            find_frames=partial(entry.frames, len(sequence)),
            attributes=attributes,
            frame_attributes=tags,
            absent=sequence.absent if entry.absent is None else entry.absent,
        )


def attributes_of(benchmark: str) -> Mapping[str, str]:
    """The short name and the meaning of each attribute, in the order of the benchmark's flags."""
    return _tables("attribute_names.json").get(benchmark, {})


def flags_by_frame(path: Path, length: int) -> Flags:
    """One flag for each frame, without the extra ones that some files have."""
    flags = read_flags(path)
    if len(flags) < length:
        raise DataError(f"{path} has {len(flags)} flags for {length} rows of boxes.")
    return flags[:length]


def _matching(folder: Path, pattern: str) -> dict[str, Path]:
    """The paths that fit a pattern such as `*/{name}/gt.txt`, in natural order, by that name."""
    before, *after = re.escape(pattern.rstrip("/")).replace(r"\*", "[^/]+").split(r"\{name\}")
    named = re.compile(before + "(?P<name>[^/]+)" + "(?P=name)".join(after))
    found = [path.relative_to(folder) for path in folder.glob(pattern.format(name="*"))]
    return {
        match["name"]: folder / path
        for path in sorted(found, key=lambda path: list(map(natural_key, path.parts)))
        if (match := named.fullmatch(path.as_posix())) and not any(map(is_clutter, path.parts))
    }


@cache
def _tables(file: str) -> dict[str, dict[str, str]]:
    return dict(json.loads(Path(__file__).with_name(file).read_bytes()))
