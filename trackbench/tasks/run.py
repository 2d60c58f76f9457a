"""A whole run from start to finish: get the data, run, score, and write `scores.csv`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trackbench.datasets import require_sequences
from trackbench.errors import TrackbenchError, UsageError
from trackbench.evaluation.evaluation import Evaluation
from trackbench.evaluation.finding import evaluate
from trackbench.exchange.exporting import write_submission
from trackbench.fetching import fetch_if_needed
from trackbench.io.files import safe_name, write_text
from trackbench.messages import note
from trackbench.reporting.rows import as_csv, score_rows
from trackbench.results.selection import NothingToScoreError, stored_runs
from trackbench.results.store import DatasetResults, Results
from trackbench.running.session import RunSettings, named_trackers, run_trackers
from trackbench.tasks.score import Folder, Names, as_frame, as_list

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class Benchmarked:
    results: DatasetResults
    sequences: list[str]
    problems: list[str]
    """A message for each run that failed or could not be made."""
    evaluations: list[Evaluation] = field(default_factory=list)
    """Of these trackers on these sequences. Empty where nothing can be scored."""


def run(
    trackers: Names,
    dataset: str | Path,
    *,
    sequences: Names = (),
    names: Names = (),
    by: str | None = None,
    data: Folder = None,
    results: Folder = None,
    **settings: Any,
) -> "pd.DataFrame":
    """Run tracker specs on a dataset, store the boxes, and return the scores.

    `settings` are those of `trackbench run`: protocol, seed, repeats, device, jobs, threads,
    timeout, memory_limit, cluster and overwrite. A run that fails is counted and flagged; a
    sequence that cannot be run at all raises, once the others are stored.
    """
    chosen = RunSettings(**settings)
    named = named_trackers(as_list(trackers), as_list(names))
    place = prepared(Results(results), dataset, data, as_list(sequences))
    done = benchmark(place, named, as_list(sequences), chosen)
    for problem in done.problems:
        note(problem)
    if len(done.problems) > sum(len(t.failures) for e in done.evaluations for t in e.trackers):
        raise TrackbenchError("\n".join(done.problems))
    return as_frame(done.evaluations, by)


def prepared(
    store: Results, dataset: str | Path, data: str | Path | None, sequences: list[str]
) -> DatasetResults:
    """The dataset's place in the results, once its data is at hand."""
    found = store.dataset(dataset, data, prefer_frames=True).dataset
    return DatasetResults(store.root, require_sequences(fetch_if_needed(found, sequences)))


def benchmark(
    results: DatasetResults, trackers: dict[str, str], sequences: list[str], settings: RunSettings
) -> Benchmarked:
    if not trackers:
        raise UsageError("Name at least one tracker.")
    summary = run_trackers(results, trackers, results.dataset.select(sequences), settings)
    done = Benchmarked(results, summary.sequences, summary.problems)
    stored = stored_runs(results, list(trackers))
    if results.dataset.rules.withheld:
        for name, runs in stored.items():
            path = results.tracker_folder(name) / f"{safe_name(name)}.zip"
            note(f"The archive to submit is {write_submission(results, name, runs.keys, path)}.")
        return done
    try:
        done.evaluations = evaluate(results, stored, done.sequences, settings.protocol)
    except NothingToScoreError:
        if not done.problems:
            raise
    write_scores(results)
    return done


def write_scores(results: DatasetResults) -> None:
    """Every stored tracker's scores, whole and by sequence, for the whole of the benchmark."""
    dataset = results.dataset
    if dataset.name != dataset.stored_as:
        whole = Results(results.root).dataset(dataset.stored_as, dataset.data_root)
        results = whole if set(dataset.names) <= set(whole.dataset.names) else results
    try:
        evaluations = evaluate(results, stored_runs(results, results.trackers()), [], None)
    except TrackbenchError as error:
        # Another tracker's damaged files must not hide this run's own scores.
        note(f"scores.csv was not updated: {error}")
        return
    rows = [row for evaluation in evaluations for row in score_rows(evaluation, "sequence")]
    write_text(results.folder / "scores.csv", as_csv(rows))
