"""Choosing the stored runs that can fairly stand in one table."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import count
from operator import attrgetter

from trackbench.errors import TrackbenchError, UsageError
from trackbench.loading.specs import Spec
from trackbench.messages import counted, listed
from trackbench.protocols import Protocol
from trackbench.results.run import Record
from trackbench.results.store import DatasetResults


class NothingToScoreError(TrackbenchError):
    """One dataset or protocol has no scores, which need not stop the others."""


class Stored:
    """A tracker's runs that come from the same version of it as its latest."""

    def __init__(self, records: list[Record]) -> None:
        records = sorted(records, key=attrgetter("created", "key"))
        self.provenance = records[-1].provenance
        current = [each for each in records if each.version_label == records[-1].version_label]
        self.conditions = {each.key.protocol: each.conditions for each in current}
        """By protocol, those of its latest run."""
        self.frames = {e.key.sequence: e.frames_digest for e in current if e.frames_digest}
        """The digest of each sequence's frames, where it is known."""
        self.keys = frozenset(
            each.key
            for each in current
            if each.conditions == self.conditions[each.key.protocol]
            and each.frames_digest in ("", self.frames.get(each.key.sequence))
        )
        self.outdated = [each.key for each in records if each.key not in self.keys]


def stored_runs(results: DatasetResults, trackers: list[str]) -> dict[str, Stored]:
    return {name: Stored(found) for name in trackers if (found := list(results.records(name)))}


def match_tracker(spelling: str, stored: list[str]) -> str | None:
    """A stored tracker's name, from itself in any letter case or order of options."""
    spellings = [spelling]
    with suppress(UsageError):  # a name or a pattern need not be a spec
        spellings.append(str(Spec.parse(spelling)))
    exact = [name for name in stored if name in spellings]
    loose = [name for name in stored if name.casefold() in map(str.casefold, spellings)]
    return next(iter(exact or loose), None)


def match_trackers(spellings: Iterable[str], stored: list[str]) -> list[str]:
    """The stored trackers that names or patterns such as `dnf,*` select, each once."""
    chosen: list[str] = []
    for spelling in spellings:
        if name := match_tracker(spelling, stored):
            chosen.append(name)
        else:
            chosen += [each for each in stored if fnmatchcase(each.casefold(), spelling.casefold())]
    return list(dict.fromkeys(chosen))


def resolve_trackers(spellings: list[str], stored: list[str]) -> list[str]:
    """As `match_trackers`, where each name or pattern must select something."""
    for each in spellings:
        if not match_trackers([each], stored):
            raise UsageError(f"There are no results for {each!r}. Stored: {listed(stored, 30)}.")
    return match_trackers(spellings, stored)


def resolve_tracker(spelling: str, stored: list[str]) -> str:
    name, *others = resolve_trackers([spelling], stored)
    if others:
        raise UsageError(f"{spelling!r} must match one tracker, not {listed([name, *others])}.")
    return name


@dataclass(frozen=True)
class Selection:
    sequences: list[str]
    repeats: dict[str, int]
    """For each tracker, how many repeats it has finished on all those sequences."""
    notes: list[str]
    finished: dict[str, dict[str, int]]
    """For each tracker, the repeats that it has on each sequence."""


def select(
    results: DatasetResults, protocol: Protocol, stored: dict[str, Stored], wanted: list[str]
) -> Selection:
    """Trackers are ranked only over the sequences that all of them have finished."""
    notes = []
    finished = _finished_repeats(results, protocol, stored, wanted)
    for tracker, runs in stored.items():
        if outdated := [key for key in runs.outdated if key.protocol == protocol.name]:
            notes.append(
                f"Left out: {counted(len(outdated), 'run')} of {tracker} from before it changed."
            )
    if not any(key.protocol == protocol.name for runs in stored.values() for key in runs.keys):
        raise NothingToScoreError(f"{results.folder} holds no {protocol.name} results.")
    if not finished:
        raise NothingToScoreError(
            f"{results.folder} has no finished {protocol.name} results for the sequences in "
            f"{results.dataset.folder}. If the data has moved, pass --data."
        )

    shared = set(wanted)
    kept: list[str] = []
    parameters = {
        name: [stored[name].conditions[protocol.name].get(key) for key in protocol.parameters]
        for name in finished
    }
    for tracker in sorted(finished, key=lambda name: -len(finished[name])):
        if kept and parameters[tracker] != parameters[kept[0]]:
            which = " or ".join(protocol.parameters)
            notes.append(f"Left out: {tracker}, which ran with another {which} than {kept[0]}.")
        elif shared.isdisjoint(finished[tracker]):
            notes.append(f"Left out: {tracker}, which shares no sequence with the others.")
        else:
            shared &= finished[tracker].keys()
            kept.append(tracker)
    if any(len(finished[tracker]) > len(shared) for tracker in kept):
        notes.append(
            f"Ranked over the {counted(len(shared), 'sequence')} that every tracker has: "
            f"{kept[-1]} has {len(finished[kept[-1]])}. Choose trackers with --tracker."
        )
    if differing := [
        name
        for name in wanted
        if name in shared and len({stored[each].frames.get(name) for each in kept} - {None}) > 1
    ]:
        notes.append(f"The frames changed between these trackers' runs on {listed(differing)}.")
    repeats = {name: min(finished[name][sequence] for sequence in shared) for name in kept}
    notes += [
        f"{name} has more repeats on some sequences; its first {repeats[name]} count."
        for name in kept
        if any(finished[name][sequence] > repeats[name] for sequence in shared)
    ]
    return Selection([name for name in wanted if name in shared], repeats, notes, finished)


def _finished_repeats(
    results: DatasetResults, protocol: Protocol, stored: dict[str, Stored], wanted: list[str]
) -> dict[str, dict[str, int]]:
    runs = {
        tracker: Counter((k.sequence, k.repeat) for k in found.keys if k.protocol == protocol.name)
        for tracker, found in stored.items()
    }
    finished: dict[str, dict[str, int]] = {}
    for name in wanted:
        present = [tracker for tracker in runs if runs[tracker][name, 0]]
        needed = 1
        if present and protocol.most_runs > 1:
            needed = len(protocol.starts(results.dataset.load(name), results.dataset.rules))
        for tracker in present:
            repeats = next(n for n in count() if runs[tracker][name, n] < needed)
            if repeats:
                finished.setdefault(tracker, {})[name] = repeats
    return finished
