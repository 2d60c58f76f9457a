"""`trackbench export`: stored results in the layouts that other toolkits read."""

import filecmp
import glob
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

import numpy as np

from trackbench.datasets import Sequence, require_sequences
from trackbench.errors import TrackbenchError, UsageError
from trackbench.exchange.layouts import LAYOUTS, SUBMISSIONS, Files, SequenceRuns
from trackbench.io.files import replacing, safe_name, write_file
from trackbench.messages import counted, listed, note
from trackbench.protocols import DEFAULT, PROTOCOLS
from trackbench.regions import padded
from trackbench.results.run import Run, RunKey
from trackbench.results.selection import Stored, resolve_tracker, stored_runs
from trackbench.results.store import DatasetResults
from trackbench.scoring.frames import State

# NaN would not do for the frames after a crash: OTB replaces it with the last box.
_MISS = (-10_000.0, -10_000.0, 1.0, 1.0)


def export(
    results: DatasetResults, trackers: Iterable[str], layout: str, target: Path, overwrite: bool
) -> list[Path]:
    """Write under `target` those of each tracker's runs that the layout has a place for.

    No `trackers` means all. Nothing is written if other files are in the way, unless `overwrite`
    is set. Returns the folders and archives made.
    """
    if not (everyone := results.trackers()):
        raise TrackbenchError(
            f"{results.folder} holds no results. Use `trackbench run` first, or pass --results."
        )
    require_sequences(results.dataset)
    stored = stored_runs(results, [resolve_tracker(e, everyone) for e in trackers] or everyone)
    with tempfile.TemporaryDirectory() as scratch:
        draft, chosen, places = Path(scratch), LAYOUTS[layout], []
        for tracker, runs in stored.items():
            alias = chosen.name(tracker, everyone)
            folders: list[str] = []
            for protocol in chosen.protocols:
                for batch in _batches(results, tracker, alias, runs.keys, protocol):
                    folders += _write(chosen.files(batch), draft)
            unplaced = {key.protocol for key in runs.keys} - set(chosen.protocols)
            if left_out := " and ".join(sorted(unplaced)):
                note(f"The {layout} layout has no place for {tracker}'s {left_out} runs.")
            if folders and chosen.advice:
                note(chosen.advice.format(name=alias))
            if folders and results.dataset.exports.submission:
                folders.append(f"{safe_name(tracker)}.zip")
                write_submission(results, tracker, runs.keys, draft / folders[-1])
            places += folders
        if not places:
            raise TrackbenchError(_nothing_to_export(stored, layout))
        files = [path.relative_to(draft) for path in sorted(draft.rglob("*")) if path.is_file()]
        _, different, missing = filecmp.cmpfiles(draft, target, map(str, files), shallow=False)
        changed = different + missing
        replaced = [target / name for name in changed if (target / name).exists()]
        stale = _other_repeats([target / name for name in files])
        _check_replacing([*replaced, *stale], results, overwrite)
        for path in stale:
            path.unlink()
        for name in changed:
            write_file(target / name, (draft / name).read_bytes())
    return [target / place for place in dict.fromkeys(places)]


def write_submission(
    results: DatasetResults, tracker: str, keys: frozenset[RunKey], path: Path
) -> Path:
    """Write at `path` the archive that the benchmark's server scores, and return `path`."""
    dataset, sequences, written = results.dataset, 0, set()
    files_of = SUBMISSIONS[dataset.exports.submission or "numbered"]
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for batch in _batches(results, tracker, tracker, keys, DEFAULT.name):
            sequences += 1
            for name, content in files_of(batch).items():
                if name in written:  # a manifest comes with every sequence
                    continue
                written.add(name)
                # Undated, so that the same runs give the same archive.
                entry = zipfile.ZipInfo(name)
                entry.external_attr = 0o644 << 16
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    if sequences < (dataset.total or 0):
        note(
            f"{path.name} holds {dataset.coverage(sequences)} sequences, and the "
            "server wants all. Run the tracker on the others before you submit it."
        )
    return path


def _write(folders: dict[str, Files], target: Path) -> Iterator[str]:
    for folder, files in folders.items():
        for name, content in files.items():
            write_file(target / folder / name, content)
        yield folder


def _nothing_to_export(trackers: dict[str, Stored], layout: str) -> str:
    stored = {key.protocol for runs in trackers.values() for key in runs.keys}
    others = [name for name, each in LAYOUTS.items() if stored & set(each.protocols)]
    advice = f"Try --format {' or '.join(others)}." if others else "Run them under one of those."
    return (
        f"The {layout} layout holds {' and '.join(LAYOUTS[layout].protocols)} runs, and there are "
        f"none of {listed(list(trackers))}. {advice}"
    )


def _other_repeats(files: list[Path]) -> list[Path]:
    """Numbered files from an earlier export, which a toolkit would score along with these."""
    firsts = (p for p in files if p.name.endswith("_001.txt") and p.name.startswith(p.parent.name))
    beside = (
        path
        for first in firsts
        for path in first.parent.glob(f"{glob.escape(first.name[:-7])}[0-9][0-9][0-9][._]*")
    )
    return sorted(set(beside) - set(files))


def _check_replacing(paths: list[Path], results: DatasetResults, overwrite: bool) -> None:
    for path in paths:
        for kept in (results.dataset.folder, results.folder):
            if path.resolve().is_relative_to(kept.resolve()):
                raise UsageError(f"The export would replace {path}. Choose another folder.")
    if paths and not overwrite:
        raise TrackbenchError(
            f"The export would replace {counted(len(paths), 'file')}: "
            f"{listed(list(map(str, paths)), 3)}. Nothing was written. "
            "Pass --overwrite, or choose another folder."
        )


def _batches(
    results: DatasetResults, tracker: str, alias: str, keys: frozenset[RunKey], protocol: str
) -> Iterator[SequenceRuns]:
    """`alias` is the tracker's name in the files."""
    dataset, names = results.dataset, set(results.dataset.names)
    by_sequence: dict[str, list[RunKey]] = {}
    for key in sorted(keys, key=attrgetter("sequence", "repeat", "variant")):
        if key.protocol == protocol and key.sequence in names:
            by_sequence.setdefault(key.sequence, []).append(key)
    videos: dict[str, list[str]] = {}
    for sequence in map(dataset.load, by_sequence):
        video = sequence.video if sequence.object_id else sequence.name
        videos.setdefault(video, []).append(sequence.name)
    for objects in videos.values():
        batches: list[SequenceRuns] = []
        for sequence in map(dataset.load, objects):
            stored = (results.read(tracker, key) for key in by_sequence[sequence.name])
            runs = [_completed(run, sequence, results) for run in stored]
            batches.append(SequenceRuns(dataset, alias, sequence, runs, batches))
        yield from batches


def _completed(run: Run, sequence: Sequence, results: DatasetResults) -> Run:
    """With a row for every frame, and the start in the frame where the target enters."""
    record, protocol = run.record, PROTOCOLS[run.record.key.protocol]
    span = protocol.starts(sequence, results.dataset.rules)[record.key.variant].span
    if record.failure:
        note(f"{record.tracker} failed on {record.key}: the rest is written as misses.")
        length = len(sequence.can_start[span])
        run = replace(
            run,
            boxes=np.vstack([run.boxes, np.tile(_MISS, (length - len(run.boxes), 1))]),
            states=protocol.states_after_crash(run.states, length),
            times=padded(run.times, length),
            confidences=padded(run.confidences, length),
        )
    states, first = run.states.copy(), sequence.can_start[span].argmax()
    states[:first], states[first] = State.SKIPPED, State.STARTED
    return replace(run, states=states)
