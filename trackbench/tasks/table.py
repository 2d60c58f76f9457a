"""Making a paper's table from stored results and quoted ones."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from trackbench.arguments import Folder, Names, Paths, Rule, as_list, checked
from trackbench.datasets.stress.dataset import StressedSet
from trackbench.errors import TrackbenchError, UsageError
from trackbench.evaluation.evaluation import Evaluation
from trackbench.evaluation.finding import Query, find_evaluations
from trackbench.io.files import write_file
from trackbench.messages import note
from trackbench.reporting.content.paper import columns as paper
from trackbench.reporting.content.paper.leaderboard import Leaderboard
from trackbench.reporting.content.paper.quoted import Quote, read_quotes
from trackbench.reporting.content.scores import printed_name
from trackbench.reporting.render.text import PaperTable
from trackbench.results.run import Provenance
from trackbench.results.selection import resolve_tracker, resolve_trackers
from trackbench.results.store import Results
from trackbench.tasks.choices import guard, renamed, trackers_of

_LABEL = Rule(re.compile(r"[\w:./+-]+", re.ASCII).fullmatch, "letters, digits and : . - _")
FORMS = {".tex": "latex", ".md": "markdown", ".csv": "csv", ".json": "json"}


@checked
def table(
    datasets: Paths = (),
    measures: Names = (),
    *,
    trackers: Names = (),
    sequences: Names = (),
    protocols: Names = (),
    quote: Paths = (),
    baseline: str | None = None,
    highlight: Names = (),
    rename: Mapping[str, str] | None = None,
    percent: bool = False,
    intervals: bool = False,
    caption: str | None = None,
    label: Annotated[str, _LABEL] | None = None,
    output: Folder = None,
    data: Folder = None,
    results: Folder = None,
) -> PaperTable:
    """Trackers by benchmarks: see `.latex`, `.markdown`, `.csv` and `.frame`.

    `output` ends in .tex, .md, .csv or .json.
    """
    if output and Path(output).suffix.lower() not in FORMS:
        raise UsageError(f"{output} must end in one of {', '.join(FORMS)}.")
    files, chosen = list(dict.fromkeys(map(Path, as_list(quote)))), as_list(trackers)
    chosen += [baseline] if baseline and chosen else []
    query = Query(datasets, chosen, sequences, None, data, results)
    quotes = [each for path in files for each in read_quotes(path)]
    order, only_quoted = _datasets(query, quotes)
    stored = [given for given, name in order.items() if name not in only_quoted]
    if order and not stored:
        raise UsageError("Name at least one dataset that has stored results.")
    found = _evaluations(replace(query, datasets=stored), as_list(protocols))
    everyone = [*trackers_of(found), *(each.tracker for each in quotes)]
    names = renamed(rename, [*(each.dataset.name for each in found), *only_quoted], everyone)

    spellings, columns = as_list(measures), []
    for name in dict.fromkeys(each.dataset.name for each in found):
        group = [each for each in found if each.dataset.name == name]
        group = group if protocols else [_best_protocol(group, spellings)]
        columns += paper.scored_columns(group, quotes, spellings, names)
    for name, heading in only_quoted.items():
        columns += paper.quoted_columns(name, name, names.get(name, heading), quotes, spellings)
    paper.check_measures(spellings, columns, found)
    for name in order.values():
        if not any(column.dataset == name for column in columns):
            raise TrackbenchError(f"{name} has no results for these trackers and measures.")
    columns.sort(key=lambda column: [column.dataset != name for name in order.values()])
    evaluations = list(dict.fromkeys(each.evaluation for each in columns if each.evaluation))
    _remark_on(evaluations)
    board = Leaderboard(
        columns,
        paper.paper_rows(quotes, columns),
        names,
        frozenset(resolve_trackers(as_list(highlight), everyone)),
        resolve_tracker(baseline, trackers_of(evaluations)) if baseline else None,
        percent,
        intervals,
    )
    made = PaperTable(*board.table(caption, label))
    if output:
        guard([Path(output)], found, *files)
        write_file(Path(output), getattr(made, FORMS[Path(output).suffix.lower()]))
    return made


def _datasets(query: Query, quotes: list[Quote]) -> tuple[dict[str | Path, str], dict[str, str]]:
    """The name of each dataset asked for; and the headings of those that only quotes can fill."""
    names, only_quoted = {}, {}
    spellings = [score.dataset for quote in quotes for score in quote.scores]
    for given in query.datasets:
        quoted = [name for name in spellings if paper.is_same(name, str(given))]
        try:
            place = Results(query.results).dataset(given, query.data)
        except UsageError:
            if not quoted:
                raise
            # We have no reader for it.
            names[given], only_quoted[str(given)] = str(given), paper.fit_to_print(quoted[0])
            continue
        names[given] = place.dataset.name
        if quoted and (place.dataset.rules.withheld or not place.trackers()):
            only_quoted[place.dataset.name] = printed_name(place.dataset, {})
    return names, only_quoted


def _evaluations(query: Query, protocols: list[str]) -> list[Evaluation]:
    """Stressed sets count only when they are named."""
    queries = [replace(query, protocol=each) for each in dict.fromkeys(protocols)] or [query]
    found = [evaluation for each in queries for evaluation in find_evaluations(each)]
    unstressed = [each for each in found if not isinstance(each.dataset, StressedSet)]
    return found if query.datasets else unstressed or found


def _best_protocol(group: list[Evaluation], measures: list[str]) -> Evaluation:
    """Of one dataset's protocols, the first that has most of the measures."""
    name = group[0].dataset.name
    best = max(group, key=lambda e: len(paper.wanted(measures, name, e.all_measures.values())))
    if rest := ", ".join(each.protocol.name for each in group if each is not best):
        note(f"{name} is shown under {best.protocol.name}. --protocol also offers {rest}.")
    return best


def _remark_on(evaluations: list[Evaluation]) -> None:
    first: dict[str, tuple[Evaluation, Provenance]] = {}
    for evaluation in evaluations:
        for remark in evaluation.notes:
            note(f"{evaluation.dataset.name}: {remark}")
        for tracker in evaluation.trackers:
            other, made = first.setdefault(tracker.name, (evaluation, tracker.provenance))
            if _differ(made, tracker.provenance):
                where = f"{other.dataset.name} and on {evaluation.dataset.name}"
                note(f"{tracker.name} ran with different options, code or weights on {where}.")


def _differ(a: Provenance, b: Provenance) -> bool:
    """A file that only one of them read is no change: other data may take another path."""
    if a.imported_from or b.imported_from:
        return False
    changed = any(b.dependencies.get(path, was) != was for path, was in a.dependencies.items())
    return changed or (a.options, a.code, a.definition) != (b.options, b.code, b.definition)
