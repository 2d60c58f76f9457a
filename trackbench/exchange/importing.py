"""`trackbench import`: published results, from a folder or an archive, into the results folder."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import numpy as np

from trackbench.datasets import Sequence
from trackbench.errors import TrackbenchError, UsageError
from trackbench.exchange.conversion import Converted, convert
from trackbench.exchange.discovery import FoundTracker, ResultFile, discover
from trackbench.geometry import Size
from trackbench.io.archives import archive_stem, is_archive, unpack
from trackbench.messages import counted, listed, note, progress_bars
from trackbench.results.format import now
from trackbench.results.run import Provenance, Record, Run, RunKey
from trackbench.results.store import DatasetResults


@dataclass
class ImportSummary:
    trackers: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """A message for each file that was refused. The other files are imported."""


def import_results(
    source: Path, results: DatasetResults, tracker: str | None, *, overwrite: bool = False
) -> ImportSummary:
    summary = ImportSummary()
    dataset = results.dataset
    with _as_folder(source) as root:
        found, unmatched = discover(root, dataset)
        if not found:
            raise TrackbenchError(
                f"No .txt or .mat file in {source} is named after a sequence in {dataset.folder}, "
                f"such as {dataset.names[0]}."
            )
        for each in _chosen(found, tracker, source):
            runs, problems = _converted(each, results, str(source.resolve()))
            summary.problems += [text.replace(str(root), str(source)) for text in problems]
            if runs:
                _store(results, each.name, runs, overwrite)
                summary.trackers.append(each.name)
    if unmatched:
        note(
            f"Passed over {counted(len(unmatched), 'file')} for which {dataset.folder} has no "
            f"ground truth: {listed([path.name for path in unmatched], 3)}."
        )
    return summary


@contextmanager
def _as_folder(source: Path) -> Iterator[Path]:
    if not (source.is_file() and is_archive(source.name)):
        yield source.resolve()
        return
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, archive_stem(source.name))
        unpack(source, folder)
        yield folder


def _chosen(found: list[FoundTracker], tracker: str | None, source: Path) -> list[FoundTracker]:
    if tracker is None:
        return found
    if not tracker.strip():
        raise UsageError("--tracker must not be empty.")
    if len(found) == 1:
        return [FoundTracker(tracker, files=found[0].files)]
    matches = [each for each in found if each.name.casefold() == tracker.casefold()]
    matches = matches or [each for each in found if each.is_called(tracker)]
    if len(matches) != 1:
        names = listed([each.name for each in found], 60)
        raise UsageError(f"--tracker {tracker} must match one tracker in {source}. Found: {names}.")
    return matches


def _converted(
    tracker: FoundTracker, results: DatasetResults, source: str
) -> tuple[list[Run], list[str]]:
    runs, problems = [], []
    by_sequence = groupby(sorted(tracker.files, key=attrgetter("sequence")), attrgetter("sequence"))
    with progress_bars() as bars:
        task = bars.add_task(f"Reading {tracker.name}", total=len(tracker.files))
        for name, group in by_sequence:
            files = list(group)
            try:
                sequence = results.dataset.load(name)
                for key, converted in _runs_of(files, sequence, results).items():
                    runs.append(_as_run(tracker.name, key, converted, sequence, source))
            except TrackbenchError as error:
                problems.append(f"{tracker.name} on {name} is refused: {error}")
            bars.advance(task, len(files))
    return runs, problems


def _runs_of(
    files: list[ResultFile], sequence: Sequence, results: DatasetResults
) -> dict[RunKey, Converted]:
    numbers = sorted({file.repeat for file in files})
    runs: dict[RunKey, Converted] = {}
    origin: dict[RunKey, Path] = {}
    by_products: dict[RunKey, Converted] = {}
    for file in files:
        repeat = numbers.index(file.repeat)
        converted = convert(file.path, sequence, results.dataset.rules, repeat)
        for each in converted:
            key = RunKey(sequence.name, each.protocol, each.variant, repeat)
            if each.protocol == "ope" and len(converted) > 1:
                by_products[key] = each  # TRE's first run yields to an OPE file
            elif key in runs and not np.array_equal(runs[key].boxes, each.boxes, equal_nan=True):
                raise TrackbenchError(f"{origin[key]} and {file.path} differ. Import one of them.")
            else:
                runs[key], origin[key] = each, file.path
    return by_products | runs


def _as_run(tracker: str, key: RunKey, each: Converted, sequence: Sequence, source: str) -> Run:
    record = Record(
        tracker,
        key,
        each.start,
        sequence.truth_digest(),
        Provenance(imported_from=source),
        now(),
        seconds=each.seconds,
        frame_size=_frame_size(sequence),
    )
    return Run(record, each.boxes, each.states, each.times, np.full(len(each.boxes), np.nan))


def _frame_size(sequence: Sequence) -> Size | None:
    """VOT cuts regions to the image, whose size only a frame gives."""
    if sequence.polygons is None or not sequence.has_frames:
        return None
    height, width = sequence.read_frame(0).shape[:2]
    return width, height


def _store(results: DatasetResults, tracker: str, runs: list[Run], overwrite: bool) -> None:
    with results.writing([tracker]):
        stored = list(results.records(tracker, skip_damaged=True))
        is_run_here = any(not record.provenance.imported_from for record in stored)
        if not overwrite and (is_run_here or any(_replaces_other(results, run) for run in runs)):
            raise TrackbenchError(
                f"{results.tracker_folder(tracker)} holds other results under the name {tracker}. "
                "Pass --overwrite to replace them, or another name with --tracker."
            )
        for run in runs:
            results.write(run)
    sequences = {run.record.key.sequence for run in runs}
    protocols = " and ".join(dict.fromkeys(run.record.key.protocol.upper() for run in runs))
    note(f"Imported {tracker}: {counted(len(sequences), 'sequence')}, {protocols}.")


def _replaces_other(results: DatasetResults, run: Run) -> bool:
    old = results.read_if_whole(run.record.tracker, run.record.key)
    return old is not None and not np.array_equal(old.boxes, run.boxes, equal_nan=True)
