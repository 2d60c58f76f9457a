"""Which result files are one tracker's, and what it is called.

Files in different folders are different trackers. A name comes from the path that the user gave
and from what lies inside it. Where those hold none, the tracker has none, and the user is asked.
"""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from trackbench.datasets import Dataset
from trackbench.datasets.catalogue import are_kin, bare_name, benchmark_named

Folders = tuple[str, ...]

_PROTOCOL_WORDS = {"ope", "tre", "sre"}
_COMMON_WORD = re.compile(
    r"(res|result|out|output|pred|prediction|track|tracker|tracking|b?box(es)?|bounding|raw|all"
    r"|test|val|eval|evaluation|metric|run|video|vid|download|txt|ope|tre|sre)s?"
)
_CHECKPOINT = r"(e|ep|epoch|it|iter|step|ckpt|checkpoint)s?"
_VERSION = re.compile(
    rf"(({_CHECKPOINT}|run|seed|exp|trial|v|version)[-_.]?)+\d+|final|best|last", re.IGNORECASE
)
_RUN_ID = re.compile(r"(?:(.+)_)?(\d{3})")
_RESULT_SUFFIX = re.compile(r"(?<=.)[-_]tracking[-_]results?$", re.IGNORECASE)
PARAMETERS = re.compile(r"(default|baseline|vit[bslt]|deit)([-_].*)?|.+_ep\d+")
"""pytracking and its descendants write `<tracker>/<parameters>/`."""


class ResultFile(NamedTuple):
    """A file of boxes or a folder of masks, and what its path says about it."""

    path: Path
    sequence: str
    experiment: str = ""
    """The folder that VOT's toolkits put it in."""
    repeat: int | None = None
    """The number in its name."""
    anchor: int | None = None
    """The index of the frame that it starts from, where its name gives one."""
    label: str = ""
    """Whatever else its name has besides the sequence's."""
    is_label_last: bool = False
    """Whether the label follows the sequence's name, as a tracker's does in OTB and PROST."""
    folders: Folders = ()
    """Those that lead to its tracker, without the benchmark's."""
    filed_under: str = ""
    """The benchmark's folder."""
    is_above: bool = False
    """Whether the tracker's folder holds the benchmark's."""
    run_id: int = 0
    """pytracking's number for a folder of repeats."""
    palette_index: int | None = None
    """The object's, where the path is a folder of PNGs that hold several."""

    @property
    def is_in_workspace(self) -> bool:
        """Whether it lies as in VOT's toolkit, where the folder under `results` is the name."""
        return bool(self.experiment) and self.folders[-2:-1] == ("results",)


@dataclass
class FoundTracker:
    """One tracker's files. The name is empty where their paths hold none."""

    name: str
    files: list[ResultFile]
    other_names: set[str] = field(default_factory=set)
    """What else `--tracker` may call it."""


def names_dataset(text: str, dataset: Dataset) -> bool:
    """Whether a folder or a prefix of this name is for the dataset."""
    is_kin = are_kin(benchmark_named(text) or "", dataset.name)
    return is_kin or bare_name(text) == bare_name(dataset.name)


def trackers_of(files: list[ResultFile], dataset: Dataset, given: int) -> list[FoundTracker]:
    """Group the files, and name each group. The user gave the first `given` of their folders."""
    places = {
        place: tuple(folder for folder in place if not _is_protocols(folder, dataset))
        for place in {file.folders for file in files if not file.is_in_workspace}
    }
    run_ids = _run_ids(set(places.values()))
    groups: dict[tuple[Folders, str], list[ResultFile]] = {}
    for file in files:
        place = places.get(file.folders, file.folders)
        folders, run_id = run_ids.get(place, (place, 0))
        group = groups.setdefault((folders, file.label.casefold()), [])
        group.append(file._replace(folders=folders, run_id=run_id))

    labels_in = Counter(folders for folders, label in groups if label)
    folders_with = Counter(label for _, label in groups)
    trackers = []
    for (folders, label), group in groups.items():
        file = group[0]
        is_shelf = not folders or _names_nothing(folders[-1], dataset)
        # A label that several trackers' folders share, as `video_` is, belongs to their toolkit.
        is_named_by_label = _telling_words(label) and (
            labels_in[folders] > 1
            or file.path.suffix.lower() == ".mat"
            or (folders_with[label] == 1 and (file.is_label_last or is_shelf))
        )
        if is_named_by_label:
            parts = [_name_in_label(file)]
        else:
            parts = _name_in_folders(file, dataset, given, is_alone=len(groups) == 1)
            parts += [label] if parts and label.isdecimal() else []
        name = _RESULT_SUFFIX.sub("", "_".join(parts))
        trackers.append(FoundTracker(name, group, {name, *parts, *folders[-2:], file.label} - {""}))
    _tell_apart(trackers)
    for each in trackers:
        each.files = _without_kin(each.files, dataset)
    uses = Counter(each.name for each in trackers)
    return [each if uses[each.name] == 1 else replace(each, name="") for each in trackers]


def _words(text: str) -> list[str]:
    return re.split(r"[-_. ]+", text.casefold())


def _telling_words(text: str) -> list[str]:
    """Without the words that any folder of results might have. None if only numbers are left."""
    words = [word for word in _words(text) if word and not _COMMON_WORD.fullmatch(word)]
    return [] if all(map(str.isdecimal, words)) else words


def _names_nothing(folder: str, dataset: Dataset) -> bool:
    """As `results`, `000`, `LaSOT` and `nfs_results` do. A tracker may be called `GOT`."""
    words = _telling_words(folder)
    is_of_a_benchmark = benchmark_named("".join(words)) and words != _words(folder)
    is_empty = not words or is_of_a_benchmark or names_dataset("".join(words), dataset)
    return bool(is_empty) and not _VERSION.fullmatch(folder)


def _is_protocols(folder: str, dataset: Dataset) -> bool:
    """OTB keeps one tracker's runs in `results_OPE`, `results_TRE_CVPR13` and the like."""
    return bool(_PROTOCOL_WORDS.intersection(_words(folder))) and _names_nothing(folder, dataset)


def _run_ids(places: set[Folders]) -> dict[Folders, tuple[Folders, int]]:
    """pytracking counts repeats from `_000`. `Net_256` and `epoch_001` are trackers."""
    series: dict[Folders, dict[int, Folders]] = {}
    for place in filter(None, places):
        if numbered := _RUN_ID.fullmatch(place[-1]):
            stem, number = numbered.groups("")
            if not re.fullmatch(_CHECKPOINT, _words(stem)[-1]):
                series.setdefault((*place[:-1], stem), {})[int(number)] = place
    return {
        place: (shared, number)
        for shared, members in series.items()
        if set(members) == set(range(len(members)))
        for number, place in members.items()
    }


def _name_in_label(file: ResultFile) -> str:
    """`SiamFC/Bolt_siamfc3s.mat` is best known by its folder's name."""
    folder = file.path.parent.name
    is_related = re.fullmatch(rf"{re.escape(folder)}(\d\w*)?", file.label, re.IGNORECASE)
    return folder if is_related else file.label


def _name_in_folders(
    file: ResultFile, dataset: Dataset, given: int, *, is_alone: bool
) -> list[str]:
    """The innermost folder that names something, after its tracker's if it names only a setting."""
    folders = file.folders
    if file.is_in_workspace:
        return [folders[-1]]
    telling = [at for at, folder in enumerate(folders) if not _names_nothing(folder, dataset)]
    if len(telling) < 2:
        return [folders[at] for at in telling]
    outer, inner = (folders[at] for at in telling[-2:])
    is_inside = telling[-2] >= given
    if _VERSION.fullmatch(inner):
        is_setting = is_alone or is_inside
    else:
        is_pytrackings = file.is_above and is_inside and f"{outer}{inner}".islower()
        is_adjacent = telling[-2] + 1 == telling[-1]
        is_setting = is_adjacent and bool(PARAMETERS.fullmatch(inner) or is_pytrackings)
    return [outer, inner] if is_setting and outer not in inner else [inner]


def _tell_apart(trackers: list[FoundTracker]) -> None:
    """Namesakes are called by their paths, from the first folder in which those differ."""
    namesakes: dict[str, list[FoundTracker]] = {}
    for found in trackers:
        namesakes.setdefault(found.name.casefold(), []).append(found)
    for same in (group for group in namesakes.values() if len(group) > 1):
        paths = [[*each.files[0].folders, each.files[0].label] for each in same]
        shared = min(at for at, parts in enumerate(zip_longest(*paths)) if len(set(parts)) > 1)
        for found, path in zip(same, paths, strict=True):
            rest = "_".join(filter(None, path[shared:]))
            name = rest if found.name in rest else "_".join(filter(None, (found.name, rest)))
            found.name = "" if name.isdecimal() else name


def _without_kin(files: list[ResultFile], dataset: Dataset) -> list[ResultFile]:
    """`OTB2013/` beside `OTB100/` holds other runs of the same sequences, or else the rest."""
    exact = {file.sequence for file in files if benchmark_named(file.filed_under) == dataset.name}
    kin = {f for f in files if benchmark_named(f.filed_under) not in (None, dataset.name)}
    return [f for f in files if f not in kin] if exact & {f.sequence for f in kin} else files
