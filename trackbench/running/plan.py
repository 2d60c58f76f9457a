"""Deciding which jobs are still to do, and refusing to mix their results with stale ones."""

from dataclasses import dataclass
from typing import NamedTuple

from trackbench.datasets import Dataset
from trackbench.errors import TrackbenchError
from trackbench.messages import counted, listed, note
from trackbench.protocols import Protocol, Start
from trackbench.results.run import Provenance, Record, RunKey
from trackbench.results.store import DatasetResults
from trackbench.running.job import Job, TrackerSetup


class Target(NamedTuple):
    """What planning needs of a sequence, without its boxes or its list of frames."""

    name: str
    length: int
    origin: int
    truth_digest: str
    starts: list[Start]


def survey(
    dataset: Dataset, names: list[str], protocol: Protocol
) -> tuple[list[Target], list[str]]:
    """The sequences that can be run, and a message for each whose files are at fault."""
    targets, faults, frameless = [], [], []
    for name in names:
        try:
            sequence = dataset.load(name)
            if not sequence.has_frames:
                frameless.append(name)
                continue
        except TrackbenchError as error:
            faults.append(str(error) if name in str(error) else f"{name}: {error}")
            continue
        starts = protocol.starts(sequence, dataset.rules)
        targets.append(
            Target(name, len(sequence), sequence.origin, sequence.truth_digest(), starts)
        )
    no_frames = f"{dataset.folder} has annotations but no frames for {listed(frameless)}."
    if not targets:
        raise TrackbenchError("\n".join(faults) or f"{no_frames} {dataset.how_to_get()}")
    if frameless and names != dataset.names:
        faults.append(no_frames)
    elif frameless:
        note(no_frames)
    return targets, faults


@dataclass(frozen=True)
class TrackerPlan:
    """All the jobs that one command asks of one tracker, longest first."""

    results: DatasetResults
    setup: TrackerSetup
    provenance: Provenance
    jobs: list[Job]

    @classmethod
    def make(
        cls,
        results: DatasetResults,
        setup: TrackerSetup,
        provenance: Provenance,
        targets: list[Target],
        protocol: Protocol,
        repeats: int,
    ) -> "TrackerPlan":
        dataset = results.dataset
        jobs = [
            Job(
                setup,
                dataset.spec,
                str(dataset.data_root),
                RunKey(target.name, protocol.name, variant, repeat),
                protocol,
                start,
                len(start.indices(target.length)),
                target.origin,
                target.truth_digest,
            )
            for repeat in range(1 if provenance.deterministic else repeats)
            for target in targets
            for variant, start in enumerate(target.starts)
        ]
        return cls(results, setup, provenance, sorted(jobs, key=lambda job: -job.length))

    def remove_stored(self) -> None:
        # Reading them all first refuses a newer format before anything is removed.
        for key in self._stored().keys() & {job.key for job in self.jobs}:
            self.results.remove(self.setup.name, key)

    def refuse_if_stale(self) -> None:
        stored = self._stored()
        asked = [(job, stored[job.key]) for job in self.jobs if job.key in stored]
        # Mending a tracker that only ever crashed replaces nothing of worth.
        whole = [record for record in stored.values() if not record.failure]
        latest = sorted(whole, key=lambda record: record.created)[-1:]
        relevant = [*latest, *(record for _, record in asked if not record.failure)]
        changes = [c for r in relevant for c in self.provenance.changes_from(r.provenance)]
        moved = [job.key.sequence for job, r in asked if r.truth_digest != job.truth_digest]
        if moved:
            changes.append(f"the ground truth changed for {listed(list(dict.fromkeys(moved)))}")
        changes += [c for job, record in asked for c in self._other_conditions(record, job)]
        if changes:
            raise TrackbenchError(
                f"{self.results.tracker_folder(self.setup.name)} holds results of "
                f"{self.setup.name} that do not match this run: "
                f"{'; '.join(dict.fromkeys(changes))}. "
                "Pass --overwrite to replace them, or --name to keep both."
            )

    def unfinished(self) -> list[Job]:
        left = [job for job in self.jobs if not self._is_done(job)]
        if len(left) < len(self.jobs):
            done = len(self.jobs) - len(left)
            note(f"{self.setup.name}: {done} of {counted(len(self.jobs), 'run')} already stored.")
        return left

    def _stored(self) -> dict[RunKey, Record]:
        return {r.key: r for r in self.results.records(self.setup.name, skip_damaged=True)}

    def _is_done(self, job: Job) -> bool:
        run = self.results.read_if_whole(self.setup.name, job.key)
        return run is not None and self._is_current(run.record, job)

    def _is_current(self, record: Record, job: Job) -> bool:
        changes = self.provenance.changes_from(record.provenance)
        is_same = not changes and not self._other_conditions(record, job)
        return is_same and not record.failure and record.truth_digest == job.truth_digest

    def _other_conditions(self, record: Record, job: Job) -> list[str]:
        now = job.protocol.conditions(self.provenance.hardware, self.provenance.threads)
        return [
            f"{key} changed from {record.conditions.get(key)} to {value}"
            for key, value in now.items()
            if record.conditions.get(key) != value
        ]
