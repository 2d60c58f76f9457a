"""One tracker as it is now, and whether stored runs came from the same version of it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from trackbench.messages import counted, listed, note
from trackbench.results.run import Provenance, Record
from trackbench.running.executors.local import Executor
from trackbench.running.staleness import changes as compared
from trackbench.running.staleness.changes import Changes
from trackbench.running.staleness.replay import Replay
from trackbench.running.workers.job import Description, TrackerSetup

_USUAL, _IN_DOUBT = (1, 2.0), (10, 60.0)
"""Replays go on until there are this many, and then while they fit into these seconds."""
_SECONDS_TO_START, _SECONDS_TO_DECODE = 0.1, 0.002


class Version:
    def __init__(self, setup: TrackerSetup, description: Description, executor: Executor) -> None:
        self.setup = setup
        self.description = description
        self.provenance = description.provenance
        self._executor = executor
        self._read = self.provenance
        """With every file that this command's runs have read."""
        self._replayed_files: set[str] = set()

    def recorded_changes(self, records: list[Record]) -> Changes:
        """What the records of one version show to have changed, with no replay."""
        changes = Changes()
        for old in self._by_place(records):
            changes += compared.setting_changes(old, self.provenance)
            changes += compared.changed_files(old, self.provenance)
        return changes or self._added_since(records, self.provenance)

    def replayed_changes(
        self, records: list[Record], replay_of: Callable[[Record], Replay | None]
    ) -> Changes:
        """Replay some of one version's runs, in the order given but for those in doubt.

        `replay_of` gives None for a run whose data is no longer as it was.
        """
        doubts = {record.key: self._doubts(record) for record in records}
        if reasons := list(dict.fromkeys(each for found in doubts.values() for each in found)):
            note(f"{self.setup.name}: replaying more runs, since these differ: {listed(reasons)}.")
        least, allowed = _IN_DOUBT if reasons else _USUAL
        agreed, seconds = 0, 0.0
        for record in sorted(records, key=lambda record: not doubts[record.key]):
            cost = (record.seconds or 0) + _SECONDS_TO_START
            if agreed >= least and seconds + cost > allowed:
                continue
            replay = replay_of(record)
            first = replay and self._executor.run_alone(replay.job)
            if not (replay and first) or first.no_data:
                continue
            if first.provenance:
                if added := self._added_since(records, first.provenance):
                    return added
                self._replayed_files.update(first.provenance.dependencies)
            again = partial(self._executor.run_alone, replay.job, afresh=True)
            if reason := replay.disagreement(first, again):
                return Changes([reason])
            agreed, seconds = agreed + 1, seconds + cost + _SECONDS_TO_DECODE * replay.job.length
        if not agreed:
            return Changes(["none of them can be replayed to show that the tracker is the same"])
        note(f"{self.setup.name}: {counted(agreed, 'stored run')} replayed, with the same boxes.")
        # From here on, an edit to a file that the stored runs read stops the command.
        in_place = [old for old in self._by_place(records) if old.folders == self._read.folders]
        self._read = _merged([*in_place, self._read])
        return Changes()

    def admit(self, made: Provenance | None) -> tuple[Provenance, Changes]:
        """A new run's whole provenance, and how it differs from this command's other runs."""
        made = made or self.provenance
        changes = compared.setting_changes(self._read, made)
        changes += compared.conflicting_files(self._read, made)
        if made.folders == self.provenance.folders:
            self._read = _merged([self._read, made])
            made = _merged([self.provenance, made])
        return made, changes

    def _doubts(self, record: Record) -> list[str]:
        """Differences that may or may not change a box."""
        old, new, variables = record.provenance, self.provenance, self.description.variables
        return [
            *(f"${name}" for name, was in old.variables.items() if variables.get(name, "") != was),
            *(name for name, was in old.versions.items() if new.versions.get(name, was) != was),
            *compared.changed_outputs(old, new),
        ]

    def _added_since(self, records: list[Record], now: Provenance) -> Changes:
        olds = self._by_place(records)
        return min((compared.added_files(old, now, self._replayed_files) for old in olds), key=bool)

    def _by_place(self, records: Iterable[Record]) -> list[Provenance]:
        """One for each place that the tracker ran from, with all the files that it read there."""
        places: dict[tuple[str, ...], list[Provenance]] = {}
        for made in (record.provenance for record in records):
            places.setdefault((made.spec, *made.folders), []).append(made)
        merged = [_merged(each) for each in places.values()]
        outputs = [path for made in merged for path in made.outputs]
        return [
            compared.up_to_date(replace(old, outputs=outputs), self.provenance) for old in merged
        ]


def _merged(all_made: list[Provenance]) -> Provenance:
    outputs = dict.fromkeys(path for made in all_made for path in made.outputs)
    weights = {path: digest for made in all_made for path, digest in made.weights.items()}
    files = {path: digest for made in all_made for path, digest in made.files.items()}
    files = {path: files[path] for path in sorted(files.keys() - weights.keys())}
    return replace(all_made[-1], weights=weights, files=files, outputs=list(outputs))
