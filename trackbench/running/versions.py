"""One tracker as it is now, and whether stored runs came from the same version of it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from trackbench.messages import note
from trackbench.protocols import PROTOCOLS
from trackbench.results.run import Provenance, Record
from trackbench.results.store import DatasetResults
from trackbench.running.changes import (
    Changes,
    added_files,
    changed_files,
    conflicting_files,
    setting_changes,
)
from trackbench.running.job import Job, TrackerSetup
from trackbench.running.local import Executor
from trackbench.running.replay import Replay
from trackbench.running.replies import Description

_CANDIDATES = 5
_UNRECORDED_SECONDS = 10.0
"""How much is replayed of runs that were stored without the files that they read."""


class Version:
    def __init__(self, setup: TrackerSetup, description: Description, executor: Executor) -> None:
        self.setup = setup
        self.description = description
        self.provenance = description.provenance
        self._executor = executor
        self._read = self.provenance
        """With every file that this command's runs have read."""
        self._replayed_files: set[str] = set()

    def changes_since(
        self,
        results: DatasetResults,
        records: list[Record],
        job_of: Callable[[Record], Job | None],
        *,
        needs_replay: bool,
    ) -> Changes:
        """`records` are of one version. `job_of` gives a run's job, if its data is as it was."""
        recorded = [record for record in records if record.version]
        outputs = [path for record in recorded for path in record.provenance.outputs]
        changes = Changes()
        for old in _by_place(record.provenance for record in recorded or records):
            old = replace(old, outputs=outputs)
            changes += setting_changes(old, self.provenance) + changed_files(old, self.provenance)
        if changes:
            return changes
        if recorded and (added := self._added_since(recorded, self.provenance)):
            return added

        has_agreed = False
        for replay in self._replays(results, recorded or records, job_of):
            first = self._executor.replay(replay.job, afresh=False)
            if first.no_data:
                continue
            if recorded and first.provenance:
                if added := self._added_since(recorded, first.provenance):
                    return added
                self._replayed_files.update(first.provenance.dependencies)
            again = partial(self._executor.replay, replay.job, afresh=True)
            if reason := replay.disagreement(first, again):
                return Changes([reason])
            has_agreed = True
            if recorded:
                break
        if not has_agreed and (needs_replay or not recorded):
            return Changes(["none of them can be replayed to show that the tracker is the same"])
        # From here on, an edit to a file that the stored runs read stops the command.
        in_place = [r.provenance for r in recorded if r.provenance.folders == self._read.folders]
        self._read = _merged([*in_place, self._read])
        if not recorded:
            note(
                f"{self.setup.name}: the stored runs do not list the files that they read. "
                "They count, because a replay agrees with them."
            )
        return Changes()

    def admit(self, made: Provenance | None) -> tuple[Provenance, Changes]:
        """A new run's whole provenance, and how it differs from this command's other runs."""
        made = made or self.provenance
        changes = setting_changes(self._read, made) + conflicting_files(self._read, made)
        if made.folders == self.provenance.folders:
            self._read = _merged([self._read, made])
            made = _merged([self.provenance, made])
        return made, changes

    def _added_since(self, records: list[Record], now: Provenance) -> Changes:
        olds = _by_place(record.provenance for record in records)
        return min((added_files(old, now, self._replayed_files) for old in olds), key=bool)

    def _replays(
        self, results: DatasetResults, records: list[Record], job_of: Callable[[Record], Job | None]
    ) -> Iterator[Replay]:
        def cost(record: Record) -> tuple[object, ...]:
            is_timed = PROTOCOLS[record.key.protocol].is_timed
            return record.key.repeat, is_timed, record.start, record.seconds or 0

        runs = (
            (run, job)
            for record in sorted(records, key=cost)
            if (job := job_of(record))
            and (run := results.read_if_whole(self.setup.name, record.key))
        )
        if records[0].version:
            replays = [Replay.of(*each, self.provenance) for each in islice(runs, _CANDIDATES)]
            yield from sorted(replays, key=lambda replay: -replay.variety)
            return
        seconds = _UNRECORDED_SECONDS
        for run, job in islice(runs, 2 * _CANDIDATES):
            yield Replay.of(run, job, self.provenance, whole_within=seconds)
            if (seconds := seconds - (run.record.seconds or 0)) <= 0:
                return


def _by_place(all_made: Iterable[Provenance]) -> list[Provenance]:
    """One for each place that the tracker ran from, with all the files that it read there."""
    places: dict[tuple[str, ...], list[Provenance]] = {}
    for made in all_made:
        places.setdefault((made.spec, *made.folders), []).append(made)
    return [_merged(each) for each in places.values()]


def _merged(all_made: list[Provenance]) -> Provenance:
    outputs = dict.fromkeys(path for made in all_made for path in made.outputs)
    weights = {path: digest for made in all_made for path, digest in made.weights.items()}
    files = {path: digest for made in all_made for path, digest in made.files.items()}
    files = {path: files[path] for path in sorted(files.keys() - outputs.keys() - weights.keys())}
    return replace(all_made[-1], weights=weights, files=files, outputs=list(outputs))
