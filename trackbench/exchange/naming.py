"""Which result files are one tracker's, and what it is called."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

_RUN_ID = re.compile(r"(.+)_(\d{3})")
_CHECKPOINT = re.compile(r"(^|[-_.])(e|ep|epoch|it|iter|step|ckpt|checkpoint)s?$", re.IGNORECASE)
_RESULT_SUFFIX = re.compile(r"(?<=.)[-_]tracking[-_]results?$", re.IGNORECASE)
# pytracking and its descendants write `<tracker>/<parameters>/`.
_PARAMETERS = re.compile(r"(default|baseline|vit[bslt]|deit)([-_].*)?|.+_ep\d+")
_COLLECTION = re.compile(r"result|output|track(er|ing)s?$|download", re.IGNORECASE)


class ResultFile(NamedTuple):
    path: Path
    sequence: str
    experiment: str = ""
    """The folder that VOT's toolkits put it in."""
    repeat: int | None = None
    """The number in its name."""
    anchor: int | None = None
    """The index of the frame that it starts from, where its name gives one."""
    label: str = ""
    """Else what its name has besides the sequence's."""
    folders: tuple[str, ...] = ()
    """Those that lead to its tracker, without the benchmark's."""
    filed_under: str = ""
    """The benchmark's folder."""
    is_above: bool = False
    """Whether the tracker's folder holds the benchmark's."""
    run_id: int = 0
    """pytracking's number for a folder of repeats."""


@dataclass
class FoundTracker:
    name: str
    other_names: set[str] = field(default_factory=set)
    files: list[ResultFile] = field(default_factory=list)

    def is_called(self, name: str) -> bool:
        return name.casefold() in {each.casefold() for each in (self.name, *self.other_names)}


def trackers_of(files: list[ResultFile], root: Path) -> list[FoundTracker]:
    run_ids = _run_ids({file.folders for file in files})
    groups: dict[tuple[str, ...], FoundTracker] = {}
    for file in files:
        if file.label and not file.label.isdecimal():  # OTB's `<Target>_<Tracker>`
            key: tuple[str, ...] = (file.label.casefold(),)
            found = groups.setdefault(key, _named_by_file(file))
        else:
            folders, run_id = run_ids.get(file.folders, (file.folders, 0))
            file = file._replace(folders=folders, run_id=run_id)
            key = ("/", *folders, file.label)
            found = groups.get(key) or groups.setdefault(key, _named_by_folder(file, root))
        found.files.append(file)
    _tell_apart(list(groups.values()))
    return list(groups.values())


def _run_ids(places: set[tuple[str, ...]]) -> dict[tuple[str, ...], tuple[tuple[str, ...], int]]:
    """pytracking counts repeats from `_000`. `Net_256` and `epoch_001` are trackers."""
    series: dict[tuple[str, ...], dict[int, tuple[str, ...]]] = {}
    for place in filter(None, places):
        if (numbered := _RUN_ID.fullmatch(place[-1])) and not _CHECKPOINT.search(numbered[1]):
            series.setdefault((*place[:-1], numbered[1]), {})[int(numbered[2])] = place
    return {
        place: (shared, number)
        for shared, members in series.items()
        if set(members) == set(range(len(members)))
        for number, place in members.items()
    }


def _named_by_file(file: ResultFile) -> FoundTracker:
    """`SiamFC/Bolt_siamfc3s.mat` is best known by its folder's name."""
    folder = file.path.parent.name
    is_related = re.fullmatch(rf"{re.escape(folder)}(\d\w*)?", file.label, re.IGNORECASE)
    return FoundTracker(folder if is_related else file.label, {file.label})


def _named_by_folder(file: ResultFile, root: Path) -> FoundTracker:
    outer, inner = ("", "", *file.folders)[-2:]
    name = _RESULT_SUFFIX.sub("", inner) or "imported"
    is_inside = len(file.folders) > len(root.parts)
    is_parameters = _PARAMETERS.fullmatch(inner) or (
        file.is_above and is_inside and f"{outer}{inner}".islower()
    )
    if is_parameters and outer and outer not in inner and not _COLLECTION.search(outer):
        name = f"{outer}_{inner}"
    return FoundTracker("_".join(filter(None, (name, file.label))), {outer, inner, name} - {""})


def _tell_apart(trackers: list[FoundTracker]) -> None:
    """Folders of one name in different places are different results."""
    namesakes: dict[str, list[FoundTracker]] = {}
    for found in trackers:
        namesakes.setdefault(found.name.casefold(), []).append(found)
    for same in (group for group in namesakes.values() if len(group) > 1):
        paths = [(*each.files[0].folders, each.files[0].label) for each in same]
        for depth in range(3, max(map(len, paths)) + 2):
            names = ["_".join(filter(None, path[-depth:])) for path in paths]
            if len({name.casefold() for name in names}) == len(names):
                break
        for found, name in zip(same, names, strict=True):
            found.other_names.add(found.name)
            found.name = name
