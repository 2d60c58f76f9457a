"""Working out, from names alone, which tracker and sequence each result file belongs to."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from trackbench.datasets import Dataset
from trackbench.datasets.names import are_kin, bare_name, benchmark_mentioned, benchmark_named
from trackbench.exchange.naming import FoundTracker, ResultFile, trackers_of
from trackbench.io.files import is_clutter
from trackbench.io.names import natural_key
from trackbench.messages import counted, listed

_SUFFIXES = (".txt", ".csv", ".tsv", ".mat", ".bin")
_NOT_BOXES = re.compile(
    r"(^|[-_.])(times?|gt|att|frames|confidences?|scores?|all_boxes|readme|list)$", re.IGNORECASE
)
_NUMBER = re.compile(r"\d+")
_SEPARATOR = re.compile(r"[-_. ]")
# VOT's toolkits keep each experiment in a folder under the tracker's.
_OTHER_EXPERIMENTS = ("realtime", "redetection", "region_noise", "grayscale")
_EXPERIMENTS = ("unsupervised", "longterm", "ope", *_OTHER_EXPERIMENTS)
_SPLITS = ("val", "test")


class _Shelf(NamedTuple):
    """A folder of result files, or of a folder for each sequence."""

    folders: tuple[str, ...]
    experiment: str


@dataclass
class Discovery:
    trackers: list[FoundTracker] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """What was passed over, and why."""


def discover(root: Path, dataset: Dataset) -> Discovery:
    shelves, strangers = _shelved(root, dataset)
    top = len(root.parts) - 1
    found, every = Discovery(), set(shelves)
    if others := [shelf for shelf in shelves if shelf.experiment in _OTHER_EXPERIMENTS]:
        names = sorted({f"{shelf.experiment}/" for shelf in others})
        found.remarks.append(f"Passed over {listed(names)}: no protocol here scores such runs.")
        shelves = {shelf: files for shelf, files in shelves.items() if shelf not in others}
    if others := _of_other_benchmarks(shelves, strangers, dataset, top):
        names = sorted({"/".join(shelf.folders[top:]) or root.name for shelf in others})
        found.remarks.append(
            f"Passed over {listed(names, 3)}: the results there are for another benchmark than "
            f"{dataset.name}. If they are not, put them in a folder called {dataset.name}."
        )
        shelves = {shelf: files for shelf, files in shelves.items() if shelf not in others}
    explained = every - shelves.keys()
    if unmatched := [p.name for s, paths in strangers.items() if s not in explained for p in paths]:
        found.remarks.append(
            f"Passed over {counted(len(unmatched), 'file')} for which {dataset.folder} has no "
            f"ground truth: {listed(unmatched, 3)}."
        )
    placed = [file for shelf, files in shelves.items() for file in _placed(files, shelf, dataset)]
    found.trackers = [_without_kin(tracker, dataset) for tracker in trackers_of(placed, root)]
    return found


def _shelved(
    root: Path, dataset: Dataset
) -> tuple[dict[_Shelf, list[ResultFile]], dict[_Shelf, list[Path]]]:
    """The files that name a sequence, and those that name none."""
    shelves: dict[_Shelf, list[ResultFile]] = {}
    strangers: dict[_Shelf, list[Path]] = {}
    for path in _files_under(root):
        if _NOT_BOXES.search(path.stem) and not dataset.match(path.stem):
            continue
        sequence, rest = _split_stem(path.stem, dataset)
        folders = list(path.parent.parts[1:])
        inner = folders[-1] if folders else ""
        is_nested = dataset.match(inner) == sequence if sequence else path.stem.startswith(inner)
        if is_nested and folders:
            folders.pop()
        experiment = folders[-1].lower() if len(folders) > 1 else ""
        # Elsewhere, `baseline` is what people call a tracker.
        if experiment in _EXPERIMENTS or (
            experiment == "baseline" and (is_nested or _NUMBER.fullmatch(rest))
        ):
            folders.pop()
        else:
            experiment = ""
        shelf = _Shelf(tuple(folders), experiment)
        if sequence is None:
            strangers.setdefault(shelf, []).append(path)
        else:
            shelves.setdefault(shelf, []).append(_result_file(path, sequence, rest, experiment))
    for shelf, files in shelves.items():
        if marked := [file for file in files if _prefix_of(file.path.stem, file.sequence)]:
            strangers.setdefault(shelf, []).extend(f.path for f in files if f not in marked)
            files[:] = marked
    return shelves, strangers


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
    cuts = [match.start() for match in _SEPARATOR.finditer(stem)]
    splits = [(stem, ""), *((stem[:cut], stem[cut + 1 :]) for cut in reversed(cuts))]
    splits += [(stem[cut + 1 :], stem[:cut]) for cut in cuts]
    for name, rest in splits:
        # A lone digit belongs to the name of another sequence, as in `Jogging-2` or `cat-18`.
        if not re.match(r"\d\d?($|[-_. ])", rest) and (sequence := dataset.match(name)):
            if rest and rest == _prefix_of(stem, sequence):
                return (sequence if _is_ours(rest, dataset) else None), ""
            return sequence, rest
    return None, ""


def _prefix_of(stem: str, sequence: str) -> str:
    """pytracking keeps all benchmarks in one folder: `tpl_Deer.txt` beside OTB's `Deer.txt`."""
    prefix = stem.partition("_")[0]
    is_added = prefix.islower() and not sequence.casefold().startswith(prefix + "_") and "_" in stem
    return prefix if is_added and prefix != sequence.casefold() and benchmark_named(prefix) else ""


def _result_file(path: Path, sequence: str, rest: str, experiment: str) -> ResultFile:
    file = ResultFile(path, sequence, experiment)
    if re.fullmatch(r"\d{8}", rest):
        return file._replace(anchor=int(rest))
    if re.fullmatch(r"0+\d\d", rest):  # `_256` is no 256th repeat
        return file._replace(repeat=int(rest))
    return file._replace(label=rest)


def _is_ours(folder: str, dataset: Dataset) -> bool:
    return are_kin(benchmark_named(folder) or "", dataset.name) or (
        bare_name(folder) == bare_name(dataset.name)
    )


def _of_other_benchmarks(
    shelves: dict[_Shelf, list[ResultFile]],
    strangers: dict[_Shelf, list[Path]],
    dataset: Dataset,
    top: int,
) -> list[_Shelf]:
    """Benchmarks share names, and OTB's Basketball even has as many frames as VOT's."""

    def mentions(shelf: _Shelf) -> list[bool]:
        names = filter(None, map(benchmark_mentioned, shelf.folders[top:]))
        return [are_kin(name, dataset.name) for name in names]

    ours = {s for s in shelves if any(_is_ours(folder, dataset) for folder in s.folders[top:])}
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
    marks = [at for at, folder in enumerate(folders) if _is_ours(folder, dataset)]
    marks = marks or [at for at, folder in enumerate(folders) if benchmark_named(folder)]
    if not marks or len(folders) == 1:
        return [file._replace(folders=folders) for file in files]
    before, mark, after = folders[: marks[-1]], folders[marks[-1]], folders[marks[-1] + 1 :]
    after = after[1:] if after and after[0].lower() in _SPLITS else after
    return [
        file._replace(folders=before + after, filed_under=mark, is_above=not after)
        for file in files
    ]


def _without_kin(tracker: FoundTracker, dataset: Dataset) -> FoundTracker:
    """`OTB2013/` beside `OTB100/` holds other runs of the same sequences, or else the rest."""
    exact = [file for file in tracker.files if benchmark_named(file.filed_under) == dataset.name]
    kin = {f for f in tracker.files if benchmark_named(f.filed_under) not in (None, dataset.name)}
    if {file.sequence for file in exact} & {file.sequence for file in kin}:
        tracker.files = [file for file in tracker.files if file not in kin]
    return tracker
