"""Dividing stored runs' lost score among its causes."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from matplotlib.figure import Figure

from trackbench.arguments import Folder, Names, Rule, checked
from trackbench.errors import TrackbenchError
from trackbench.evaluation.diagnosis import EVENTS, Diagnosis
from trackbench.evaluation.evaluation import Evaluation
from trackbench.evaluation.finding import Query, find_evaluations
from trackbench.messages import note
from trackbench.reporting.content import why as content
from trackbench.reporting.content.rows import Row
from trackbench.reporting.render.figures.canvas import save
from trackbench.reporting.render.figures.charts import chart_figure
from trackbench.reporting.render.figures.style import Look, drawing
from trackbench.reporting.render.text import as_data_frame
from trackbench.reporting.table import Note, Table
from trackbench.tasks.choices import plots_folder

if TYPE_CHECKING:
    import pandas as pd

NotNegative = Annotated[int, Rule(lambda value: value >= 0, "of 0 or more")]


class Findings(NamedTuple):
    """What `why` or `stress` found: tables to read, or rows with their sentences."""

    tables: Iterable[Table]
    rows: list[Row]
    notes: list[Note]
    figures: list[Path]

    def frame(self) -> "pd.DataFrame":
        """The rows, with the sentences and the figures' paths in its `attrs`."""
        frame, sentences = as_data_frame(self.rows), [each.text for each in self.notes]
        frame.attrs = {"sentences": sentences, "figures": list(map(str, self.figures))}
        return frame


@checked
def why(
    dataset: Folder = None,
    *,
    trackers: Names = (),
    sequences: Names = (),
    protocol: str | None = None,
    measure: str | None = None,
    by: Literal["sequence", "event"] | None = None,
    events: int = EVENTS,
    data: Folder = None,
    results: Folder = None,
) -> "pd.DataFrame":
    """Where the stored results' scores went, with the columns of `trackbench why --format csv`.

    `by` is "sequence" or "event". `.attrs` holds the "sentences", and the "figures" written.
    """
    query = Query(dataset, trackers, sequences, protocol, data, results)
    frame = explain(query, measure, by, events).frame()
    return frame.reindex(columns=content.EVENT_COLUMNS) if frame.empty else frame


@checked
def explain(query: Query, measure: str | None, by: str | None, events: NotNegative) -> Findings:
    """Diagnose each evaluation that has labels, and write its figure."""
    if not (labelled := [each for each in find_evaluations(query) if each.has_truth]):
        raise TrackbenchError("These sequences have only a first box: use `trackbench label`.")
    diagnoses = [Diagnosis(evaluation, measure, events) for evaluation in labelled]
    draw = {d.evaluation: partial(chart_figure, content.why_chart(d), Look()) for d in diagnoses}
    return Findings(
        (table for each in diagnoses for table in content.why_tables(each, by)),
        [row for each in diagnoses for row in content.why_rows(each, by)],
        [remark for each in diagnoses for remark in content.why_notes(each)],
        [path for each, make in draw.items() for path in written(each, "why", make)],
    )


def written(evaluation: Evaluation, name: str, make: Callable[[], Figure]) -> list[Path]:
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
