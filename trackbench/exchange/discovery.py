"""Working out, from names alone, which tracker and sequence each result file belongs to."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from trackbench.datasets import Dataset
from trackbench.datasets.base import plain_spelling
from trackbench.io.files import is_clutter, natural_key

_SUFFIXES = (".txt", ".csv", ".tsv", ".mat")
_NOT_BOXES = re.compile(
    r"(^|[-_.])(times?|gt|att|frames|confidence|scores?|all_boxes|readme|list)$", re.IGNORECASE
)
# Folders that toolkits put between a tracker's name and its files.
_LAYOUT = re.compile(
    r"baseline|unsupervised|ope|(otb|vot|got|lasot|uav)[-_]?(\d+k?(_10fps)?|dt)?", re.IGNORECASE
)


class ResultFile(NamedTuple):
    path: Path
    sequence: str
    repeat: int
    """The number in its name, which orders a sequence's repeats."""


@dataclass
class FoundTracker:
    name: str
    other_names: set[str] = field(default_factory=set)
    files: list[ResultFile] = field(default_factory=list)

    def is_called(self, name: str) -> bool:
        return name.casefold() in {each.casefold() for each in (self.name, *self.other_names)}


def discover(root: Path, dataset: Dataset) -> tuple[list[FoundTracker], list[Path]]:
    """The trackers under `root`, and the files that name no sequence of the dataset."""
    groups: dict[tuple[str, ...], FoundTracker] = {}
    unmatched = []
    for path in _files_under(root):
        if _NOT_BOXES.search(path.stem) and not dataset.match(path.stem):
            continue
        sequence, rest = _split_stem(path.stem, dataset)
        if sequence is None:
            unmatched.append(path)
            continue
        folders = _tracker_folders(path, sequence, dataset)
        repeat = int(rest) if rest.isdecimal() else 0
        if rest and not rest.isdecimal():  # OTB's `<Target>_<Tracker>`
            folder = path.parent.name
            # `SiamFC/Bolt_siamfc3s.mat` is best known by its folder's name.
            is_related = re.fullmatch(rf"{re.escape(folder)}(\d\w*)?", rest, re.IGNORECASE)
            found = groups.setdefault(
                (rest.casefold(),), FoundTracker(folder if is_related else rest)
            )
            found.other_names.add(rest)
        else:
            if folders and (numbered := re.fullmatch(r"(.+)_(\d{3})", folders[-1])):  # pytracking
                folders[-1], repeat = numbered[1], int(numbered[2])
            depth = 2 if folders[-1:] == ["default"] else 1
            found = groups.setdefault(("/", *folders), FoundTracker("_".join(folders[-depth:])))
            found.other_names.update(folders[-2:][:depth])
        found.files.append(ResultFile(path, sequence, repeat))
    _tell_apart(groups, root)
    return list(groups.values()), unmatched


def _files_under(root: Path) -> list[Path]:
    if root.is_file():
        return [root]
    files = []
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if not is_clutter(name) and name != "times"]
        files += [Path(folder, name) for name in names if not is_clutter(name)]
    wanted = (path for path in files if path.suffix.lower() in _SUFFIXES)
    return sorted(wanted, key=lambda path: natural_key(str(path)))


def _split_stem(stem: str, dataset: Dataset) -> tuple[str | None, str]:
    """The longest sequence name that the stem starts or ends with, and the rest of it."""
    cuts = [match.start() for match in re.finditer(r"[-_. ]", stem)]
    splits = [(stem, ""), *((stem[:cut], stem[cut + 1 :]) for cut in reversed(cuts))]
    splits += [(stem[cut + 1 :], stem[:cut]) for cut in cuts]
    for name, rest in splits:
        # A lone digit belongs to the name of another sequence, as in `Jogging-2` or `cat-18`.
        if not re.match(r"\d\d?($|[-_. ])", rest) and (sequence := dataset.match(name)):
            return sequence, rest
    return None, ""


def _tracker_folders(path: Path, sequence: str, dataset: Dataset) -> list[str]:
    folders = list(path.absolute().parent.parts[1:])
    if folders and dataset.match(folders[-1]) == sequence:
        folders.pop()
    while len(folders) > 1 and (
        _LAYOUT.fullmatch(folders[-1])
        or plain_spelling(folders[-1]) == plain_spelling(dataset.name)
    ):
        folders.pop()
    return folders


def _tell_apart(groups: dict[tuple[str, ...], FoundTracker], root: Path) -> None:
    """Folders of one name in different places are different results."""
    uses = Counter(found.name.casefold() for found in groups.values())
    for key, found in groups.items():
        if uses[found.name.casefold()] > 1:
            found.other_names.add(found.name)
            place = found.files[0].path.parent.relative_to(root).parts
            found.name = "_".join(place if key[0] == "/" else (*place, key[0])) or found.name
