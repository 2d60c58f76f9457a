"""Trackers by benchmarks, as a paper prints them: places, ties, marks and the caption."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from trackbench.evaluation.evaluation import FAILED, TRAINED_ON, Evaluation
from trackbench.io.names import natural_key
from trackbench.messages import counted
from trackbench.reporting.ablation import differences, options_suffice, varied_options
from trackbench.reporting.columns import Column, Entrant
from trackbench.reporting.rows import Row
from trackbench.reporting.tables import printed_name
from trackbench.reporting.typesetting import (
    CRASHED,
    DIFFERS,
    NOTHING,
    QUOTED,
    TIED,
    TRAINED,
    Cell,
    Line,
    PaperTable,
)
from trackbench.results.run import Provenance
from trackbench.scoring.speed import SPEED
from trackbench.scoring.statistics import FEWEST_SEQUENCES, Interval

_FLAG_MARKS = {TRAINED_ON: TRAINED, FAILED: CRASHED}
_CSV_MARKS = {TIED: "tied_with_best", QUOTED: "quoted", TRAINED: "trained_on", CRASHED: "failed"}
_TEST = "paired test over videos at the 5% level, with Holm's correction"


@dataclass(frozen=True)
class Leaderboard:
    columns: list[Column]
    entrants: list[Entrant]
    names: Mapping[str, str]
    highlighted: frozenset[str]
    baseline: str | None = None
    """With one, the table is an ablation."""
    percent: bool = False
    intervals: bool = False

    def table(self, caption: str | None, label: str | None) -> PaperTable:
        rows = self._ordered()
        records: list[Row] = [{"tracker": self._name(each)} for each in rows]
        header, cells = self._leading(rows, records)
        groups: list[str] = []
        for column in self.columns:
            made = {self._heading(column): self._scores(column, rows, records)}
            if self.baseline and column.evaluation and self._is_comparable(column):
                made[f"Δ {column.measure.title}"] = self._gaps(column, rows, records)
            header, groups = [*header, *made], groups + [column.group] * len(made)
            cells += made.values()
        self._qualify(rows, records)
        lines = [
            Line(list(row), each.name in self.highlighted, self._block(each))
            for each, row in zip(rows, zip(*cells, strict=True), strict=True)
        ]
        notes = self._notes({mark for column in cells for cell in column for mark in cell.marks})
        caption = (caption or self._caption()).strip()
        caption += "." * (not caption.endswith((".", "!", "?")))
        datasets = "-".join(dict.fromkeys(column.dataset for column in self.columns))
        usual = "tab:" + "ablation-" * bool(self.baseline) + re.sub(r"[^A-Za-z0-9]+", "-", datasets)
        return PaperTable(caption, notes, label or usual, groups, header, lines, records)

    @cached_property
    def _evaluations(self) -> list[Evaluation]:
        return list(dict.fromkeys(each.evaluation for each in self.columns if each.evaluation))

    @cached_property
    def _made(self) -> dict[str, Provenance]:
        return {t.name: t.provenance for each in self._evaluations for t in each.trackers}

    @cached_property
    def _options(self) -> dict[str, dict[str, str]]:
        return varied_options(self._made) if self.baseline else {}

    @cached_property
    def _hardware(self) -> str:
        """Where every tracker was timed on one kind of machine, that kind."""
        timed = [c.evaluation for c in self.columns if c.evaluation and c.measure in SPEED]
        kinds = {t.provenance.hardware for each in timed for t in each.trackers}
        return kinds.pop() if len(kinds) == 1 else ""

    def _name(self, entrant: Entrant) -> str:
        return self.names.get(entrant.name, entrant.name)

    def _block(self, entrant: Entrant) -> int:
        return entrant.is_scored + (entrant.is_scored and entrant.name != self.baseline)

    def _ordered(self) -> list[Entrant]:
        """Quoted rows, the baseline, and the rest: by their options, and then the best first."""

        def order(entrant: Entrant) -> tuple[object, ...]:
            options = [_sortable(each.get(entrant.name, "")) for each in self._options.values()]
            badness = [_badness(entrant.value(column), column) for column in self.columns]
            return self._block(entrant), options, badness

        return sorted(self.entrants, key=order)

    def _leading(
        self, rows: list[Entrant], records: list[Row]
    ) -> tuple[list[str], list[list[Cell]]]:
        """The trackers' names, unless their options say as much; and their options."""
        header, cells = list(self._options), []
        for option, values in self._options.items():
            texts = [values[each.name] if each.is_scored else "" for each in rows]
            cells.append([Cell(text or NOTHING) for text in texts])
            for record, text in zip(records, texts, strict=True):
                record[option if option not in record else f"option {option}"] = text
        is_named = any(not each.is_scored or each.name in self.names for each in rows)
        if is_named or not options_suffice(self._made, self._options):
            names = [
                Cell(self._name(e), marks=QUOTED * (not e.is_scored), cite=e.cite) for e in rows
            ]
            header, cells = ["Tracker", *header], [names, *cells]
        return header, cells

    def _heading(self, column: Column) -> str:
        measure = column.measure
        has_arrows = not all(each.measure.higher_is_better for each in self.columns)
        return measure.title + (" ↑" if measure.higher_is_better else " ↓") * has_arrows

    def _number(self, value: float, column: Column, sign: str = "") -> str:
        if math.isnan(value):
            return NOTHING
        if self.percent and column.is_share:
            return f"{100 * value:{sign}z.1f}"
        return f"{value:{sign}z.{column.measure.decimals}f}"

    def _bracket(self, interval: Interval | None, column: Column, sign: str = "") -> str:
        ends = (self._number(end, column, sign) for end in interval or ())
        return f"[{', '.join(ends)}]" if interval else ""

    def _is_comparable(self, column: Column) -> bool:
        return column.measure not in SPEED or bool(self._hardware)

    def _competes(self, entrant: Entrant, column: Column) -> bool:
        """Not a speed beside another machine's, nor a whole benchmark's score beside a part's."""
        if entrant.scored_in(column):
            return self._is_comparable(column)
        return not (column.is_partial or column.measure in SPEED)

    def _scores(self, column: Column, rows: list[Entrant], records: list[Row]) -> list[Cell]:
        values = [each.value(column) for each in rows]
        texts = [self._number(value, column) for value in values]
        rivals = [
            n for n, e in enumerate(rows) if self._competes(e, column) and texts[n] != NOTHING
        ]
        rivals.sort(key=lambda n: _badness(values[n], column))
        # Scores that print alike share a place.
        podium = list(dict.fromkeys(texts[n] for n in rivals))[:2] if len(rivals) > 1 else []
        tied = self._tied(column, [rows[n] for n in rivals])
        cells = []
        for n, (entrant, record) in enumerate(zip(rows, records, strict=True)):
            place = 1 + podium.index(texts[n]) if n in rivals and texts[n] in podium else 0
            marks, interval = QUOTED * (column.key in entrant.quoted), None
            if evaluation := entrant.scored_in(column):
                tracker = evaluation.tracker(entrant.name)
                marks = TIED * (entrant.name in tied and place != 1)
                marks += "".join(_FLAG_MARKS.get(flag, "") for flag in tracker.flagged)
                if self.intervals:
                    interval = evaluation.score(tracker, column.measure).interval()
            record[column.key] = values[n]
            if self.intervals:
                record |= _ends(column.key, interval)
            for mark in marks:
                record.setdefault(mark, []).append(column.key)
            shown = marks if entrant.is_scored else ""  # a quoted row has its mark on its name
            cells.append(Cell(texts[n], place, shown, self._bracket(interval, column)))
        return cells

    def _tied(self, column: Column, rivals: list[Entrant]) -> list[str]:
        """With the best of those scored here: a quoted score has no sequences to pair."""
        scored = [each.name for each in rivals if each.scored_in(column)]
        evaluation = column.evaluation
        if self.baseline or not (scored and evaluation and evaluation.has_intervals):
            return []
        return evaluation.ties_in(column.measure)[scored[0]]

    def _gaps(self, column: Column, rows: list[Entrant], records: list[Row]) -> list[Cell]:
        assert column.evaluation and self.baseline
        gaps, cells = differences(column.evaluation, column.measure, self.baseline), []
        for entrant, record in zip(rows, records, strict=True):
            if not (entrant.is_scored and entrant.name in gaps):
                record |= {f"{column.key}_change": math.nan, **_ends(f"{column.key}_change", None)}
                cells.append(Cell(NOTHING))
                continue
            (value, interval, _), is_significant = gaps[entrant.name]
            record |= {f"{column.key}_change": value, **_ends(f"{column.key}_change", interval)}
            text, after = self._number(value, column, "+"), self._bracket(interval, column, "+")
            cells.append(Cell(text, marks=DIFFERS * is_significant, after=after))
        return cells

    def _qualify(self, rows: list[Entrant], records: list[Row]) -> None:
        """After a record's numbers come what print says with marks and headings."""
        coverage = {
            f"{each.place}:coverage": each.evaluation.dataset.coverage(
                len(each.evaluation.sequences)
            )
            for each in self.columns
            if each.evaluation and each.is_partial
        }
        for record, entrant in zip(records, rows, strict=True):
            record |= {name: "; ".join(record.pop(mark, [])) for mark, name in _CSV_MARKS.items()}
            record |= {"source": entrant.source, **coverage}

    def _caption(self) -> str:
        places = {}
        for column in self.columns:
            places[column.place] = column.group
            if evaluation := column.evaluation:
                dataset, count = evaluation.dataset, len(evaluation.sequences)
                extent = counted(count, "synthetic " * dataset.synthetic + "sequence")
                if column.is_partial:
                    extent = f"{dataset.coverage(count)} sequences"
                name, protocol = printed_name(dataset, self.names), evaluation.protocol.name
                protocol = protocol.upper() if len(protocol) <= 3 else f"{protocol} protocol"
                places[column.place] = f"{name} ({extent}, {protocol})"
        return f"{'Ablation' if self.baseline else 'Results'} on {_joined([*places.values()])}."

    def _notes(self, marks: set[str]) -> list[str]:
        quoting = [each for each in self.entrants if each.quoted]
        sources = _joined(list(dict.fromkeys(each.source for each in quoting if each.source)))
        is_unranked = any(c.is_partial and c.key in e.quoted for c in self.columns for e in quoting)
        best = "the best of those scored here" if quoting else "the best"
        meanings = {
            TIED: f"Not significantly different from {best} ({_TEST}).",
            DIFFERS: f"Significant ({_TEST}).",
            QUOTED: f"Quoted{f' from {sources}' * bool(sources)}, and not scored here."
            + " Not ranked where we score only a part of the benchmark." * is_unranked,
            TRAINED: "Trained on some of these sequences.",
            CRASHED: "Crashed on some sequences, whose remaining frames count as misses.",
        }
        has_speed = any(column.measure in SPEED for column in self.columns)
        small = [
            printed_name(e.dataset, self.names) for e in self._evaluations if not e.has_intervals
        ]
        seeds = sorted({t.repeats for each in self._evaluations for t in each.trackers})
        span = f"{seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else "".join(map(str, seeds))
        remarks = {
            "Scores from 0 to 1 are in percent.": self.percent,
            f"Scores are means over {span} seeds.": max(seeds, default=1) > 1,
            "Δ is the paired difference from the baseline, above the rule.": self.baseline,
            "Brackets hold 95% intervals.": (self.baseline or self.intervals)
            and len(small) < len(self._evaluations),
            f"Speed is on {self._hardware}.": has_speed and self._hardware,
            "Speeds come from different machines, and are not ranked.": has_speed
            and not self._hardware,
            f"Nothing is tested on {_joined(small)}, with under {FEWEST_SEQUENCES} videos.": small,
        }
        return [remark for remark, applies in remarks.items() if applies] + [
            f"{mark}\N{NO-BREAK SPACE}{meaning}"
            for mark, meaning in meanings.items()
            if mark in marks
        ]


def _badness(value: float, column: Column) -> float:
    return math.inf if math.isnan(value) else -value if column.measure.higher_is_better else value


def _sortable(text: str) -> tuple[float, list[tuple[str, int]]]:
    try:
        return float(text), []
    except ValueError:
        return math.inf, natural_key(text)


def _ends(key: str, interval: Interval | None) -> Row:
    return dict(zip((f"{key}_low", f"{key}_high"), interval or (math.nan, math.nan), strict=True))


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
