"""Scores as tables of text, for people to read."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from trackbench.datasets import Dataset
from trackbench.datasets.names import bare_name
from trackbench.evaluation.comparison import Comparison
from trackbench.evaluation.evaluation import Evaluation
from trackbench.messages import counted, listed
from trackbench.reporting.rows import flags_of
from trackbench.scoring.measure import Measure
from trackbench.scoring.statistics import FEWEST_SEQUENCES, Score


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    text_columns: int = 1
    """The leading columns that are set to the left."""


def number(value: float, measure: Measure) -> str:
    return "" if math.isnan(value) else f"{value:.{measure.decimals}f}"


def with_interval(ratio: Score, measure: Measure) -> str:
    value, interval = number(ratio.value(), measure), ratio.interval()
    if interval is None or not value:
        return value
    return f"{value} [{number(interval.low, measure)}, {number(interval.high, measure)}]"


def printed_name(dataset: Dataset, names: Mapping[str, str]) -> str:
    """As papers spell a benchmark, unless `names` has another spelling."""
    if dataset.name in names or dataset.spec != dataset.name or dataset.synthetic:
        return names.get(dataset.name, dataset.name)
    is_named = bare_name(dataset.title) == bare_name(dataset.name)
    return dataset.title if is_named else dataset.name.upper()


def printed_title(evaluation: Evaluation, names: Mapping[str, str]) -> str:
    dataset = evaluation.dataset
    return printed_name(dataset, names) + evaluation.title.removeprefix(dataset.name)


def score_tables(evaluation: Evaluation, by: str | None) -> list[Table]:
    breakdowns = {"sequence": sequence_table, "attribute": attribute_table}
    return [ranking_table(evaluation), *([breakdowns[by](evaluation)] if by else [])]


def ranking_table(evaluation: Evaluation) -> Table:
    trackers = evaluation.trackers
    rank_of = {tracker.name: rank for rank, tracker in enumerate(trackers, 1)}
    columns = {"#": list(map(str, rank_of.values())), "Tracker": list(rank_of)}
    # What qualifies the ranking measure stands next to it.
    columns |= {evaluation.headline.title: [], "Tied with": [], "Seeds": [], "Flags": []}
    for measure in evaluation.shown:
        ratios = [evaluation.score(tracker, measure) for tracker in trackers]
        columns[measure.title] = [
            with_interval(r, measure)
            if measure in evaluation.measures
            else number(r.value(), measure)
            for r in ratios
        ]
    scored, frames = sum(evaluation.scored_frames), sum(evaluation.lengths)
    notes = [f"{scored:,} of {counted(frames, 'frame')} are scored."]
    headline = evaluation.headline
    if evaluation.has_intervals:
        notes.append("Brackets hold 95% intervals, by a bootstrap over videos.")
        columns["Tied with"] = [_spans([rank_of[t] for t in evaluation.ties[n]]) for n in rank_of]
        if any(columns["Tied with"]):
            notes.append(f"Tied with: the ranks whose {headline.title} cannot be told from this.")
    if any(tracker.repeats > 1 for tracker in trackers):
        spreads = [evaluation.score(tracker, headline).seed_spread() for tracker in trackers]
        columns["Seeds"] = [
            f"{tracker.repeats}, sd {number(spread, headline)}" if tracker.repeats > 1 else "1"
            for tracker, spread in zip(trackers, spreads, strict=True)
        ]
        notes.append(f"Seeds: how many are averaged, and the spread of {headline.title} over them.")
    speeds = zip(trackers, columns["fps"], strict=True)
    if foreign := [t.name for t, fps in speeds if fps and t.provenance.imported_from]:
        notes.append(f"The fps of {listed(foreign)} is as published, from another machine.")
    columns["Flags"] = [flags_of(tracker, set(evaluation.sequences)) for tracker in trackers]
    filled = {title: cells for title, cells in columns.items() if any(cells)}
    rows = [list(row) for row in zip(*filled.values(), strict=True)]
    return Table(evaluation.title, list(filled), rows, notes + evaluation.notes, text_columns=2)


def sequence_table(evaluation: Evaluation) -> Table:
    measure, trackers = evaluation.headline, evaluation.trackers
    scores = [evaluation.score(tracker, measure).by_sequence() for tracker in trackers]
    flagged = [set().union(*tracker.flagged.values()) for tracker in trackers]
    rows = [
        [
            name,
            str(evaluation.scored_frames[index]),
            *(
                number(values[index], measure) + (f" ({flags_of(t, {name})})" if name in f else "")
                for t, values, f in zip(trackers, scores, flagged, strict=True)
            ),
        ]
        for index, name in enumerate(evaluation.sequences)
    ]
    header = ["Sequence", "Scored frames", *(tracker.name for tracker in trackers)]
    return Table(f"{evaluation.title}: {measure.title} by sequence", header, rows)


def attribute_title(evaluation: Evaluation, attribute: str) -> str:
    meaning = evaluation.dataset.attribute_names.get(attribute, attribute)
    return f"{meaning} ({attribute})" if attribute.isupper() and meaning != attribute else meaning


def attribute_table(evaluation: Evaluation) -> Table:
    measure, trackers = evaluation.headline, evaluation.trackers
    rows = [
        [
            attribute_title(evaluation, attribute),
            str(members.sum()),
            *(with_interval(evaluation.score(t, measure, attribute), measure) for t in trackers),
        ]
        for attribute, members in evaluation.attributes.items()
    ]
    notes = [] if rows else [f"These sequences of {evaluation.dataset.name} have no attributes."]
    if any(members.sum() < FEWEST_SEQUENCES for members in evaluation.attributes.values()):
        notes.append(f"An attribute with under {FEWEST_SEQUENCES} sequences has no interval.")
    header = ["Attribute", "Sequences", *(tracker.name for tracker in trackers)]
    return Table(f"{evaluation.title}: {measure.title} by attribute", header, rows, notes)


def comparison_table(comparison: Comparison, most: int = 10) -> Table:
    measure = comparison.measure

    def row(name: str, a: float, b: float) -> list[str]:
        gap = "" if math.isnan(a - b) else f"{a - b:+.{measure.decimals}f}"
        return [name, number(a, measure), number(b, measure), gap]

    widest = [row(name, *scores) for name, scores in list(comparison.by_sequence.items())[:most]]
    draws = len(comparison.by_sequence) - comparison.wins - comparison.losses
    return Table(
        f"{comparison.title}: {measure.title}, and the sequences that differ most",
        ["Sequence", comparison.a, comparison.b, "Difference"],
        [row("ALL", comparison.score_a, comparison.score_b), *widest],
        [
            *comparison.notes,
            f"{comparison.a} wins on {counted(comparison.wins, 'sequence')}, loses on "
            f"{comparison.losses} and draws on {draws}.",
            comparison.sentence,
        ],
    )


def _spans(numbers: list[int]) -> str:
    """1, 2, 3, 5 as "1-3, 5"."""
    firsts = [n for n in numbers if n - 1 not in numbers]
    lasts = [n for n in numbers if n + 1 not in numbers]
    return ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))
