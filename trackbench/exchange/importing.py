"""`trackbench import`: published results, from a folder or an archive, into the results folder."""

import re
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from trackbench.datasets import Dataset
from trackbench.errors import TrackbenchError, UsageError
from trackbench.exchange.conversion import Converter, answers_of
from trackbench.exchange.discovery import discover
from trackbench.exchange.naming import FoundTracker, ResultFile
from trackbench.io.archives import archive_stem, is_archive, unpack
from trackbench.messages import counted, listed, note, progress_bars
from trackbench.protocols import PROTOCOLS
from trackbench.results.run import Record, Run, RunKey
from trackbench.results.store import DatasetResults

_FRAMES_KEPT = 2_000_000


class ImportSummary(NamedTuple):
    """The trackers that were stored, and a message for each cause of a refusal."""

    trackers: list[str]
    problems: list[str]


class FreshResults(DatasetResults):
    """Keeps the sequences and the imported runs, so that scoring them reads no file again."""

    def __init__(self, results: DatasetResults) -> None:
        super().__init__(results.root, results.dataset)
        self.dataset.load = cache(self.dataset.load)  # type: ignore[method-assign]
        self._kept: dict[tuple[str, RunKey], Run] = {}
        self._room = _FRAMES_KEPT

    def write(self, run: Run) -> None:
        super().write(run)
        self._room -= len(run.boxes)
        if self._room >= 0:
            states = PROTOCOLS[run.record.key.protocol].restored_states(run.states.copy())
            self._kept[run.record.tracker, run.record.key] = replace(run, states=states)

    def read(self, tracker: str, key: RunKey) -> Run:
        return self._kept.get((tracker, key)) or super().read(tracker, key)


class _Refusal(NamedTuple):
    tracker: str
    sequence: str
    message: str


def import_results(
    source: Path, results: DatasetResults, tracker: str | None, *, overwrite: bool = False
) -> ImportSummary:
    """Store the runs in a folder, an archive or a file.

    `tracker` names the result, or picks one where there are several. `overwrite` replaces the
    stored runs of the same name.
    """
    dataset, summary, refusals = results.dataset, ImportSummary([], []), []
    with tempfile.TemporaryDirectory() as scratch:
        root = source.resolve()
        if source.is_file() and is_archive(source.name):
            root = Path(scratch, archive_stem(source.name))
            unpack(source, root)
        found, passed_over = discover(root, source, dataset)
        if not found:
            nothing = (
                f"No result file in {source} is for a sequence in {dataset.folder}, such as "
                f"{dataset.names[0]}. Give the folder or the archive that holds the boxes."
            )
            raise TrackbenchError(" ".join([nothing, *passed_over]))
        for each in _chosen(found, tracker, source):
            runs, refused, remarks = _converted(each, dataset, str(source.resolve()))
            refusals += refused
            for remark in remarks:
                note(remark.replace(str(root), str(source)))
            if runs and (obstacle := _store(results, each.name, runs, overwrite)):
                summary.problems.append(obstacle)
            elif runs:
                summary.trackers.append(each.name)
    for remark in passed_over:
        note(remark)
    summary.problems.extend(text.replace(str(root), str(source)) for text in _by_cause(refusals))
    return summary


def _chosen(found: list[FoundTracker], tracker: str | None, source: Path) -> list[FoundTracker]:
    if tracker is None:
        unnamed = [each.files[0].path for each in found if not each.name]
        if unnamed and len(found) == 1:
            raise UsageError(
                f"Nothing in {source} names its tracker. Give the name with --tracker."
            )
        if unnamed:
            raise UsageError(
                f"{source} holds several trackers, and nothing names the one with "
                f"{Path(*unnamed[0].parts[-2:])}. Put its files in a folder named after it."
            )
        return found
    if not tracker.strip():
        raise UsageError("--tracker must not be empty.")
    if len(found) == 1:
        return [FoundTracker(tracker, found[0].files)]
    wanted = tracker.casefold()
    matches = [each for each in found if each.name.casefold() == wanted]
    matches = matches or [each for each in found if wanted in map(str.casefold, each.other_names)]
    if len(matches) != 1:
        names = listed([each.name or "one without a name" for each in found], 60)
        raise UsageError(
            f"--tracker {tracker} must match one tracker in {source}. Found: {names}. "
            "To give one another name, import its own folder."
        )
    return [replace(matches[0], name=matches[0].name or tracker)]


def _converted(
    tracker: FoundTracker, dataset: Dataset, source: str
) -> tuple[list[Run], list[_Refusal], list[str]]:
    """The runs, the sequences that are refused, and remarks on what was left out of the rest."""
    runs, refusals, untimed, cut = [], [], [], []
    files: dict[str, list[ResultFile]] = {}
    for file in tracker.files:
        files.setdefault(file.sequence, []).append(file)
    with progress_bars() as bars:
        for name in bars.track(sorted(files), description=f"Reading {tracker.name}"):
            try:
                converter = Converter(dataset, dataset.load(name), tracker.name, source)
                runs += list(converter.runs_of(files[name]))
                untimed += converter.times_faults
                cut += [name] if converter.has_cut_rows else []
            except TrackbenchError as error:
                refusals.append(_Refusal(tracker.name, name, str(error)))
    remarks = []
    if untimed:
        count = counted(len(untimed), "run")
        remarks.append(f"{tracker.name} is imported without the times of {count}: {untimed[0]}")
    if cut:
        remarks.append(
            f"{tracker.name} has more rows than the ground truth on {listed(cut)}. The last are "
            "cut off, as the benchmark's toolkit does."
        )
    return runs, refusals, remarks


def _by_cause(refusals: list[_Refusal]) -> list[str]:
    """One message for the refusals that differ only in their files, sequences and numbers."""
    causes: dict[str, list[_Refusal]] = {}
    for each in refusals:
        file_or_sequence = rf"/.*?\.\w{{3,5}}\b|(?<!\w){re.escape(each.sequence)}(?!\w)"
        words = re.sub(file_or_sequence, "", each.message)
        causes.setdefault(re.sub(r"\S*[/\d]\S*", "", words), []).append(each)
    messages = []
    for first, *others in causes.values():
        names = [
            each.sequence if each.tracker == first.tracker else f"{each.tracker} on {each.sequence}"
            for each in others
        ]
        verb = "is" if len(names) == 1 else "are"
        likewise = f"\nSo {verb} {listed(names, 8)}." if names else ""
        refused = f"{first.tracker} on {first.sequence} is refused"
        messages.append(f"{refused}: {first.message}{likewise}")
    return messages


def _store(results: DatasetResults, tracker: str, runs: list[Run], overwrite: bool) -> str | None:
    """Gives the reason, if the runs are not stored."""
    with results.writing([tracker]):
        stored = list(results.records(tracker, skip_damaged=True))
        if stored and overwrite:
            results.replace(tracker, runs)
        elif stored and not _are_one_version(results, stored, runs):
            return (
                f"{results.tracker_folder(tracker)} holds other results under the name {tracker}. "
                "Pass --overwrite to replace them all, or import this tracker's files alone, "
                "with another name in --tracker."
            )
        else:
            for run in runs:
                results.write(run)
    sequences = {run.record.key.sequence for run in runs}
    protocols = " and ".join(dict.fromkeys(run.record.key.protocol.upper() for run in runs))
    note(f"Imported {tracker}: {counted(len(sequences), 'sequence')}, {protocols}.")
    return None


def _are_one_version(results: DatasetResults, stored: list[Record], runs: list[Run]) -> bool:
    """Whether the runs that both have agree, and the others that a score would join belong too."""
    if not all(record.provenance.imported_from for record in stored):
        return False
    new = runs[0].record
    pairs = [(results.read_if_whole(new.tracker, run.record.key), run) for run in runs]
    agree = [answers_of(old) == answers_of(run) for old, run in pairs if old]
    if agree:
        return all(agree)
    protocols = {run.record.key.protocol for run in runs}
    sources = {r.provenance.imported_from for r in stored if r.key.protocol in protocols}
    return set(map(_origin, sources)) <= {_origin(new.provenance.imported_from)}


def _origin(source: str) -> Path:
    """The folder or archive, also of a file that was imported by itself."""
    path = Path(source)
    return path.parent if path.is_file() and not is_archive(path.name) else path
