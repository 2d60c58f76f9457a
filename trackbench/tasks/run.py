"""A whole run from start to finish: get the data, run, score, judge, and write `scores.csv`."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from trackbench.arguments import Folder, Names, Paths, as_list, checked
from trackbench.datasets import require_sequences
from trackbench.errors import TrackbenchError, UsageError
from trackbench.evaluation.evaluation import Evaluation
from trackbench.evaluation.finding import evaluate
from trackbench.evaluation.gates import Gates, Verdict
from trackbench.exchange.exporting import write_submission
from trackbench.fetching.fetch import fetch_if_needed
from trackbench.loading.specs import format_value
from trackbench.messages import note
from trackbench.results.selection import NothingToScoreError, resolve_tracker, stored_runs
from trackbench.results.store import DatasetResults, Results
from trackbench.running.plan import StaleResultsError, is_worth_keeping
from trackbench.running.session import RunSummary, Session, session
from trackbench.running.settings import RunSettings, named_trackers
from trackbench.tasks.score import as_frame
from trackbench.tasks.scorefile import write_scores

if TYPE_CHECKING:
    import pandas as pd


class Place(NamedTuple):
    """A dataset's results, and the sequences to run."""

    results: DatasetResults
    sequences: list[str]


@dataclass
class Benchmarked:
    evaluations: list[Evaluation] = field(default_factory=list)
    """Of these trackers and any baseline, on these sequences."""
    verdicts: list[Verdict] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    """A message for each run that a tracker failed."""
    faults: list[str] = field(default_factory=list)
    """A message for each sequence or dataset that could not be run."""


@checked
def run(
    trackers: object,
    dataset: Paths,
    *,
    sequences: Names = (),
    names: Names = (),
    grid: Mapping[str, Any] | Names = (),
    fail_under: float | str | Mapping[str, float] | Iterable[float | str] = (),
    baseline: str | None = None,
    max_drop: float | None = None,
    by: Literal["sequence", "attribute", "frame"] | None = None,
    data: Folder = None,
    results: Folder = None,
    **settings: Any,
) -> "pd.DataFrame":
    """Run trackers on one dataset or several, store the boxes, and return the scores.

    A tracker is a spec, a class, or a function that builds one. `settings` are the other options
    of `trackbench run`: protocol, fps, seed, repeats, device, jobs, threads, timeout,
    memory_limit, cluster, overwrite and debug. A run that fails is counted and flagged. A gate
    that fails, or a sequence that cannot be run at all, raises once the rest is stored.
    """
    if isinstance(grid, Mapping):
        grid = [f"{key}={','.join(map(format_value, as_list(v)))}" for key, v in grid.items()]
    if isinstance(fail_under, Mapping):
        fail_under = [f"{subject}={value}" for subject, value in fail_under.items()]
    which = trackers, names, grid, dataset, sequences, data, results
    with benchmark(*which, fail_under, baseline, max_drop, **settings) as done:
        for message in (*done.failures, *map(str, done.verdicts)):
            note(message)
        if problems := [*done.faults, *(str(each) for each in done.verdicts if not each.passed)]:
            raise TrackbenchError("\n".join(problems))
        return as_frame(done.evaluations, by)


def prepared(
    store: Results, dataset: str | Path, data: str | Path | None, sequences: list[str]
) -> DatasetResults:
    """The dataset's place in the results, once its data is at hand."""
    found = store.dataset(dataset, data, prefer_frames=True).dataset
    return DatasetResults(store.root, require_sequences(fetch_if_needed(found, sequences)))


def _places(
    store: Results, datasets: list[str | Path], data: Folder, sequences: list[str]
) -> list[Place]:
    """Among several datasets, each takes those of the named sequences that it holds."""
    if not datasets:
        raise UsageError("Name at least one dataset.")
    shares = [sequences] * len(datasets)
    if sequences and len(datasets) > 1:
        found = [store.dataset(name, data, prefer_frames=True).dataset for name in datasets]
        shares = [[spelling for spelling in sequences if each.match(spelling)] for each in found]
        unknown = [spelling for spelling in sequences if not any(spelling in s for s in shares)]
        for each, share in zip(found, shares, strict=True):
            each.select(unknown or share or sequences)
    places: dict[str, Place] = {}
    for name, share in zip(datasets, shares, strict=True):
        place = prepared(store, name, data, share)
        for other, _ in places.values():
            if other.folder == place.folder and other.dataset.folder != place.dataset.folder:
                raise UsageError(
                    f"{other.dataset.folder} and {place.dataset.folder} would share {place.folder}."
                    " Rename one, or run them with different --results."
                )
        places[place.dataset.spec] = Place(place, place.dataset.select(share))
    return list(places.values())


@checked
@contextmanager
def benchmark(
    trackers: object,
    names: Names,
    grid: Names,
    datasets: Paths,
    sequences: Names,
    data: Folder,
    results: Folder,
    floors: float | str | Iterable[float | str],
    baseline: str | None,
    max_drop: float | None,
    **options: object,
) -> Iterator[Benchmarked]:
    """Takes the options of `trackbench run`. Its runs can be read until the block ends."""
    settings = RunSettings.of(options)
    named = named_trackers(as_list(trackers), as_list(names), as_list(grid))
    gates = Gates(map(str, as_list(floors)), baseline, max_drop, list(named))
    places = _places(Results(results), as_list(datasets), data, as_list(sequences))
    if baseline and settings.debug:
        raise UsageError("--debug cannot go with --baseline.")
    for place in places if baseline else ():
        resolve_tracker(str(baseline), list({*named, *place.results.trackers()}))
    done, needs_speed = Benchmarked(), gates.need_speed(settings.chosen_protocol())
    with _sparing_stored(places, named, settings) as places:
        with session(named, settings) as running:
            for place in places:
                try:
                    summary = running.run(*place, needs_speed=needs_speed)
                except StaleResultsError as error:
                    if len(places) == 1:
                        raise
                    note(str(error))
                    summary = RunSummary([], faults=[str(error)])
                where = f"{place.results.dataset.name}: " if len(places) > 1 else ""
                done.failures += [where + message for message in summary.failures]
                done.faults += [where + message for message in summary.faults]
                _score(done, place, summary, running, gates)
            done.faults += running.refused.values()
        yield done


def _score(
    done: Benchmarked, place: Place, summary: RunSummary, running: Session, gates: Gates
) -> None:
    results, asked = place
    trackers = [version.setup.name for version in running.versions]

    def scores(names: list[str], sequences: list[str]) -> list[Evaluation]:
        try:
            return evaluate(results, names, sequences, running.protocol.name)
        except NothingToScoreError:
            if not (summary.faults or summary.failures):
                raise
            return []

    judged: list[Evaluation] = []
    if summary.sequences and results.dataset.rules.withheld:
        for name, runs in stored_runs(results, trackers).items():
            archive = write_submission(results, name, runs.keys, results.submission_path(name))
            note(f"The archive to submit is {archive}.")
    elif summary.sequences:
        if gates.baseline:
            baseline = resolve_tracker(gates.baseline, list({*trackers, *results.trackers()}))
            gates = copy(gates)  # a pattern may match another tracker on the next dataset
            gates.baseline = baseline
        judged = scores([*trackers, *filter(None, [gates.baseline])], summary.sequences)
        done.evaluations += judged
        if summary.faults and (gates.floors or gates.baseline):  # what was not run is lacking
            judged = scores(trackers, asked)
        write_scores(results)
    done.verdicts += gates.judge(judged, trackers)


@contextmanager
def _sparing_stored(
    places: list[Place], trackers: Iterable[str], settings: RunSettings
) -> Iterator[list[Place]]:
    """Debugging runs everything again, but replaces no real result unasked."""
    stored = (
        record
        for results, _ in places
        for name in trackers
        for record in results.records(name, skip_damaged=True)
    )
    if not settings.debug or settings.overwrite or not any(map(is_worth_keeping, stored)):
        yield places
        return
    note("The stored results stay as they are, and those of this --debug run are not kept.")
    with tempfile.TemporaryDirectory() as scratch:
        yield [Place(DatasetResults(Path(scratch), each.dataset), names) for each, names in places]
