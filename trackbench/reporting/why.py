"""A diagnosis as rows, tables, sentences and a figure."""

import math
import shlex
from typing import TYPE_CHECKING

import numpy as np

from trackbench.errors import UsageError
from trackbench.evaluation.diagnosis import Diagnosis, Event
from trackbench.evaluation.evaluation import Evaluation
from trackbench.protocols import DEFAULT
from trackbench.reporting.rows import Row
from trackbench.reporting.style import label
from trackbench.reporting.tables import Table, number, with_interval
from trackbench.results.store import Results
from trackbench.scoring.causes import Cause
from trackbench.scoring.statistics import Interval, holm, paired_difference

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TITLES = {
    Cause.POSITION: "wrong position",
    Cause.SIZE: "wrong size",
    Cause.SHAPE: "wrong shape",
    Cause.SLID: "slid away",
    Cause.JUMPED: "jumped away",
    Cause.SAID_LOST: 'said "lost"',
    Cause.NOT_BACK: "not back after an absence",
    Cause.CRASHED: "crashed",
    Cause.OUTLINE: "no upright box fits",
}
# Blues on the target and warm colours off it, each from dark to light, as the bars stack.
COLOURS = (
    *("#08519C", "#4292C6", "#B3D4EA"),
    *("#8C2D04", "#E6550D", "#FDAE6B", "#FEE6A8"),
    *("#222222", "#BBBBBB"),
)
EVENT_COLUMNS = (
    *("dataset", "protocol", "tracker", "sequence", "measure"),
    *("run", "repeat", "frame", "last_frame", "cause", "cost", "show"),
)
_MOST_COLUMNS = 4
_VISIBLE = 0.0005
"""The least that three decimals show."""


def why_rows(diagnosis: Diagnosis, by: str | None = None) -> list[Row]:
    """An ALL row for each tracker, with one for each sequence if asked; or else the events."""
    if by not in (None, "sequence", "event"):
        raise UsageError(f"Causes go by sequence or by event, not by {by!r}.")
    evaluation = diagnosis.evaluation
    rows: list[Row] = []
    for name in diagnosis.trackers:
        heading: Row = {
            "dataset": evaluation.dataset.name,
            "protocol": evaluation.protocol.name,
            "tracker": name,
            "sequence": "ALL",
            "measure": diagnosis.measure.name,
        }
        if by == "event":
            rows += [heading | _event_row(evaluation, event) for event in diagnosis.events[name]]
            continue
        parts = {cause.column: diagnosis.part(name, cause) for cause in Cause}
        scores = {"score": diagnosis.score(name), "perfect": diagnosis.perfect(name), **parts}
        rows.append(heading | {column: score.value() for column, score in scores.items()})
        for column, part in parts.items():
            low, high = part.interval() or (math.nan, math.nan)
            rows[-1] |= {f"{column}_low": low, f"{column}_high": high}
        if by == "sequence":
            values = np.column_stack([score.by_sequence() for score in scores.values()]).tolist()
            rows += [
                heading | {"sequence": sequence} | dict(zip(scores, row, strict=True))
                for sequence, row in zip(evaluation.sequences, values, strict=True)
            ]
    return rows


def _event_row(evaluation: Evaluation, event: Event) -> Row:
    return {
        "sequence": event.key.sequence,
        "run": event.key.variant + 1,
        "repeat": event.key.repeat + 1,
        "frame": event.first,
        "last_frame": event.last,
        "cause": event.cause.column,
        "cost": event.cost,
        "show": show_command(evaluation, event),
    }


def show_command(evaluation: Evaluation, event: Event) -> str:
    """For a shell in the folder that trackbench was called from."""
    key, dataset, root = event.key, evaluation.dataset, evaluation.results.root
    words = ["--dataset", dataset.spec, "--tracker", event.tracker]
    words += ["--protocol", key.protocol] * (key.protocol != DEFAULT.name)
    words += ["--run", str(key.variant + 1)] * (key.variant > 0)
    words += ["--repeat", str(key.repeat + 1)] * (key.repeat > 0)
    words += [word for frame in event.telling for word in ("--frame", str(frame))]
    known = [each.data_root for each in evaluation.results.recorded_datasets()]
    words += ["--data", str(dataset.data_root)] * bool(known and dataset.data_root not in known)
    words += ["--results", str(root)] * (root != Results().root)
    is_like_option = key.sequence.startswith("-")
    words = [*words, "--", key.sequence] if is_like_option else [key.sequence, *words]
    return shlex.join(["trackbench", "show", *words])


def why_tables(diagnosis: Diagnosis, by: str | None = None) -> list[Table]:
    tables = [parts_table(diagnosis)] * (by != "event")
    tables += [sequence_table(diagnosis)] if by == "sequence" else []
    return tables + ([events_table(diagnosis)] if any(diagnosis.events.values()) else [])


def parts_table(diagnosis: Diagnosis) -> Table:
    """A column for each of a few trackers, and a row for each of many."""
    evaluation, measure, names = diagnosis.evaluation, diagnosis.measure, diagnosis.trackers
    cells = {measure.title: [with_interval(diagnosis.score(name), measure) for name in names]}
    for cause in diagnosis.causes:
        parts = (diagnosis.part(name, cause) for name in names)
        cells[TITLES[cause].capitalize()] = [with_interval(part, measure) for part in parts]
    cells["A perfect score"] = [number(diagnosis.perfect(name).value(), measure) for name in names]
    grid = [["Part", *names], *([title, *row] for title, row in cells.items())]
    if len(names) == 2:
        lead = paired_difference(*map(diagnosis.score, names))
        gaps = [lead, *diagnosis.differences(*names).values()]
        column = [f"Lead of {names[0]}", *(signed(gap.value, gap.interval) for gap in gaps), ""]
        grid = [[*row, cell] for row, cell in zip(grid, column, strict=True)]
    elif len(names) > _MOST_COLUMNS:
        grid[0][0] = "Tracker"
        grid = [list(row) for row in zip(*grid, strict=True)]
    notes = ["The score and the parts add up to the most that the benchmark's rules allow."]
    notes += ["Brackets hold 95% intervals, by a bootstrap over videos."] * evaluation.has_intervals
    if measure.name not in evaluation.all_measures:
        own = evaluation.headline.title
        notes.append(f"{own} is no mean over frames, so this divides the runs' {measure.title}.")
    notes += [*evaluation.notes, *why_sentences(diagnosis)]
    return Table(f"{evaluation.title}: where the score went", grid[0], grid[1:], notes)


def sequence_table(diagnosis: Diagnosis) -> Table:
    measure = diagnosis.measure
    columns = ["score", *(cause.column for cause in diagnosis.causes)]
    rows = [
        [row["tracker"], row["sequence"], *(number(row[column], measure) for column in columns)]
        for row in why_rows(diagnosis, "sequence")
    ]
    titles = [measure.title, *(TITLES[cause].capitalize() for cause in diagnosis.causes)]
    title = f"{diagnosis.evaluation.title}: the parts by sequence"
    return Table(title, ["Tracker", "Sequence", *titles], rows, text_columns=2)


def events_table(diagnosis: Diagnosis) -> Table:
    rows = [
        [
            event.tracker,
            str(event.key),
            f"{event.first} to {event.last}",
            TITLES[event.cause],
            f"{event.cost:.4f}",
            show_command(diagnosis.evaluation, event),
        ]
        for events in diagnosis.events.values()
        for event in events
    ]
    header = ["Tracker", "Sequence", "Frames", "What happened", "Cost", "To see it"]
    title = f"{diagnosis.evaluation.title}: the costliest events"
    return Table(title, header, rows, text_columns=len(header))


def why_sentences(diagnosis: Diagnosis) -> list[str]:
    """Each tracker's largest part, and for two trackers the part that makes the difference."""
    sentences = []
    own = [cause for cause in diagnosis.causes if cause != Cause.OUTLINE]
    for name in diagnosis.trackers:
        parts = {cause: diagnosis.part(name, cause).value() for cause in own}
        largest, total = max(parts, key=parts.__getitem__), sum(parts.values())
        sentences.append(
            f"{name}'s largest part is {_quoted(largest)}: {parts[largest]:.3f} of {total:.3f}."
            if total >= _VISIBLE
            else f"{name} loses nothing that a box could earn."
        )
    if len(diagnosis.trackers) == 2:
        sentences.append(lead_sentence(diagnosis, *diagnosis.trackers))
    return sentences


def lead_sentence(diagnosis: Diagnosis, a: str, b: str) -> str:
    """Which parts put `a` ahead of `b`."""
    lead = paired_difference(diagnosis.score(a), diagnosis.score(b))
    gaps = diagnosis.differences(a, b)
    best, worst = (pick(gaps, key=lambda cause: gaps[cause].value) for pick in (max, min))
    if gaps[best].value < _VISIBLE:
        return f"{a} and {b} lose the same to every part."

    corrected = holm(np.array([gap.p_value for gap in gaps.values()]))
    sure = [
        f"{_quoted(cause)} ({gap.value:+.3f})"
        for (cause, gap), p_value in zip(gaps.items(), corrected, strict=True)
        if gap.is_significant(p_value)
    ]
    doubt = "" if lead.is_significant() else ", which may be chance"
    given_back = f", and gives most back on {_quoted(worst)} ({gaps[worst].value:+.3f})"
    finding = f"Beyond chance: {', '.join(sure)}." if sure else "No part differs beyond chance."
    if lead.interval is None:
        finding = "The videos are too few to test any part."
    return (
        f"{a} leads {b} by {lead.value:.3f}{doubt}. It gains most on {_quoted(best)} "
        f"({gaps[best].value:+.3f}){given_back * (gaps[worst].value <= -_VISIBLE)}. {finding}"
    )


def _quoted(cause: Cause) -> str:
    return f"'{TITLES[cause]}'"


def signed(value: float, interval: Interval | None) -> str:
    if math.isnan(value):
        return ""
    # Adding 0 takes the sign off a zero.
    text, *ends = (f"{round(each, 3) + 0:+.3f}" for each in (value, *(interval or ())))
    return f"{text} [{', '.join(ends)}]" if ends else text


def why_figure(diagnosis: Diagnosis) -> "Figure":
    """A stacked bar for each tracker. Call it inside `drawing()`."""
    from matplotlib.figure import Figure

    names, measure = diagnosis.trackers, diagnosis.measure
    labels = [f"{label(name)}  {number(diagnosis.score(name).value(), measure)}" for name in names]
    size = 6.4 + 0.065 * max(map(len, labels)), 1.7 + 0.36 * len(names)
    figure = Figure(size, layout="constrained")
    axes = figure.add_subplot()
    parts = np.array([[diagnosis.part(n, c).value() for n in names] for c in diagnosis.causes])
    longest = max(np.nan_to_num(parts.sum(axis=0)).max(), 0.01)
    for cause, widths, ends in zip(diagnosis.causes, parts, parts.cumsum(axis=0), strict=True):
        bars = axes.barh(
            range(len(names)), widths, 0.7, ends - widths, color=COLOURS[cause], ec="white", lw=0.5
        )
        bars.set_label(TITLES[cause])
        ink = "white" if int(COLOURS[cause][3:5], 16) < 0xA0 else "black"
        texts = [f"{width:.3f}" * bool(width > 0.065 * longest) for width in widths]
        axes.bar_label(bars, texts, label_type="center", color=ink, size=7)
    axes.set_yticks(range(len(names)), labels)
    axes.set(xlim=(0, 1.02 * longest), ylim=(len(names) - 0.45, -0.55))
    perfect = number(diagnosis.perfect(names[0]).value(), measure)
    axes.set_xlabel(f"{measure.title} lost, from a perfect {perfect}")
    axes.set_title(f"Where the score went\n{label(diagnosis.evaluation.title)}", loc="left")
    figure.legend(loc="outside lower center", ncols=math.ceil(len(parts) / 2), handlelength=1.2)
    return figure
