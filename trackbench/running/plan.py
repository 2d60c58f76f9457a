"""Deciding which jobs are still to do, and refusing to mix their results with stale ones."""

from dataclasses import replace
from functools import cached_property
from operator import attrgetter

import numpy as np

from trackbench.errors import TrackbenchError
from trackbench.io.files import digest, write_file
from trackbench.messages import counted, listed, note
from trackbench.protocols import PROTOCOLS, Protocol
from trackbench.regions import shifted
from trackbench.results.format import now
from trackbench.results.run import Failure, Record, Run, RunKey
from trackbench.results.store import DatasetResults
from trackbench.running.settings import RunSettings
from trackbench.running.staleness.changes import Changes
from trackbench.running.staleness.replay import Replay, frames_struggled
from trackbench.running.staleness.versions import Version
from trackbench.running.targets import Target, Targets
from trackbench.running.workers.job import Job, Outcome
from trackbench.tracker import PROMPTS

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
        self, results: DatasetResults, version: Version, targets: Targets, settings: RunSettings
    ) -> None:
        self._version = version
        self._label = version.provenance.label()
        """The version that new runs are stored as."""
        self._results = results
        self._targets = targets
        self._name = version.setup.name
        self._folder = results.tracker_folder(self._name)
        self._replacing_before = ""
        """Runs stored before this time are to be replaced."""
        jobs = [
            self._job(target, targets.protocol, variant, repeat)
            for repeat in range(1 if version.provenance.deterministic else settings.repeats)
            for target in targets.asked
            for variant in range(len(target.starts))
        ]
        # Seed by seed, since a worker imports the tracker under one; and the longest first.
        self._jobs = {job.key: job for job in sorted(jobs, key=lambda j: (j.seed, -j.length))}
        # Reading them all first refuses a newer format before anything is changed.
        records = sorted(results.records(self._name, skip_damaged=True), key=attrgetter("created"))
        self._stored = {record.key: record for record in records}
        if settings.debug:
            self._label = f"{_DEBUGGED} {now()}"
        elif settings.overwrite:
            self._overwrite()
        else:
            self._refuse_if_stale()

    def unfinished(self) -> list[Job]:
        for record in list(self._stored.values()):
            if record.version_label != self._label and not is_worth_keeping(record):
                self._remove(record.key)
        left = [job for job in self._jobs.values() if not self._is_done(job)]
        if done := len(self._jobs) - len(left):
            note(f"{self._name}: {done} of {counted(len(self._jobs), 'run')} already stored.")
        return left

    def disturbed(self) -> list[Job]:
        """Those whose stored times are from a busy machine."""
        stored = (self._stored.get(key) for key in self._jobs)
        return [self._jobs[record.key] for record in stored if record and record.was_disturbed]

    def store(self, job: Job, outcome: Outcome) -> Record:
        """Write the job's run. One that another version of the tracker made stops the command."""
        provenance, changes = self._version.admit(outcome.provenance)
        if changes:
            raise TrackbenchError(
                f"Stopped at {self._name} on {job.key}, whose worker has another version of the "
                f"tracker than the command began with: {changes}. The runs stored so far are of "
                "the first."
            )
        # A fault after the last frame still belongs to the run.
        rows = slice(job.length - 1 if outcome.error else None)
        states, times = outcome.states[rows], outcome.times[rows]
        trained_on = self._version.description.trained_on
        record = Record(
            self._name,
            job.key,
            job.start.frame,
            job.truth_digest,
            provenance,
            now(),
            Failure(job.frame_number(len(states)), outcome.error) if outcome.error else None,
            seed=job.seed,
            conditions=job.protocol.conditions(provenance.hardware, provenance.threads),
            seconds=float(np.nansum(times)),
            frame_size=outcome.frame_size,
            trained_on_sequence=self._results.dataset.is_among(job.key.sequence, trained_on),
            frames_digest=job.frames_digest,
            version=self._label,
            given=job.given,
            waited=outcome.waited,
            peak_memory=outcome.peak_memory,
        )
        if self._label.startswith(_DEBUGGED) and not job.protocol.is_timed:
            # It may have stood at a prompt.
            record = replace(record, seconds=None, waited=None, peak_memory=None)
            times = np.full_like(times, np.nan)
        boxes = shifted(outcome.boxes[rows], job.origin)
        masks = outcome.masks.first(len(states)) if outcome.masks else None
        run = Run(record, boxes, states, times, outcome.confidences[rows], masks=masks)
        self._results.write(run)
        self._stored[job.key] = record
        return record

    def forget_failure(self, key: RunKey) -> None:
        """For a job that found its data at fault: an earlier failure may have had that cause."""
        if key in self._stored and self._stored[key].failure:
            self._remove(key)

    def finish(self) -> None:
        """Until this, the same `--overwrite` keeps what it has redone."""
        for marker in self._folder.glob(f"{_OVERWRITING}*"):
            marker.unlink(missing_ok=True)

    def _refuse_if_stale(self) -> None:
        kept = [record for record in self._stored.values() if record.key in self._difficulty]
        if not kept:
            return
        self._label = kept[-1].version_label
        current = [record for record in kept if record.version_label == self._label]
        asked = [record for record in kept if record.key in self._jobs]
        changes = self._version.recorded_changes(current) + self._data_changes(asked)
        if earlier := [record for record in asked if record.version_label != self._label]:
            changes.reasons.append(f"it has {counted(len(earlier), 'run')} from before a change")
        if changes := changes or self._replayed_changes(current):
            raise StaleResultsError(
                f"{self._folder} holds results of {self._name} that do not match this run: "
                f"{changes}. Pass --overwrite to replace them, or --name to keep both."
            )

    def _overwrite(self) -> None:
        """Run all again. Each stored run stays until its successor exists.

        Meanwhile it counts only if it is shown to be of this version, as do those not asked for.
        """
        marker = self._folder / f"{_OVERWRITING}-{digest(ascii(sorted(self._jobs)).encode())}"
        began = marker.read_text() if marker.is_file() else ""
        self._replacing_before = began or now()
        versions: dict[str, list[Record]] = {}
        for record in reversed(self._stored.values()):
            versions.setdefault(record.version_label, []).append(record)
        for label, records in versions.items():
            records = list(filter(is_worth_keeping, records))
            if all(map(self._is_to_be_replaced, records)):
                continue
            if not (self._version.recorded_changes(records) or self._replayed_changes(records)):
                self._label = label
                break
        else:
            while self._label in versions:
                self._label = digest(self._label.encode())
        for record in self._stored.values():
            if record.version_label == self._label and self._has_other_frames(record):
                self._retire(record)
        write_file(marker, self._replacing_before)

    @cached_property
    def _difficulty(self) -> dict[RunKey, tuple[int, int]]:
        """For each whole run that is worth keeping, the frames that it struggled on, and all."""
        found = {}
        for key in sorted(key for key in self._stored if is_worth_keeping(self._stored[key])):
            if run := self._results.read_if_whole(self._name, key):
                struggled = frames_struggled(run, self._targets.sequence(key.sequence))
                found[key] = struggled, len(run.boxes)
        return found

    def _job(self, target: Target, protocol: Protocol, variant: int, repeat: int) -> Job:
        dataset, start = self._results.dataset, target.starts[variant]
        not_taken = PROMPTS - self._version.description.prompts
        return Job(
            self._version.setup,
            dataset.spec,
            str(dataset.data_root),
            RunKey(target.name, protocol.name, variant, repeat),
            protocol,
            start,
            len(start.indices(target.length)),
            target.origin,
            target.truth_digest,
            target.frames_digest,
            {name: value for name, value in target.given[variant].items() if name not in not_taken},
        )

    def _replayed_changes(self, records: list[Record]) -> Changes:
        def urgency(record: Record) -> tuple[object, ...]:
            # Whoever overwrites some runs may know that those have changed.
            return self._is_to_be_replaced(record), self._difficulty.get(record.key, ())

        ranked = sorted(records, key=urgency, reverse=True)
        return self._version.replayed_changes(ranked, self._replay_of)

    def _replay_of(self, record: Record) -> Replay | None:
        """None unless the run is whole, and its data is as it was."""
        protocol = PROTOCOLS[record.key.protocol]
        parameters = {key: record.conditions.get(key, v) for key, v in protocol.parameters.items()}
        protocol = replace(protocol, **parameters)
        target = self._targets.find(record.key.sequence, protocol)
        if target is None or record.key.variant >= len(target.starts):
            return None
        job = self._job(target, protocol, record.key.variant, record.key.repeat)
        run = self._results.read_if_whole(self._name, record.key)
        if not run or len(run.boxes) != job.length:
            return None
        if self._has_other_start(record, job) or self._has_other_frames(record):
            return None
        return Replay(run, job, self._version.provenance)

    def _has_other_start(self, record: Record, job: Job) -> bool:
        if record.given:
            return record.given != job.given
        sequence = self._targets.sequence(job.key.sequence)
        is_same_truth = sequence and sequence.matches_truth(record.truth_digest)
        return not is_same_truth or record.start != job.start.frame

    def _has_other_frames(self, record: Record) -> bool:
        target = self._targets.find(record.key.sequence, self._targets.protocol)
        return target is not None and record.frames_digest not in ("", target.frames_digest)

    def _data_changes(self, asked: list[Record]) -> Changes:
        changed = {
            "ground truth": [r for r in asked if self._has_other_start(r, self._jobs[r.key])],
            "frames": [r for r in asked if self._has_other_frames(r)],
        }
        reasons = [
            f"the {what} changed for {listed(sorted({r.key.sequence for r in records}))}"
            for what, records in changed.items()
            if records
        ]
        made = self._version.provenance
        reasons += [
            f"{key} changed from {record.conditions.get(key)} to {value}"
            for key, value in self._targets.protocol.conditions(made.hardware, made.threads).items()
            for record in asked
            if record.conditions.get(key) != value
        ]
        return Changes(reasons)

    def _is_to_be_replaced(self, record: Record) -> bool:
        return record.key in self._jobs and record.created < self._replacing_before

    def _is_done(self, job: Job) -> bool:
        record = self._stored.get(job.key)
        if record is None or record.version_label != self._label or self._is_to_be_replaced(record):
            return False
        return job.key in self._difficulty and not self._data_changes([record])

    def _remove(self, key: RunKey) -> None:
        del self._stored[key]
        self._results.remove(self._name, key)

    def _retire(self, record: Record) -> None:
        """Keep the run's files, and take it out of the scores."""
        if run := self._results.read_if_whole(self._name, record.key):
            retired = replace(record, tracker=self._name, version=f"{self._label}, other frames")
            self._results.write(replace(run, record=retired))
