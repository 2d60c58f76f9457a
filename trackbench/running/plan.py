"""Deciding which jobs are still to do, and refusing to mix their results with stale ones."""

from dataclasses import asdict, replace
from operator import attrgetter
from pathlib import Path

from trackbench.errors import TrackbenchError
from trackbench.io.files import digest, write_text
from trackbench.messages import counted, listed, note
from trackbench.protocols import PROTOCOLS, Protocol
from trackbench.results.format import now
from trackbench.results.run import Record, RunKey
from trackbench.results.store import DatasetResults
from trackbench.running.changes import Changes
from trackbench.running.job import Job
from trackbench.running.targets import Target, Targets
from trackbench.running.versions import Version

_DEBUGGED = "debugged"
_OVERWRITING = ".overwriting"


class StaleResultsError(TrackbenchError):
    """One dataset holds results that a run must not join, which need not stop the others."""


def is_worth_keeping(record: Record) -> bool:
    """Mending a tracker that crashed, or that ran under a debugger, replaces nothing of worth."""
    return not record.failure and not record.version.startswith(_DEBUGGED)


class TrackerPlan:
    """All the jobs that one command asks of one tracker. Make it while holding the results."""

    def __init__(
        self, results: DatasetResults, version: Version, targets: Targets, repeats: int
    ) -> None:
        self.version = version
        self.label = version.provenance.label()
        """The version that new runs are stored as."""
        self._results = results
        self._targets = targets
        self._name = version.setup.name
        self._folder = results.tracker_folder(self._name)
        jobs = [
            self._job(target, targets.protocol, variant, repeat)
            for repeat in range(1 if version.provenance.deterministic else repeats)
            for target in targets.asked
            for variant in range(len(target.starts))
        ]
        # Seed by seed, since a worker imports the tracker under one; and the longest first.
        self._jobs = {job.key: job for job in sorted(jobs, key=lambda j: (j.seed, -j.length))}
        # Reading them all first refuses a newer format before anything is removed.
        records = sorted(results.records(self._name, skip_damaged=True), key=attrgetter("created"))
        self._stored = {record.key: record for record in records}

    def refuse_if_stale(self) -> None:
        kept = [record for record in self._stored.values() if is_worth_keeping(record)]
        if not kept:
            return
        self.label = kept[-1].version_label
        current = [record for record in kept if record.version_label == self.label]
        asked = [record for record in kept if record.key in self._jobs]
        in_data = self._data_changes(asked)
        changes = self._changes_since(current, needs_replay=False) + in_data
        if earlier := [record for record in asked if record.version_label != self.label]:
            changes.reasons.append(f"it has {counted(len(earlier), 'run')} from before a change")
        if changes:
            raise StaleResultsError(
                f"{self._folder} holds results of {self._name} that do not match this run: "
                f"{changes}. Pass --overwrite to replace them, or --name to keep both."
            )

    def overwrite(self) -> None:
        """Remove the runs asked for. Others go on counting only if they are of this version."""
        is_resumed = self._marker.is_file()
        versions: dict[str, list[Record]] = {}
        for record in reversed(self._stored.values()):
            if is_resumed or record.key not in self._jobs:
                kept = versions.setdefault(record.version_label, [])
                kept += [record] * is_worth_keeping(record)
        for label, records in versions.items():
            if records and not self._changes_since(records, needs_replay=True):
                self.label = label
                break
        else:
            while self.label in versions:  # the change is one that no file shows
                self.label = digest(self.label.encode())
        for key in self._jobs:
            if not (is_resumed and key in self._stored and self._is_current(self._stored[key])):
                self._remove(key)
        for record in self._stored.values():
            if record.version_label == self.label and self._has_other_frames(record):
                self._retire(record)
        write_text(self._marker, "")

    def debug(self) -> None:
        self.label = f"{_DEBUGGED} {now()}"
        for key in self._jobs:
            self._remove(key)

    def unfinished(self) -> list[Job]:
        for record in list(self._stored.values()):
            if record.version_label != self.label and not is_worth_keeping(record):
                self._remove(record.key)
        left = [job for job in self._jobs.values() if not self._is_done(job)]
        if done := len(self._jobs) - len(left):
            note(f"{self._name}: {done} of {counted(len(self._jobs), 'run')} already stored.")
        return left

    def finish(self) -> None:
        """Until this, the same `--overwrite` keeps what it has redone."""
        for marker in self._folder.glob(f"{_OVERWRITING}*"):
            marker.unlink(missing_ok=True)

    @property
    def _marker(self) -> Path:
        return self._folder / f"{_OVERWRITING}-{digest(ascii(sorted(self._jobs)).encode())}"

    def _job(self, target: Target, protocol: Protocol, variant: int, repeat: int) -> Job:
        dataset, start = self._results.dataset, target.starts[variant]
        return Job(
            self.version.setup,
            dataset.spec,
            str(dataset.data_root),
            RunKey(target.name, protocol.name, variant, repeat),
            protocol,
            start,
            len(start.indices(target.length)),
            target.origin,
            target.truth_digest,
            target.frames_digest,
        )

    def _job_of(self, record: Record) -> Job | None:
        """The job that gave a stored run, if its data is as it was."""
        protocol = PROTOCOLS[record.key.protocol]
        parameters = {key: record.conditions.get(key, v) for key, v in asdict(protocol).items()}
        protocol = replace(protocol, **parameters)
        target = self._targets.find(record.key.sequence, protocol)
        if target is None or record.key.variant >= len(target.starts):
            return None
        job = self._job(target, protocol, record.key.variant, record.key.repeat)
        is_same = record.truth_digest == job.truth_digest and record.start == job.start.frame
        return job if is_same and not self._has_other_frames(record) else None

    def _changes_since(self, records: list[Record], *, needs_replay: bool) -> Changes:
        return self.version.changes_since(
            self._results, records, self._job_of, needs_replay=needs_replay
        )

    def _has_other_frames(self, record: Record) -> bool:
        target = self._targets.find(record.key.sequence, self._targets.protocol)
        return target is not None and record.frames_digest not in ("", target.frames_digest)

    def _data_changes(self, asked: list[Record]) -> Changes:
        changed = {
            "ground truth": [r for r in asked if r.truth_digest != self._jobs[r.key].truth_digest],
            "frames": [record for record in asked if self._has_other_frames(record)],
        }
        reasons = [
            f"the {what} changed for {listed(sorted({r.key.sequence for r in records}))}"
            for what, records in changed.items()
            if records
        ]
        made = self.version.provenance
        reasons += [
            f"{key} changed from {record.conditions.get(key)} to {value}"
            for key, value in self._targets.protocol.conditions(made.hardware, made.threads).items()
            for record in asked
            if record.conditions.get(key) != value
        ]
        return Changes(reasons)

    def _is_current(self, record: Record) -> bool:
        is_same = record.version_label == self.label and not self._data_changes([record])
        return is_same and is_worth_keeping(record)

    def _is_done(self, job: Job) -> bool:
        record = self._stored.get(job.key)
        is_current = record is not None and self._is_current(record)
        return is_current and self._results.read_if_whole(self._name, job.key) is not None

    def _remove(self, key: RunKey) -> None:
        self._stored.pop(key, None)
        self._results.remove(self._name, key)

    def _retire(self, record: Record) -> None:
        """Keep the run's files, and take it out of the scores."""
        if run := self._results.read_if_whole(self._name, record.key):
            retired = replace(record, tracker=self._name, version=f"{self.label}, other frames")
            self._results.write(replace(run, record=retired))
