"""Scoring and comparing stored results."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from trackbench.arguments import Folder, Names, checked
from trackbench.evaluation.comparison import Comparison
from trackbench.evaluation.evaluation import Evaluation
from trackbench.evaluation.finding import Query, find_comparisons, find_evaluations
from trackbench.evaluation.gates import Gates, Verdict
from trackbench.reporting.content.rows import score_rows
from trackbench.reporting.render.text import as_data_frame
from trackbench.results.selection import match_trackers, resolve_tracker
from trackbench.results.store import Results

if TYPE_CHECKING:
    import pandas as pd


@checked
def score(
    dataset: Folder = None,
    *,
    trackers: Names = (),
    sequences: Names = (),
    protocol: str | None = None,
    by: Literal["sequence", "attribute", "frame"] | None = None,
    data: Folder = None,
    results: Folder = None,
) -> "pd.DataFrame":
    """Score stored results.

    Args:
        dataset: A benchmark's name or a folder. By default, every one that has results.
        trackers: Stored names, or patterns such as `dnf,*`. By default, all.
        sequences: By default, those that all the trackers have.
        protocol: By default, each that has results.
        by: `"sequence"` or `"attribute"` adds a row for each. `"frame"` gives a row a frame.
        data: The data root, if the data has moved.
        results: The results folder.

    Returns:
        The rows and columns of `trackbench score --format csv`.
    """
    query = Query(dataset, trackers, sequences, protocol, data, results)
    return as_frame(find_evaluations(query), by)


@checked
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
    """Whether stored tracker `a` is better than `b`: see the result's `verdict` and `sentence`.

    `measure` is a column of `score`, by default the ranking one. The other arguments are as there.
    """
    query = Query(dataset, (a, b), sequences, protocol, data, results)
    return find_comparisons(query, measure, one=True)[0]


def gated(
    floors: Iterable[str], baseline: str | None, max_drop: float | None, **selection: Any
) -> tuple[list[Evaluation], list[Verdict]]:
    """The selected scores, with the baseline's beside them, and what the gates say of them."""
    query = Query(**selection)
    beside = [baseline] if baseline and query.trackers else []
    evaluations = find_evaluations(replace(query, trackers=query.trackers + beside))
    names = list(dict.fromkeys(name for each in evaluations for name in each.entrants))
    if baseline:
        baseline = resolve_tracker(baseline, names)
    gates = Gates(floors, baseline, max_drop, names)
    only = [name for each in query.trackers for name in match_trackers([each], names) or [each]]
    if not (query.datasets and (gates.floors or baseline)):
        return evaluations, gates.judge(evaluations, only)
    # A dataset that the command names must not pass for want of results.
    verdicts = []
    for name in query.datasets:
        dataset = Results(query.results).dataset(name, query.data).dataset
        verdicts += gates.judge([e for e in evaluations if e.dataset.spec == dataset.spec], only)
    return evaluations, verdicts


def as_frame(evaluations: list[Evaluation], by: str | None) -> "pd.DataFrame":
    """The rows of `score --format csv`."""
    return as_data_frame([row for each in evaluations for row in score_rows(each, by)])
