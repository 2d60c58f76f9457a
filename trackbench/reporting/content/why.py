"""A diagnosis as rows, tables, sentences and a chart."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from trackbench.evaluation.comparison import Comparison
from trackbench.evaluation.diagnosis import Diagnosis
from trackbench.reporting.chart import Axis, Category, Chart, Series
from trackbench.reporting.content.events import show_command
from trackbench.reporting.content.rows import Row, interval_columns
from trackbench.reporting.content.scores import caveats, tally
from trackbench.reporting.table import INTERVALS, Cell, Column, Note, Table
from trackbench.scoring.causes import Cause
from trackbench.scoring.statistics import corrected, paired_difference

# Blues are on the target and warm colours off it, each from dark to light, as the bars stack.
_PARTS = {
    Cause.POSITION: Category("wrong position", colour="#08519C"),
    Cause.SIZE: Category("wrong size", colour="#4292C6"),
    Cause.SHAPE: Category("wrong shape", colour="#B3D4EA"),
    Cause.SLID: Category("slid away", colour="#8C2D04"),
    Cause.JUMPED: Category("jumped away", colour="#E6550D"),
    Cause.SAID_LOST: Category('said "lost"', colour="#FDAE6B"),
    Cause.NOT_BACK: Category("not back after an absence", colour="#FEE6A8"),
    Cause.CRASHED: Category("crashed", colour="#222222"),
    Cause.OUTLINE: Category("wrong outline", colour="#BBBBBB"),
    Cause.FALSE_ALARM: Category("false alarm", colour="#9E6AB8"),
}
_MEANINGS = {
    Cause.POSITION: "The box is on the target, but off centre.",
    Cause.SIZE: "The box is on the target, but too large or too small.",
    Cause.SHAPE: "The box is on the target, but too wide or too tall for its area.",
    Cause.SLID: "The box drifted off the target, or the target left it behind.",
    Cause.JUMPED: "The box left the target in a leap.",
    Cause.SAID_LOST: "The tracker gave no box, with the target in view.",
    Cause.NOT_BACK: "The target came back into view, and the tracker had not yet found it.",
    Cause.CRASHED: "The run failed before it reached these frames.",
    Cause.OUTLINE: "What stays wrong when the answer is fitted to the true box. For a box, it is "
    "what no upright box can earn on a mask or a rotated region.",
    Cause.FALSE_ALARM: "The tracker answered while the target was absent.",
}
EVENT_COLUMNS = (
    *("dataset", "protocol", "tracker", "sequence", "measure"),
    *("run", "repeat", "frame", "last_frame", "cause", "cost", "show"),
)
_MOST_COLUMNS = 4
_MOST_EXPLAINED = 12
"""Explaining a lead takes eight paired tests, so it is done only among the first few trackers."""
_VISIBLE = 0.0005
"""The least that three decimals show."""


def why_rows(diagnosis: Diagnosis, by: str | None = None) -> list[Row]:
    """An ALL row for each tracker, with one for each sequence if asked; or else the events."""
    evaluation = diagnosis.evaluation
    rows: list[Row] = []
    for name in diagnosis.trackers:
        labels = evaluation.dataset.name, evaluation.protocol.name, name, "ALL"
        heading: Row = dict(zip(EVENT_COLUMNS, (*labels, diagnosis.measure.name), strict=False))
        if by == "event":
            rows += [heading | row for row in _event_rows(diagnosis, name)]
            continue
        parts = {cause.column: diagnosis.part(name, cause) for cause in Cause}
        scores = {"score": diagnosis.score(name), "perfect": diagnosis.perfect(name), **parts}
        rows.append(heading | {column: score.value() for column, score in scores.items()})
        for column, part in parts.items():
            rows[-1] |= interval_columns(column, part.interval())
        if by == "sequence":
            values = np.column_stack([score.by_sequence() for score in scores.values()]).tolist()
            rows += [
                heading | {"sequence": sequence} | dict(zip(scores, row, strict=True))
                for sequence, row in zip(evaluation.sequences, values, strict=True)
            ]
    return rows


def _event_rows(diagnosis: Diagnosis, tracker: str) -> Iterator[Row]:
    for event in diagnosis.events[tracker]:
        yield {
            "sequence": event.key.sequence,
            "run": event.key.variant + 1,
            "repeat": event.key.repeat + 1,
            "frame": event.first,
            "last_frame": event.last,
            "cause": event.cause.column,
            "cost": event.cost,
            "show": show_command(diagnosis.evaluation, event),
        }


def why_tables(diagnosis: Diagnosis, by: str | None = None) -> list[Table]:
    """What `why` prints. A few trackers get a column each, and many get a row each."""
    tables = []
    if by != "event":
        parts, is_few = parts_table(diagnosis), len(diagnosis.trackers) <= _MOST_COLUMNS
        tables.append(_by_part(diagnosis, parts) if is_few else parts)
    if by == "sequence":
        tables.append(_by_sequence(diagnosis))
    return [*tables, events_table(diagnosis)] if any(diagnosis.events.values()) else tables


def parts_table(diagnosis: Diagnosis) -> Table:
    """A row for each tracker: its score, what it lost to each cause, and their sum."""
    evaluation, measure, names = diagnosis.evaluation, diagnosis.measure, diagnosis.trackers
    scores = [Cell.of(diagnosis.score(name), measure) for name in names]
    columns = [Column.of("Tracker", names), Column(measure.title, scores)]
    for cause in diagnosis.causes:
        cells = [Cell.of(diagnosis.part(name, cause), measure) for name in names]
        columns.append(Column(_PARTS[cause].name.capitalize(), cells, _MEANINGS[cause]))
    perfect = [Cell.of(diagnosis.perfect(name).value(), measure) for name in names]
    columns.append(Column("A perfect score", perfect))
    notes = [Note("The score and the parts add up to the most that the benchmark's rules allow.")]
    if evaluation.has_intervals:
        notes.append(INTERVALS)
    if measure.name not in evaluation.all_measures:
        reason = f"{evaluation.headline.title} is no mean over frames"
        notes.append(Note(f"{reason}, so this divides the runs' {measure.title}."))
    notes += why_notes(diagnosis)
    return Table(f"{evaluation.title}: where the score went", columns, notes, trackers=names)


def _by_part(diagnosis: Diagnosis, parts: Table) -> Table:
    """The table of parts transposed, with the lead of the first if there are two trackers."""
    names = diagnosis.trackers
    columns = [Column.of("Part", (column.title for column in parts.columns[1:]))]
    columns += [Column(name.text, cells) for name, *cells in parts.rows]
    if len(names) == 2:
        lead = paired_difference(*map(diagnosis.score, names))
        gaps = [lead, *diagnosis.differences(*names).values()]
        cells = [Cell(gap.value, "+z.3f", gap.interval) for gap in gaps]
        columns.append(Column(f"Lead of {names[0]}", [*cells, Cell()]))
    return Table(parts.title, columns, parts.notes)


def _by_sequence(diagnosis: Diagnosis) -> Table:
    rows, measure = why_rows(diagnosis, "sequence"), diagnosis.measure
    titles = {cause.column: _PARTS[cause].name.capitalize() for cause in diagnosis.causes}
    columns = [Column.of(k.capitalize(), (row[k] for row in rows)) for k in ("tracker", "sequence")]
    for key, title in ({"score": measure.title} | titles).items():
        columns.append(Column(title, [Cell.of(row[key], measure) for row in rows]))
    return Table(f"{diagnosis.evaluation.title}: the parts by sequence", columns, keys=2)


def events_table(diagnosis: Diagnosis, *, portable: bool = False) -> Table:
    """Each tracker's costliest events. `portable` is as for `show_command`."""
    evaluation = diagnosis.evaluation
    events = [event for each in diagnosis.events.values() for event in each]
    trackers = [event.trackers[0] for event in events]
    columns = [
        Column.of("Tracker", trackers),
        Column("Sequence", [Cell(str(event.key), run=event.key) for event in events]),
        Column.of("Frames", (f"{event.first} to {event.last}" for event in events)),
        Column.of("What happened", (_PARTS[event.cause].name for event in events)),
        Column("Cost", [Cell(event.cost, ".4f") for event in events]),
        Column.of("To see it", (show_command(evaluation, event, portable) for event in events)),
    ]
    return Table(f"{evaluation.title}: the costliest events", columns, [], len(columns), trackers)


def why_chart(diagnosis: Diagnosis) -> Chart:
    """A stacked bar of each tracker's parts."""
    measure, causes, series = diagnosis.measure, diagnosis.causes, []
    for name in diagnosis.trackers:
        parts = np.array([diagnosis.part(name, cause).value() for cause in causes])
        series.append(Series(name, Cell.of(diagnosis.score(name).value(), measure), parts))
    perfect = Cell.of(diagnosis.perfect(diagnosis.trackers[0]).value(), measure)
    x = Axis(f"{measure.title} lost, from a perfect {perfect}")
    source, categories = diagnosis.evaluation.title, [_PARTS[cause] for cause in causes]
    return Chart("bars", "Where the score went", source, series, x, categories=categories)


def why_notes(diagnosis: Diagnosis) -> list[Note]:
    """The caveats, each tracker's largest part, and for two trackers what makes the difference."""
    notes = caveats(diagnosis.evaluation)
    for name in diagnosis.trackers:
        # The outline is no fault of a tracker that gives boxes.
        has_masks = diagnosis.evaluation.tracker(name).has_masks
        own = [cause for cause in diagnosis.causes if has_masks or cause != Cause.OUTLINE]
        parts = {cause: diagnosis.part(name, cause).value() for cause in own}
        largest, total = max(parts, key=parts.__getitem__), sum(parts.values())
        share = f"{parts[largest]:.3f} of {total:.3f}"
        text = f"{name}'s largest part is '{_PARTS[largest].name}': {share}."
        if not total >= _VISIBLE:
            text = f"{name} loses nothing{'' if has_masks else ' that a box could earn'}."
        notes.append(Note(text, "finding", name))
    if len(diagnosis.trackers) == 2:
        notes.append(Note(_lead(diagnosis, *diagnosis.trackers), "finding"))
    return notes


def pair_verdicts(diagnosis: Diagnosis) -> dict[str, list[str]]:
    """What `compare` and `why` say of each pair, so that the page needs no statistics of its own.

    A pair goes in each order, by its places in the ranking, as "3-0".
    """
    evaluation, names, verdicts = diagnosis.evaluation, diagnosis.evaluation.names, {}
    for pair in combinations(range(len(names)), 2):
        why = []
        if max(pair) < _MOST_EXPLAINED:
            a, b = sorted((names[place] for place in pair), key=diagnosis.trackers.index)
            is_own = diagnosis.measure.name == evaluation.headline.name
            why = [("" if is_own else f"In {diagnosis.measure.title}, ") + _lead(diagnosis, a, b)]
        for i, j in (pair, pair[::-1]):
            comparison = Comparison(evaluation, names[i], names[j], evaluation.headline)
            counts = tally(comparison)
            if comparison.difference.is_significant() and names[j] in evaluation.ties[names[i]]:
                counts += " Allowing for all the pairs in the ranking, they are tied."
            verdicts[f"{i}-{j}"] = [comparison.sentence, counts, *why]
    return verdicts


def _lead(diagnosis: Diagnosis, a: str, b: str) -> str:
    """Which parts put `a` ahead of `b`."""
    lead = paired_difference(diagnosis.score(a), diagnosis.score(b))
    gaps = diagnosis.differences(a, b)
    best, worst = (pick(gaps, key=lambda cause: gaps[cause].value) for pick in (max, min))
    if gaps[best].value < _VISIBLE:
        return f"{a} and {b} lose the same to every part."

    said = {cause: f"'{_PARTS[cause].name}' ({gap.value:+.3f})" for cause, gap in gaps.items()}
    sure = [said[cause] for cause, gap in corrected(gaps).items() if gap.is_significant()]
    doubt = "" if lead.is_significant() else ", which may be chance"
    back = f", and gives most back on {said[worst]}" if gaps[worst].value <= -_VISIBLE else ""
    finding = f"Beyond chance: {', '.join(sure)}." if sure else "No part differs beyond chance."
    if lead.interval is None:
        finding = "The videos are too few to test any part."
    summary = f"{a} leads {b} by {lead.value:.3f}{doubt}"
    return f"{summary}. It gains most on {said[best]}{back}. {finding}"
