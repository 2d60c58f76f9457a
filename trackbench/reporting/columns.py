"""Which benchmarks and measures a paper's table has, and each tracker's value in them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from trackbench.datasets.names import ALIASES, bare_name
from trackbench.errors import DataError, UsageError
from trackbench.evaluation.evaluation import Evaluation
from trackbench.messages import listed, note
from trackbench.reporting.quoted import Figure, Quote
from trackbench.reporting.tables import printed_name
from trackbench.scoring.longterm import LONG_TERM
from trackbench.scoring.measure import Measure
from trackbench.scoring.measures import ONE_PASS
from trackbench.scoring.speed import SPEED


class Column(NamedTuple):
    dataset: str
    group: str
    """As printed."""
    measure: Measure
    evaluation: Evaluation | None
    """None where every value is quoted, as for a benchmark that only its server can score."""
    protocol: str = ""
    """Where the table has the dataset under several."""

    @property
    def place(self) -> str:
        return f"{self.dataset}:{self.protocol}" if self.protocol else self.dataset

    @property
    def key(self) -> str:
        return f"{self.place}:{self.measure.name}"

    @property
    def is_share(self) -> bool:
        """Whether it runs from 0 to 1, so that papers also print it as a percentage."""
        measure, evaluation = self.measure, self.evaluation
        scores = [evaluation.score(t, measure) for t in evaluation.trackers] if evaluation else []
        is_fraction = measure.decimals == 3 and measure.higher_is_better
        return is_fraction and not any(score.value() > 1 for score in scores)

    @property
    def is_partial(self) -> bool:
        evaluation = self.evaluation
        return bool(evaluation and len(evaluation.sequences) < _size(evaluation))


@dataclass
class Entrant:
    """A row. One that was scored here may also have quoted values, in columns that it lacks."""

    name: str
    is_scored: bool
    quoted: dict[str, float] = field(default_factory=dict)
    source: str = ""
    cite: str = ""

    def value(self, column: Column) -> float:
        if evaluation := self.scored_in(column):
            return evaluation.score(evaluation.tracker(self.name), column.measure).value()
        return self.quoted.get(column.key, math.nan)

    def scored_in(self, column: Column) -> Evaluation | None:
        trackers = column.evaluation.trackers if column.evaluation and self.is_scored else []
        return column.evaluation if any(t.name == self.name for t in trackers) else None


def scored_columns(
    evaluations: list[Evaluation], measures: list[str], names: Mapping[str, str]
) -> list[Column]:
    """One dataset's, under each of its `evaluations`. By default, the benchmark's own measures."""
    columns = []
    for evaluation in evaluations:
        dataset, protocol = evaluation.dataset, evaluation.protocol.name * (len(evaluations) > 1)
        group = f"{printed_name(dataset, names)} {protocol.upper()}".rstrip()
        if len(evaluation.sequences) < _size(evaluation):
            group += f" ({dataset.coverage(len(evaluation.sequences))})"
        chosen = wanted(measures, dataset.name, evaluation.all_measures.values())
        columns += [
            Column(dataset.name, group, m, evaluation, protocol)
            for m in (chosen if measures else evaluation.measures)
        ]
    return columns


def quoted_columns(
    dataset: str, group: str, quotes: list[Quote], measures: list[str]
) -> list[Column]:
    titles = [f.measure for q in quotes for f in q.figures if is_same(f.dataset, dataset)]
    quoted = wanted(titles, dataset, (*ONE_PASS, *LONG_TERM, *SPEED))
    chosen = wanted(measures, dataset, quoted) if measures else quoted
    return [Column(dataset, group, measure, None) for measure in chosen]


def wanted(spellings: list[str], dataset: str, known: Iterable[Measure]) -> list[Measure]:
    """Those of the known measures that `[DATASET:]MEASURE` asks for on this dataset."""
    parts, known = [spelling.rpartition(":") for spelling in spellings], list(known)
    mine = [name for only, _, name in parts if not only or is_same(only, dataset)]
    return list(dict.fromkeys(m for name in mine for m in known if _is_called(m, name)))


def check_measures(spellings: list[str], columns: list[Column], found: list[Evaluation]) -> None:
    for spelling in spellings:
        if not any(wanted([spelling], c.dataset, [c.measure]) for c in columns):
            known = ", ".join(dict.fromkeys(name for each in found for name in each.all_measures))
            raise UsageError(f"No dataset here has the measure {spelling!r}. Choose from {known}.")


def entrants_of(trackers: list[str], quotes: list[Quote], columns: list[Column]) -> list[Entrant]:
    entrants, unused = [Entrant(name, is_scored=True) for name in trackers], []
    for quote in quotes:
        values: dict[str, float] = {}
        for figure in quote.figures:
            column = next((each for each in columns if _belongs(figure, each)), None)
            if column is None:
                unused.append(f"{figure.dataset}:{figure.measure}")
            elif values.setdefault(column.key, value := _scaled(figure, column)) != value:
                raise DataError(f"{figure.where}: {quote.tracker} has another {column.key} above.")
        mine = [each for each in columns if each.key in values]
        same = next((each for each in entrants if each.name == quote.tracker), None)
        if same and not same.quoted and not any(map(same.scored_in, mine)):
            same.quoted, same.source, same.cite = values, quote.source, quote.cite
        else:
            entrants.append(Entrant(quote.tracker, False, values, quote.source, quote.cite))
    if unused:
        note(f"Quoted, but not in this table: {listed(list(dict.fromkeys(unused)), 10)}.")
    return [each for each in entrants if each.quoted or any(map(each.scored_in, columns))]


def is_same(a: str, b: str) -> bool:
    """Whatever the letter case and separators, and by any of a benchmark's names."""
    return len({bare_name(ALIASES.get(bare_name(name), name)) for name in (a, b)}) == 1


def _size(evaluation: Evaluation) -> int:
    return max(evaluation.dataset.total or 0, len(evaluation.dataset))


def _is_called(measure: Measure, name: str) -> bool:
    return is_same(name, measure.name) or is_same(name, measure.title)


def _belongs(figure: Figure, column: Column) -> bool:
    return is_same(figure.dataset, column.place) and _is_called(column.measure, figure.measure)


def _scaled(figure: Figure, column: Column) -> float:
    """A share above 1 can only be a percentage."""
    value = (
        figure.value / 100
        if figure.is_percent or (column.is_share and figure.value > 1)
        else figure.value
    )
    if column.is_share and not 0 <= value <= 1:
        raise DataError(f"{figure.where}: {figure.value:g} cannot be a {column.measure.title}.")
    return value
