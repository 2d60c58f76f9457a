"""Trackers by benchmarks, as a paper prints them: places, ties and marks."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from trackbench.errors import UsageError
from trackbench.evaluation.evaluation import DISTURBED, FAILED, TRAINED_ON
from trackbench.io.names import natural_key
from trackbench.loading.specs import Spec, format_value
from trackbench.messages import counted
from trackbench.reporting.content.paper.columns import PaperRow, ScoreColumn, fit_to_print
from trackbench.reporting.content.rows import Row, interval_columns
from trackbench.reporting.content.scores import printed_name
from trackbench.reporting.table import Cell, Column, Note, Table
from trackbench.results.run import Provenance
from trackbench.scoring.speed import SPEED
from trackbench.scoring.statistics import (
    FEWEST_SEQUENCES,
    Difference,
    Interval,
    corrected,
    paired_difference,
)

_TIED, _QUOTED, _TRAINED, _CRASHED, _DIFFERS = "≈", "†", "‡", "§", "*"
_NOTHING = "\N{EN DASH}"
_TICKS = {"true": "✓", "false": "\N{MULTIPLICATION SIGN}"}
_FLAGS = {TRAINED_ON: _TRAINED, FAILED: _CRASHED}
_IN_CSV = {_TIED: "tied_with_best", _QUOTED: "quoted", _TRAINED: "trained_on", _CRASHED: "failed"}
_NO_GAP = Difference(math.nan, None, math.nan)
_TEST = "paired test over videos at the 5% level, with Holm's correction"


@dataclass
class Leaderboard:
    """A paper's table before it is laid out. With a `baseline`, it is an ablation."""

    columns: list[ScoreColumn]
    entries: list[PaperRow]
    names: Mapping[str, str]
    highlighted: frozenset[str]
    baseline: str | None = None
    percent: bool = False
    intervals: bool = False

    def __post_init__(self) -> None:
        self._found = list(dict.fromkeys(c.evaluation for c in self.columns if c.evaluation))
        self._made = {t.name: t.provenance for each in self._found for t in each.trackers}
        self._options = _varied_options(self._made) if self.baseline else {}
        timed = [c.evaluation for c in self.columns if c.evaluation and c.measure in SPEED]
        kinds = {t.provenance.hardware for each in timed for t in each.trackers}
        self._hardware = kinds.pop() if len(kinds) == 1 else ""
        """The kind of machine that timed every tracker, if there is only one."""
        self._rows: dict[PaperRow, Row] = {row: {} for row in sorted(self.entries, key=self._order)}
        """Each with its record for CSV."""

    def table(self, caption: str | None, label: str | None) -> tuple[Table, list[Row]]:
        """The table for print, and its numbers as rows for CSV."""
        rows = self._rows
        columns = self._leading()
        keys = len(columns)
        for column in self.columns:
            columns.append(self._scores(column))
            if self.baseline and column.evaluation and self._is_comparable(column):
                columns.append(self._gaps(column))
        # In CSV, the marks and the headings' remarks become columns.
        coverage = {f"{c.place}:coverage": c.coverage for c in self.columns if c.coverage}
        for row, record in rows.items():
            record |= {name: "; ".join(record.pop(mark, [])) for mark, name in _IN_CSV.items()}
            record |= {"source": row.quote.source, **coverage}

        caption = (caption or self._caption()).strip()
        datasets = re.sub(r"[^A-Za-z0-9]+", "-", "-".join({c.dataset: 0 for c in self.columns}))
        marks = {mark for column in columns for cell in column.cells for mark in cell.marks}
        blocks = list(map(self._block, rows))
        return Table(
            caption if caption.endswith((".", "!", "?")) else f"{caption}.",
            columns,
            [*map(Note, self._remarks()), *self._footnotes(marks)],
            keys,
            label=label or (f"tab:ablation-{datasets}" if self.baseline else f"tab:{datasets}"),
            highlighted=frozenset(n for n, row in enumerate(rows) if row.name in self.highlighted),
            rules=frozenset(map(blocks.index, blocks)),
        ), list(rows.values())

    def _order(self, row: PaperRow) -> tuple[object, ...]:
        """By block, then by options, and then the best first."""
        options = [_sortable(each.get(row.name, "")) for each in self._options.values()]
        scores = [_badness(row, column) for column in self.columns if column.is_ranked]
        return self._block(row), options, scores

    def _block(self, row: PaperRow) -> int:
        """Quoted rows come first, then the baseline, and then the rest."""
        return 0 if not row.scored else 1 if row.name == self.baseline else 2

    def _leading(self) -> list[Column]:
        """The trackers' names, unless their options say as much; their options; quoted facts."""
        rows, columns = self._rows, []
        for row, record in rows.items():
            record["tracker"] = self.names.get(row.name, row.name)
        is_named = any(not row.scored or row.name in self.names for row in rows)
        if is_named or not _options_suffice(self._made, self._options):
            names = [
                Cell(record["tracker"], marks="" if row.scored else _QUOTED, cite=row.quote.cite)
                for row, record in rows.items()
            ]
            columns.append(Column("Tracker", names))
        about = {o: [v[r.name] if r.scored else "" for r in rows] for o, v in self._options.items()}
        for fact in (fact for row in rows for fact in row.quote.facts):
            about[fit_to_print(fact)] = [row.quote.facts.get(fact, "") for row in rows]
        for title, texts in about.items():
            ticks = _TICKS if set(texts) <= {*_TICKS, ""} else {}
            columns.append(Column.of(title, (ticks.get(text, text) or _NOTHING for text in texts)))
            for record, text in zip(rows.values(), texts, strict=True):
                record[f"option {title}" if title in record else title] = text
        return columns

    def _cell(
        self, column: ScoreColumn, value: float, interval: Interval | None = None, sign: str = ""
    ) -> Cell:
        if math.isnan(value):
            return Cell(_NOTHING)
        if self.percent and column.measure.is_share:
            scaled = interval and Interval(100 * interval.low, 100 * interval.high)
            return Cell(100 * value, f"{sign}z.1f", scaled)
        return Cell(value, f"{sign}z.{column.measure.decimals}f", interval)

    def _is_comparable(self, column: ScoreColumn) -> bool:
        return column.measure not in SPEED or bool(self._hardware)

    def _competes(self, row: PaperRow, column: ScoreColumn) -> bool:
        """Not a speed beside another machine's, nor a whole benchmark's score beside a part's."""
        if _badness(row, column) == math.inf or not column.is_ranked:
            return False
        if column.key in row.scored:
            return self._is_comparable(column)
        return not (column.coverage or column.measure in SPEED)

    def _scores(self, column: ScoreColumn) -> Column:
        key, measure, evaluation, cells = column.key, column.measure, column.evaluation, []
        rivals = [row for row in self._rows if self._competes(row, column)]
        rivals.sort(key=lambda row: _badness(row, column))
        # Scores that print alike share a place.
        ranked = dict.fromkeys(self._cell(column, row.values[key]).text for row in rivals)
        places = dict(zip(ranked, (1, 2), strict=False)) if len(rivals) > 1 else {}
        # A quoted score has no sequences to pair, so ties are with the best of those scored here.
        scored, tied = [row.name for row in rivals if key in row.scored], []
        if scored and evaluation and evaluation.has_intervals and not self.baseline:
            tied = evaluation.ties_in(measure)[scored[0]]
        for row, record in self._rows.items():
            record[key] = value = row.values.get(key, math.nan)
            place = places.get(self._cell(column, value).text, 0) if row in rivals else 0
            marks, interval = _QUOTED if key in row.values else "", None
            if evaluation and (tracker := row.scored.get(key)):
                marks = _TIED if row.name in tied and place != 1 else ""
                marks += "".join(_FLAGS.get(flag, "") for flag in tracker.flagged)
                interval = evaluation.score(tracker, measure).interval() if self.intervals else None
            if self.intervals:
                record |= interval_columns(key, interval)
            for mark in marks:
                record.setdefault(mark, []).append(key)
            shown = marks if row.scored else ""  # a quoted row has its mark on its name
            cells.append(self._cell(column, value, interval)._replace(place=place, marks=shown))
        title = measure.title
        if column.is_ranked and not all(each.measure.higher_is_better for each in self.columns):
            title += " ↑" if measure.higher_is_better else " ↓"
        return Column(title, cells, group=column.group)

    def _gaps(self, column: ScoreColumn) -> Column:
        """Each tracker minus the baseline, with p-values that allow for them all."""
        evaluation, gaps, cells = column.evaluation, {}, []
        assert evaluation and self.baseline
        scores = {each.name: evaluation.score(each, column.measure) for each in evaluation.trackers}
        if base := scores.pop(self.baseline, None):
            gaps = corrected({name: paired_difference(each, base) for name, each in scores.items()})
        for row, record in self._rows.items():
            gap = gaps.get(row.name, _NO_GAP) if row.scored else _NO_GAP
            key = f"{column.key}_change"
            record |= {key: gap.value, **interval_columns(key, gap.interval)}
            cell = self._cell(column, gap.value, gap.interval, "+")
            cells.append(cell._replace(marks=_DIFFERS) if gap.is_significant() else cell)
        return Column(f"Δ {column.measure.title}", cells, group=column.group)

    def _caption(self) -> str:
        places: dict[str, str] = {}
        for column in self.columns:
            places.setdefault(column.place, column.group)
            if evaluation := column.evaluation:
                dataset, count = evaluation.dataset, len(evaluation.sequences)
                extent = counted(count, "synthetic sequence" if dataset.synthetic else "sequence")
                extent = f"{column.coverage} sequences" if column.coverage else extent
                name, protocol = printed_name(dataset, self.names), evaluation.protocol.name
                protocol = protocol.upper() if len(protocol) <= 3 else f"{protocol} protocol"
                places[column.place] = f"{name} ({extent}, {protocol})"
        return f"{'Ablation' if self.baseline else 'Results'} on {_joined([*places.values()])}."

    def _remarks(self) -> list[str]:
        has_speed = any(column.measure in SPEED for column in self.columns)
        found = self._found
        few = [printed_name(each.dataset, self.names) for each in found if not each.has_intervals]
        has_brackets = (self.baseline or self.intervals) and len(few) < len(found)
        seeds = sorted({t.repeats for each in found for t in each.trackers})
        span = f"{seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else "".join(map(str, seeds))
        unscaled = _joined([*{c.measure.title: 0 for c in self.columns if not c.measure.unit}])
        exception = f", except for {unscaled}" if unscaled else ""
        was_busy = any(DISTURBED in t.flagged for each in found for t in each.trackers)
        speed = f"Speed is on {self._hardware}."
        if not self._hardware:
            speed = "Speeds come from different machines, and are not ranked."
        remarks = {
            f"Scores from 0 to 1 are in percent{exception}.": self.percent,
            f"Scores are means over {span} seeds.": max(seeds, default=1) > 1,
            "Δ is the paired difference from the baseline, above the rule.": self.baseline,
            "Brackets hold 95% intervals.": has_brackets,
            speed: has_speed,
            "Some speeds are too low, as the machine was busy.": has_speed and was_busy,
            f"Nothing is tested on {_joined(few)}, with under {FEWEST_SEQUENCES} videos.": few,
        }
        return [remark for remark, applies in remarks.items() if applies]

    def _footnotes(self, marks: set[str]) -> list[Note]:
        quoting = [row for row in self.entries if row.values.keys() - row.scored]
        sources = _joined([*{row.quote.source: 0 for row in quoting if row.quote.source}])
        quoted = f"Quoted{f' from {sources}' if sources else ''}, and not scored here."
        partial = {column.key for column in self.columns if column.coverage}
        if any(partial & row.values.keys() - row.scored.keys() for row in quoting):
            quoted += " Not ranked where we score only a part of the benchmark."
        best = "the best of those scored here" if quoting else "the best"
        meanings = {
            _TIED: f"Not significantly different from {best} ({_TEST}).",
            _DIFFERS: f"Significant ({_TEST}).",
            _QUOTED: quoted,
            _TRAINED: "Trained on some of these sequences.",
            _CRASHED: "Crashed on some sequences, whose remaining frames count as misses.",
        }
        return [Note(f"{m}\N{NO-BREAK SPACE}{text}") for m, text in meanings.items() if m in marks]


def _varied_options(made: dict[str, Provenance]) -> dict[str, dict[str, str]]:
    """Each tracker's value of each option that a spec sets, and that they differ in."""
    settings = {name: _spec(name, each).settings for name, each in made.items()}
    table = {}
    for option in dict.fromkeys(option for each in settings.values() for option in each):
        values = {}
        for name, each in made.items():
            used = each.options.get(option, "")
            text = settings[name].get(option, used) if isinstance(used, str) else format_value(used)
            values[name] = text
        if len(set(values.values())) > 1:
            table[option] = values
    return table


def _options_suffice(made: dict[str, Provenance], options: dict[str, dict[str, str]]) -> bool:
    """Whether the rows are variants of one tracker, and their options tell them all apart."""
    rows = {tuple(values[name] for values in options.values()) for name in made}
    return len(rows) == len(made) > 1 and len({_spec(*pair).name for pair in made.items()}) == 1


def _spec(name: str, made: Provenance) -> Spec:
    """An imported tracker has only its name, which may be written as a spec."""
    try:
        return Spec.parse(made.spec or name)
    except UsageError:
        return Spec(name, {})


def _badness(row: PaperRow, column: ScoreColumn) -> float:
    return column.measure.badness(row.values.get(column.key, math.nan))


def _sortable(text: str) -> tuple[float, list[tuple[str, int]]]:
    try:
        return float(text), []
    except ValueError:
        return math.inf, natural_key(text)


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
