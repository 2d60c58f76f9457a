"""Which benchmarks and measures a paper's table has, and each tracker's value in them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from trackbench.datasets import Rules
from trackbench.datasets.catalogue import ALIASES, bare_name
from trackbench.errors import DataError, UsageError
from trackbench.evaluation.evaluation import Evaluation, TrackerScores
from trackbench.messages import listed, note
from trackbench.protocols import PROTOCOLS
from trackbench.reporting.content.paper.quoted import Quote, QuotedScore
from trackbench.reporting.content.scores import printed_name
from trackbench.scoring.measure import SHARE, Measure

_ARROWS = "↑↓"


class ScoreColumn(NamedTuple):
    """One measure on one benchmark."""

    dataset: str
    place: str
    """The dataset, with the protocol where the table has it under several."""
    group: str
    """The heading over the benchmark's columns."""
    measure: Measure
    evaluation: Evaluation | None = None
    """None where every value is quoted, as for a benchmark that only its server can score."""
    coverage: str = ""
    """Such as "33 of 100", where only a part of the benchmark is scored."""
    is_ranked: bool = True
    """False for a quoted measure of which we don't know whether higher is better."""

    @property
    def key(self) -> str:
        return f"{self.place}:{self.measure.name}"


@dataclass(eq=False)
class PaperRow:
    """A tracker. One that was scored here may also have quoted values, in columns that it lacks."""

    name: str
    scored: dict[str, TrackerScores] = field(default_factory=dict)
    values: dict[str, float] = field(default_factory=dict)
    """Both go by the columns' keys. A value in a column that is not `scored` is quoted."""
    quote: Quote = field(default_factory=lambda: Quote("", "", ""))


def scored_columns(
    evaluations: list[Evaluation], quotes: list[Quote], measures: list[str], names: dict[str, str]
) -> list[ScoreColumn]:
    """One dataset's columns under each evaluation, followed by quoted measures that it lacks.

    Without `measures`, they are the benchmark's own.
    """
    columns = []
    for evaluation in evaluations:
        dataset, count = evaluation.dataset, len(evaluation.sequences)
        place, group = dataset.name, printed_name(dataset, names)
        if len(evaluations) > 1:
            place += f":{evaluation.protocol.name}"
            group += f" {evaluation.protocol.name.upper()}"
        coverage = dataset.coverage(count) if count < max(dataset.total or 0, len(dataset)) else ""
        heading = f"{group} ({coverage})" if coverage else group
        known = list(evaluation.all_measures.values())
        for measure in wanted(measures, dataset.name, known) if measures else evaluation.measures:
            columns.append(ScoreColumn(dataset.name, place, heading, measure, evaluation, coverage))
        quoted = quoted_columns(dataset.name, place, group, quotes, measures)
        columns += [each for each in quoted if not wanted([each.measure.name], "", known)]
    return columns


def quoted_columns(
    dataset: str, place: str, group: str, quotes: list[Quote], measures: list[str]
) -> list[ScoreColumn]:
    """A column for each measure that is quoted at this place, if `measures` is empty or has it."""
    scores = [s for quote in quotes for s in quote.scores if is_same(s.dataset, place)]
    ours = [m for each in PROTOCOLS.values() for m in each.scoresheet(Rules(), []).measures]
    columns: list[ScoreColumn] = []
    for score in scores:
        if not any(_belongs(score, column) for column in columns):
            known = wanted([score.measure], "", ours)
            # VOT's robustness is better low under one protocol, and high under another.
            is_known = len({measure.higher_is_better for measure in known}) == 1
            measure = known[0] if is_known else _foreign(score.measure, scores)
            is_ranked = is_known or score.measure.endswith(tuple(_ARROWS))
            columns.append(ScoreColumn(dataset, place, group, measure, is_ranked=is_ranked))
    return [each for each in columns if not measures or wanted(measures, dataset, [each.measure])]


def fit_to_print(heading: str) -> str:
    """The user's spelling. One like `ope_score` or `auc` becomes `Ope score` or `AUC`."""
    words = heading.replace("_", " ").strip()
    return words if not words.islower() else words.upper() if len(words) < 4 else words.capitalize()


def wanted(spellings: list[str], dataset: str, known: Iterable[Measure]) -> list[Measure]:
    """Those of the known measures that `[DATASET:]MEASURE` asks for on this dataset."""
    parts, known = [spelling.rpartition(":") for spelling in spellings], list(known)
    mine = [name for only, _, name in parts if not only or is_same(only, dataset)]
    return list(dict.fromkeys(m for name in mine for m in known if _is_called(m, name)))


def check_measures(
    spellings: list[str], columns: list[ScoreColumn], found: list[Evaluation]
) -> None:
    """Refuse a measure that gave no column."""
    for spelling in spellings:
        if not any(wanted([spelling], c.dataset, [c.measure]) for c in columns):
            known = ", ".join(dict.fromkeys(name for each in found for name in each.all_measures))
            raise UsageError(f"No dataset here has the measure {spelling!r}. Choose from {known}.")


def paper_rows(quotes: list[Quote], columns: list[ScoreColumn]) -> list[PaperRow]:
    """A quote joins the stored tracker of its name if it only fills gaps, and else gets a row."""
    stored: dict[str, PaperRow] = {}
    for each in columns:
        if each.evaluation:
            for tracker in each.evaluation.trackers:
                row = stored.setdefault(tracker.name, PaperRow(tracker.name))
                row.scored[each.key] = tracker
                row.values[each.key] = each.evaluation.score(tracker, each.measure).value()
    rows, unused = list(stored.values()), []
    for quote in quotes:
        values: dict[str, float] = {}
        for score in quote.scores:
            column = next((each for each in columns if _belongs(score, each)), None)
            if column is None:
                unused.append(f"{score.dataset}:{score.measure}")
            elif values.setdefault(column.key, value := _scaled(score, column.measure)) != value:
                raise DataError(f"{score.where}: {quote.tracker} has another {column.key} above.")
        same = stored.get(quote.tracker)
        if same and not same.quote.tracker and same.values.keys().isdisjoint(values):
            same.values, same.quote = same.values | values, quote
        elif values:
            rows.append(PaperRow(quote.tracker, {}, values, quote))
    if unused:
        note(f"Quoted, but not in this table: {listed(list(dict.fromkeys(unused)), 10)}.")
    return rows


def is_same(a: str, b: str) -> bool:
    """Whatever the letter case and separators, and by any of a benchmark's names."""
    return len({bare_name(ALIASES.get(bare_name(name), name)) for name in (a, b)}) == 1


def _foreign(spelling: str, scores: list[QuotedScore]) -> Measure:
    """A measure that is only quoted. Its values print as they were typed."""
    name = spelling.rstrip(f"{_ARROWS} ")
    mine = [score for score in scores if score.measure == spelling]
    is_share = all(score.is_percent for score in mine)
    return Measure(
        name,
        fit_to_print(name),
        lambda run: (),
        higher_is_better=not spelling.endswith("↓"),
        decimals=3 if is_share else max(len(score.digits.partition(".")[2]) for score in mine),
        unit=SHARE if is_share else "",
    )


def _is_called(measure: Measure, name: str) -> bool:
    name = name.rstrip(f"{_ARROWS} ")
    return is_same(name, measure.name) or is_same(name, measure.title)


def _belongs(score: QuotedScore, column: ScoreColumn) -> bool:
    return is_same(score.dataset, column.place) and _is_called(column.measure, score.measure)


def _scaled(score: QuotedScore, measure: Measure) -> float:
    """A share above 1 is a percentage. Where low is good, 0.8 could be one too, so it needs a %."""
    value = float(score.digits)
    if measure.is_share and (score.is_percent or (value > 1 and measure.higher_is_better)):
        value /= 100
    if measure.is_share and not 0 <= value <= 1:
        advice = "Write it from 0 to 1, or as a percentage with its sign"
        raise DataError(f"{score.where}: {score.digits} cannot be {measure.title}. {advice}.")
    return value
