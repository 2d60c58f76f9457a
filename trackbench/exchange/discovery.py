"""Working out, from paths, which tracker and sequence each result file belongs to."""

import os
import re
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from trackbench.datasets import Dataset
from trackbench.datasets.base import plain_spelling
from trackbench.datasets.catalogue import are_kin, benchmark_mentioned, benchmark_named
from trackbench.exchange import naming
from trackbench.exchange.naming import Folders, FoundTracker, ResultFile, names_dataset
from trackbench.exchange.palettes import palette_index
from trackbench.io.archives import archive_stem, is_archive
from trackbench.io.boxfiles import holds_labels, peek
from trackbench.io.files import is_clutter, safe_name
from trackbench.io.names import natural_key
from trackbench.messages import counted, listed

_SUFFIXES = (".txt", ".csv", ".tsv", ".mat", ".bin")
_NOT_BOXES = re.compile(
    r"(^|[-_.])(times?|gt|groundtruth.*|att|frames|confidences?|scores?|all_boxes|readme|list)$",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r"[-_. ]")
# VOT's toolkits keep each experiment in a folder under the tracker's.
_OTHER_EXPERIMENTS = ("realtime", "redetection", "region_noise", "grayscale")
_EXPERIMENTS = ("unsupervised", "longterm", *_OTHER_EXPERIMENTS)
_SPLITS = ("val", "test")


class _Shelf(NamedTuple):
    """A folder of result files, or of a folder for each sequence."""

    folders: Folders
    experiment: str


_Files = dict[_Shelf, list[ResultFile]]
_Strangers = dict[_Shelf, list[Path]]
"""The files that name no sequence."""


def discover(root: Path, source: Path, dataset: Dataset) -> tuple[list[FoundTracker], list[str]]:
    """The trackers under `root`, and remarks on what was passed over.

    `root` is the user's `source`, or where that is unpacked.
    """
    given = _given_folders(source, dataset)
    shelves, strangers = _shelved(root, given, dataset)
    top, remarks = len(given) - 1, []
    if unscored := [shelf for shelf in shelves if shelf.experiment in _OTHER_EXPERIMENTS]:
        names = sorted({f"{shelf.experiment}/" for shelf in unscored})
        remarks.append(f"Passed over {listed(names)}: no protocol here scores such runs.")
    shelves = {shelf: files for shelf, files in shelves.items() if shelf not in unscored}
    if foreign := _of_other_benchmarks(shelves, strangers, dataset, top):
        names = sorted({"/".join(shelf.folders[top:]) or source.name for shelf in foreign})
        remarks.append(
            f"Passed over {listed(names, 3)}: the results there are for another benchmark than "
            f"{dataset.name}. If they are not, put them in a folder called {dataset.name}."
        )
    explained = {*unscored, *foreign}
    if unmatched := [p.name for s, paths in strangers.items() if s not in explained for p in paths]:
        remarks.append(
            f"Passed over {counted(len(unmatched), 'file')} for which {dataset.folder} has no "
            f"ground truth: {listed(unmatched, 3)}. A result is named after its sequence, or "
            "lies in a folder that is."
        )
    ours = [shelf for shelf in shelves if shelf not in foreign]
    placed = [file for shelf in ours for file in _placed(shelves[shelf], shelf, dataset)]
    return naming.trackers_of(placed, dataset, len(given)), remarks


def _given_folders(source: Path, dataset: Dataset) -> Folders:
    """The folders that the user pointed at. Those above may be anything, such as their home."""
    path = Path(os.path.abspath(source))  # noqa: PTH100 - a link keeps the name that it was given
    if path.is_file():
        path = path.with_name(archive_stem(path.name)) if is_archive(path.name) else path.parent
    folders, count = path.parts[1:], 1
    if path.is_relative_to(Path.cwd()) or not source.is_absolute():
        count = max(len(path.relative_to(os.path.commonpath([path, Path.cwd()])).parts), 1)
    # In the toolkits' layouts, the tracker's folder lies above any of these.
    while count < len(folders) and (
        dataset.match(outermost := folders[-count])
        or outermost in _EXPERIMENTS
        or naming.PARAMETERS.fullmatch(outermost)
    ):
        count += 1
    return folders[-count:]


def _shelved(root: Path, given: Folders, dataset: Dataset) -> tuple[_Files, _Strangers]:
    shelves: _Files = {}
    strangers: _Strangers = {}
    reader = _NameReader(dataset)
    for inner_folders, paths, has_images in _files_under(root):
        folders = (*given, *inner_folders)
        inner = folders[-1] if folders else ""
        if has_images and (objects := reader.masks_in(root.joinpath(*inner_folders), inner)):
            shelves.setdefault(_Shelf(folders[:-1], ""), []).extend(objects)
        owner = reader.owner_of(inner, paths)
        for path in paths:
            stem = path.stem
            is_sequence = (named := reader.match(stem)) and owner in (None, named)
            if (_NOT_BOXES.search(stem) and not is_sequence) or (inner == "times" and not owner):
                continue
            file = reader.in_folder_of(owner, inner, path) if owner else reader.by_name(path)
            is_numbered = file is not None and (file.repeat, file.anchor) != (None, None)
            # A video's folder holds a numbered file for each of its objects.
            is_nested = bool(owner) or ((is_numbered or not file) and stem.startswith(inner))
            shelf = _shelf_of(folders[:-1] if is_nested else folders, is_nested or is_numbered)
            if file:
                shelves.setdefault(shelf, []).append(file._replace(experiment=shelf.experiment))
            else:
                strangers.setdefault(shelf, []).append(path)
    for shelf, files in shelves.items():
        if marked := [file for file in files if _prefix_of(file.path.stem, file.sequence)]:
            strangers.setdefault(shelf, []).extend(f.path for f in files if f not in marked)
            files[:] = marked
    return shelves, strangers


def _shelf_of(folders: Folders, is_as_in_vot: bool) -> _Shelf:
    experiment = folders[-1].lower() if len(folders) > 1 else ""
    # Elsewhere, `baseline` is what people call a tracker.
    if experiment in _EXPERIMENTS or (experiment == "baseline" and is_as_in_vot):
        return _Shelf(folders[:-1], experiment)
    return _Shelf(folders, "")


def _files_under(root: Path) -> list[tuple[Folders, list[Path], bool]]:
    """For each folder: its path from `root`, the files that may hold boxes, and if it has PNGs."""
    if root.is_file():
        return [((), [root], False)]
    found = []
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(filterfalse(is_clutter, subfolders), key=natural_key)
        wanted = (n for n in names if n.lower().endswith(_SUFFIXES) and not is_clutter(n))
        paths = [Path(folder, name) for name in sorted(wanted, key=natural_key)]
        has_images = any(name.lower().endswith(".png") for name in names)
        found.append((Path(folder).relative_to(root).parts, paths, has_images))
    return found


class _NameReader:
    """Finds a dataset's sequences in the names of files and folders."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._exported = {safe_name(name): name for name in dataset.names}

    def match(self, text: str) -> str | None:
        return self._exported.get(text) or self._dataset.match(text)

    def masks_in(self, path: Path, folder: str) -> list[ResultFile]:
        """A folder of PNGs holds one sequence's masks, or those of all the objects of a video."""
        if name := self.match(folder):
            return [ResultFile(path, name)] if self._dataset.load(name).has_mask_truth else []
        video = plain_spelling(unquote(folder))
        names = (n for n in self._dataset.names if plain_spelling(n).startswith(f"{video}-"))
        shown = (each for each in map(self._dataset.load, names) if each.has_mask_truth)
        objects = [each for each in shown if plain_spelling(each.video) == video]
        if len(objects) == 1:
            return [ResultFile(path, objects[0].name)]
        files = (ResultFile(path, each.name, palette_index=palette_index(each)) for each in objects)
        return [file for file in files if file.palette_index]

    def owner_of(self, folder: str, paths: list[Path]) -> str | None:
        """The sequence whose own folder this is. A tracker's, named alike, holds other ones too."""
        owner = self.match(folder)
        others = (path.stem for path in paths if not path.stem.startswith(f"{folder}_"))
        return owner if owner and {*map(self.match, others)} <= {owner, None} else None

    def in_folder_of(self, sequence: str, folder: str, path: Path) -> ResultFile | None:
        """The folder decides: `cam/cam_001.txt` is cam's, even if `cam_001` is a sequence too."""
        if path.stem.startswith(f"{folder}_") and self.match(path.stem) != sequence:
            return _result_file(path, sequence, path.stem.removeprefix(f"{folder}_"))
        if (file := self.by_name(path)) and file.sequence == sequence:
            return file
        holds_boxes = holds_labels(path) or peek(path).is_tracker_output
        return _result_file(path, sequence, path.stem, is_last=False) if holds_boxes else None

    def by_name(self, path: Path) -> ResultFile | None:
        """By the longest name of a sequence that the file's starts or ends with."""
        stem = path.stem
        cuts = [match.start() for match in _SEPARATOR.finditer(stem)]
        splits = [(stem, "", True), *((stem[:at], stem[at + 1 :], True) for at in reversed(cuts))]
        splits += [(stem[at + 1 :], stem[:at], False) for at in cuts]
        for name, rest, is_last in splits:
            # A lone digit belongs to the name of another sequence, as in `Jogging-2` or `cat-18`.
            if not re.match(r"\d\d?($|[-_. ])", rest) and (sequence := self.match(name)):
                if rest and rest == _prefix_of(stem, sequence):
                    is_ours = names_dataset(rest, self._dataset)
                    return ResultFile(path, sequence) if is_ours else None
                return _result_file(path, sequence, rest, is_last=is_last)
        return None


def _prefix_of(stem: str, sequence: str) -> str:
    """pytracking keeps all benchmarks in one folder: `tpl_Deer.txt` beside OTB's `Deer.txt`."""
    prefix = stem.partition("_")[0]
    is_added = prefix.islower() and not sequence.casefold().startswith(prefix + "_") and "_" in stem
    return prefix if is_added and prefix != sequence.casefold() and benchmark_named(prefix) else ""


def _result_file(path: Path, sequence: str, rest: str, *, is_last: bool = True) -> ResultFile:
    file = ResultFile(path, sequence)
    if re.fullmatch(r"\d{8}", rest):
        return file._replace(anchor=int(rest))
    if re.fullmatch(r"0+\d\d", rest):  # `_256` is no 256th repeat
        return file._replace(repeat=int(rest))
    return file._replace(label=rest, is_label_last=is_last)


def _of_other_benchmarks(
    shelves: _Files, strangers: _Strangers, dataset: Dataset, top: int
) -> list[_Shelf]:
    """Benchmarks share names, and OTB's Basketball even has as many frames as VOT's."""

    def mentions(shelf: _Shelf) -> list[bool]:
        names = filter(None, map(benchmark_mentioned, shelf.folders[top:]))
        return [are_kin(name, dataset.name) for name in names]

    ours = {s for s in shelves if any(names_dataset(folder, dataset) for folder in s.folders[top:])}
    is_any_marked = bool(ours) or any(any(mentions(shelf)) for shelf in shelves)
    is_whole = dataset.total is not None and len(dataset) >= dataset.total

    def is_foreign(shelf: _Shelf) -> bool:
        if any(map(benchmark_named, shelf.folders[top:])):
            return dataset.total is not None or is_any_marked
        # A tracker's name may mention what it was trained on, so the files must agree.
        if shelf in strangers and is_any_marked and mentions(shelf) and not any(mentions(shelf)):
            return True
        files = shelves[shelf]
        is_minority = len(strangers.get(shelf, [])) > max(len(files), 10)
        return is_whole and is_minority and 2 * len({f.sequence for f in files}) < len(dataset)

    return [shelf for shelf in shelves if shelf not in ours and is_foreign(shelf)]


def _placed(files: list[ResultFile], shelf: _Shelf, dataset: Dataset) -> list[ResultFile]:
    """With the folders that lead to their tracker, and the benchmark's apart from them."""
    folders = shelf.folders
    marks = [at for at, folder in enumerate(folders) if names_dataset(folder, dataset)]
    marks = marks or [at for at, folder in enumerate(folders) if benchmark_named(folder)]
    if not marks:
        return [file._replace(folders=folders) for file in files]
    before, mark, after = folders[: marks[-1]], folders[marks[-1]], folders[marks[-1] + 1 :]
    after = after[1:] if after and after[0].lower() in _SPLITS else after
    return [
        file._replace(folders=before + after, filed_under=mark, is_above=not after)
        for file in files
    ]
