"""Dividing stored runs' lost score among its causes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from trackbench.errors import TrackbenchError, UsageError
from trackbench.evaluation.diagnosis import EVENTS, Diagnosis
from trackbench.evaluation.evaluation import Evaluation
from trackbench.evaluation.finding import Query, find_evaluations
from trackbench.messages import note
from trackbench.reporting.plotfiles import plots_folder
from trackbench.reporting.rows import Row
from trackbench.reporting.style import drawing, save
from trackbench.reporting.why import EVENT_COLUMNS, why_figure, why_rows, why_sentences
from trackbench.tasks.score import Folder, Names, query_of

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def why(
    dataset: Folder = None,
    *,
    trackers: Names = (),
    sequences: Names = (),
    protocol: str | None = None,
    measure: str | None = None,
    by: str | None = None,
    events: int = EVENTS,
    data: Folder = None,
    results: Folder = None,
) -> "pd.DataFrame":
    """Where the stored results' scores went, with the columns of `trackbench why --format csv`.

    `by` is "sequence" or "event". `.attrs` holds the "sentences", and the "figures" written.
    """
    query = query_of(dataset, trackers, sequences, protocol, data, results)
    diagnoses = diagnose(query, measure, events)
    rows = [row for each in diagnoses for row in why_rows(each, by)]
    sentences = [sentence for each in diagnoses for sentence in why_notes(each)]
    frame = explained(rows, sentences, draw_why(diagnoses))
    return frame if rows else frame.reindex(columns=EVENT_COLUMNS)


def diagnose(query: Query, measure: str | None, events: int) -> list[Diagnosis]:
    if events < 0:
        raise UsageError("events must be 0 or more.")
    return [Diagnosis(evaluation, measure, events) for evaluation in find_evaluations(query)]


def why_notes(diagnosis: Diagnosis) -> list[str]:
    return [*diagnosis.evaluation.notes, *why_sentences(diagnosis)]


def draw_why(diagnoses: list[Diagnosis]) -> list[Path]:
    return [p for d in diagnoses for p in written(d.evaluation, "why", partial(why_figure, d))]


def written(evaluation: Evaluation, name: str, make: Callable[[], "Figure"]) -> list[Path]:
    """The PNG, beside a PDF. A results folder that is read-only still gives its tables."""
    path = plots_folder(evaluation) / f"{name}.png"
    with drawing():
        figure = make()
        try:
            save(figure, path)
            save(figure, path.with_suffix(".pdf"))
        except (TrackbenchError, OSError) as error:
            note(f"The figure was not written: {error}")
            return []
    return [path]


def explained(rows: list[Row], sentences: list[str], figures: list[Path]) -> "pd.DataFrame":
    import pandas as pd  # the commands start faster without it

    frame = pd.DataFrame(rows)
    frame.attrs = {"sentences": sentences, "figures": list(map(str, figures))}
    return frame
