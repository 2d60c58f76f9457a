"""Running, scoring and comparing from Python."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from trackbench.benchmarking import benchmark, prepared
from trackbench.errors import TrackbenchError
from trackbench.messages import note
from trackbench.reporting.rows import columns_of, score_rows
from trackbench.results.store import Results
from trackbench.running.session import RunSettings, named_trackers
from trackbench.scoring.comparison import Comparison
from trackbench.scoring.evaluation import Evaluation
from trackbench.scoring.finding import Query, compare_stored, find_evaluations

Names = str | Iterable[str]
Folder = str | Path | None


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
) -> pd.DataFrame:
    """Run tracker specs on a dataset, store the boxes, and return the scores.

    `settings` are those of `trackbench run`: protocol, seed, repeats, device, jobs, threads,
    timeout, memory_limit, cluster and overwrite. A run that fails is counted and flagged; a
    sequence that cannot be run at all raises, once the others are stored.
    """
    chosen = RunSettings(**settings)
    named = named_trackers(_as_list(trackers), _as_list(names))
    place = prepared(Results(results), dataset, data, _as_list(sequences))
    done = benchmark(place, named, _as_list(sequences), chosen)
    for problem in done.problems:
        note(problem)
    if len(done.problems) > sum(len(t.failures) for e in done.evaluations for t in e.trackers):
        raise TrackbenchError("\n".join(done.problems))
    return _as_frame(done.evaluations, by)


def score(
    dataset: Folder = None,
    *,
    trackers: Names = (),
    sequences: Names = (),
    protocol: str | None = None,
    by: str | None = None,
    data: Folder = None,
    results: Folder = None,
) -> pd.DataFrame:
    """The stored results' scores, with the columns of `trackbench score --format csv`."""
    query = _query(dataset, trackers, sequences, protocol, data, results)
    return _as_frame(find_evaluations(query), by)


def compare(
    a: str,
    b: str,
    dataset: Folder = None,
    *,
    measure: str | None = None,
    sequences: Names = (),
    protocol: str | None = None,
    data: Folder = None,
    results: Folder = None,
) -> Comparison:
    """Whether stored tracker `a` is better than `b`: see `.verdict` and `.sentence`."""
    return compare_stored(_query(dataset, (a, b), sequences, protocol, data, results), measure)


def _as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _query(
    dataset: Folder,
    trackers: Names,
    sequences: Names,
    protocol: str | None,
    data: Folder,
    results: Folder,
) -> Query:
    datasets = (dataset,) if dataset else ()
    return Query(datasets, (*_as_list(trackers),), (*_as_list(sequences),), protocol, data, results)


def _as_frame(evaluations: list[Evaluation], by: str | None) -> pd.DataFrame:
    rows = [row for evaluation in evaluations for row in score_rows(evaluation, by)]
    return pd.DataFrame(rows, columns=columns_of(rows))
