"""The results folder: where each run lies, which data it belongs to, and who may write."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path

from trackbench.datasets import Dataset, Sequence, open_dataset
from trackbench.datasets.stress.dataset import StressSpec
from trackbench.errors import TrackbenchError, UsageError
from trackbench.io.files import digest, entry_names, list_folder, locked, safe_name
from trackbench.messages import note
from trackbench.protocols import DEFAULT, PROTOCOLS
from trackbench.results import format as stored
from trackbench.results.run import Record, Run, RunKey

_MANIFEST = "dataset.json"
_REPLACEMENT = ".replacement"
_OWN_FILES = (_MANIFEST, "plots", "scores.csv", "report.html", "colours.json", "tuning")


class MissingDataError(TrackbenchError):
    """Stored results whose ground truth cannot be found."""


def _folder_name(name: str) -> str:
    safe = safe_name(name)
    return f"%{ord(safe[0]):02X}{safe[1:]}" if safe.lower() in _OWN_FILES else safe


def _has_frames(dataset: Dataset) -> bool:
    try:
        return any(sequence.has_frames for sequence in dataset)
    except TrackbenchError:  # it has frames, and a fault that the run will name
        return True


class Results:
    """One results folder, which holds any number of datasets."""

    def __init__(self, root: str | Path | None = None) -> None:
        self.root = Path(root or os.environ.get("TRACKBENCH_RESULTS") or "results").expanduser()

    def dataset(
        self, spec: str | Path, data_root: str | Path | None = None, *, prefer_frames: bool = False
    ) -> "DatasetResults":
        """Without `data_root`, the default or recorded root that holds most of the dataset.

        With `prefer_frames`, which is for running, the default root counts whenever it has frames.
        """
        stressed = StressSpec.parse(spec)
        if own := self._own_folder(str(stressed.whole if stressed else spec), data_root):
            spec = stressed.on(own) if stressed else own
        dataset = open_dataset(spec, data_root)
        recorded = DatasetResults(self.root, dataset).recorded_datasets()
        if data_root is None and recorded and prefer_frames:
            dataset = next(filter(_has_frames, [dataset, *recorded]), dataset)
        elif data_root is None and recorded:
            dataset = max([*recorded, dataset], key=len)
        return DatasetResults(self.root, dataset)

    def dataset_names(self) -> list[str]:
        manifests = [folder / _MANIFEST for folder in list_folder(self.root)]
        return [stored.read_versioned(path)["name"] for path in manifests if path.is_file()]

    def _own_folder(self, name: str, data_root: str | Path | None) -> Path | None:
        """Where the user's folder is, if `name` is the one that its results are stored under."""
        manifest = self.root / _folder_name(name) / _MANIFEST
        recorded = stored.read_versioned(manifest)["folder"] if manifest.is_file() else None
        if recorded is None:
            return None
        places = [Path(data_root, Path(recorded).name)] if data_root else []
        for folder in (*places, Path(name), Path(recorded)):
            if folder.is_dir():
                return folder
        raise MissingDataError(f"{recorded} is gone. Give its new path with --dataset.")


class DatasetResults:
    """Every tracker's runs on one dataset."""

    def __init__(self, root: Path, dataset: Dataset) -> None:
        self.root = root
        self.dataset = dataset
        self.folder = root / _folder_name(dataset.stored_as)
        self._manifest = self.folder / _MANIFEST

    def recorded_datasets(self) -> list[Dataset]:
        """The dataset under each data root that it was run or imported from, the latest first."""
        if not self._manifest.is_file() or self._own_folder:
            return []
        roots = stored.read_versioned(self._manifest)["data_roots"]
        return [open_dataset(self.dataset.spec, root) for root in roots]

    def with_frames(self, name: str) -> Sequence | None:
        """The sequence from any known data root that has its frames."""
        for dataset in (self.dataset, *self.recorded_datasets()):
            with suppress(TrackbenchError):
                if dataset.match(name) and (sequence := dataset.load(name)).has_frames:
                    return sequence
        return None

    def tracker_folder(self, tracker: str) -> Path:
        return self.folder / _folder_name(tracker)

    def submission_path(self, tracker: str) -> Path:
        return self.tracker_folder(tracker) / f"{safe_name(tracker)}.zip"

    def record_path(self, tracker: str, key: RunKey) -> Path:
        number = key.repeat * PROTOCOLS[key.protocol].most_runs + key.variant + 1
        stem = safe_name(key.sequence)
        if key.protocol == DEFAULT.name and number == 1:
            return self.tracker_folder(tracker) / f"{stem}.json"
        return self.tracker_folder(tracker) / key.protocol / f"{stem}_{number:03d}.json"

    def trackers(self) -> list[str]:
        names = []
        for folder in list_folder(self.folder):
            # A damaged record is an error only where there is no other.
            records = chain(_records_in(folder, skip_damaged=True), _records_in(folder))
            if record := next(records, None):
                is_renamed = self.tracker_folder(record.tracker) != folder  # or copied, by the user
                names.append(folder.name if is_renamed else record.tracker)
            elif any(folder.glob("*.txt")):
                note(f"{folder} has boxes but no records. `trackbench import` reads such files.")
        return names

    def records(self, tracker: str, *, skip_damaged: bool = False) -> Iterator[Record]:
        return _records_in(self.tracker_folder(tracker), skip_damaged=skip_damaged)

    def read(self, tracker: str, key: RunKey) -> Run:
        return stored.read_run(self.record_path(tracker, key))

    def read_if_whole(self, tracker: str, key: RunKey) -> Run | None:
        try:
            return self.read(tracker, key)
        except stored.DamagedResultError:
            return None

    def write(self, run: Run) -> None:
        """Boxes that have no record may be another toolkit's, so they are kept beside the run."""
        path = self.record_path(run.record.tracker, run.record.key)
        boxes = path.with_suffix(".txt")
        if boxes.is_file() and not path.is_file():
            found = boxes.read_bytes()
            if found != stored.format_boxes(run).encode():
                kept = boxes.replace(boxes.with_suffix(f".txt.{digest(found)}"))
                note(f"{boxes} had no record. Its boxes are kept as {kept.name}.")
        stored.write_run(path, run)

    def refuse_foreign_folder(self, tracker: str) -> None:
        """pysot and got10k keep their boxes under the same names as we do."""
        folder = self.tracker_folder(tracker)
        is_ours = (folder / ".lock").exists() or any(_record_paths(folder))
        if not is_ours and any(folder.rglob("*.txt")):
            raise UsageError(
                f"{folder} holds boxes that trackbench did not store. Pass another --name or "
                "--results. `trackbench import` reads such files."
            )

    def remove(self, tracker: str, key: RunKey) -> None:
        stored.remove_run(self.record_path(tracker, key))

    def replace(self, tracker: str, runs: Iterable[Run]) -> None:
        """Put these runs in the place of all the tracker's. Old and new never lie side by side."""
        folder = self.tracker_folder(tracker)
        list(self.records(tracker, skip_damaged=True))  # a newer format is refused
        aside = folder / _REPLACEMENT
        try:
            for run in runs:
                path = self.record_path(tracker, run.record.key)
                stored.write_run(aside / path.relative_to(folder), run)
            for path in list(_record_paths(folder)):
                stored.remove_run(path)
            self.submission_path(tracker).unlink(missing_ok=True)
            for suffix in reversed(stored.RUN_SUFFIXES):
                for path in list(aside.rglob(f"*{suffix}")):
                    target = folder / path.relative_to(aside)
                    target.parent.mkdir(exist_ok=True)
                    path.replace(target)
        finally:
            shutil.rmtree(aside, ignore_errors=True)

    @contextmanager
    def writing(self, trackers: Iterable[str]) -> Iterator[None]:
        """Hold these trackers' results against other writers, and record where the data is."""
        with ExitStack() as held:
            with locked(self.folder):
                self._record_data_root()
            for tracker in sorted(trackers):  # one order for all, so that no two deadlock
                folder = self.tracker_folder(tracker)
                held.enter_context(locked(folder))
                shutil.rmtree(folder / _REPLACEMENT, ignore_errors=True)
                for abandoned in folder.rglob(".draft-*"):
                    abandoned.unlink()
            yield

    @property
    def _own_folder(self) -> str | None:
        stressed = StressSpec.parse(self.dataset.spec)
        path = stressed.base if stressed else self.dataset.spec
        return path if self.dataset.spec != self.dataset.name else None

    def _record_data_root(self) -> None:
        old = stored.read_versioned(self._manifest) if self._manifest.is_file() else {}
        earlier = old.get("folder")
        if earlier and Path(earlier).is_dir() and not self.dataset.folder.samefile(earlier):
            raise UsageError(
                f"{self.folder} holds the results for another folder of that name, {earlier}. "
                "Pass another --results."
            )
        roots = list(dict.fromkeys([str(self.dataset.data_root), *old.get("data_roots", [])]))
        manifest = {"name": self.dataset.stored_as, "folder": self._own_folder, "data_roots": roots}
        stored.write_versioned(self._manifest, manifest)


def _record_paths(folder: Path) -> Iterator[Path]:
    for place in (folder, *(folder / name for name in PROTOCOLS)):
        yield from (place / name for name in entry_names(place) if name.endswith(".json"))


def _records_in(folder: Path, *, skip_damaged: bool = False) -> Iterator[Record]:
    for path in _record_paths(folder):
        try:
            yield stored.read_record(path)
        except stored.DamagedResultError:
            if not skip_damaged:
                raise
