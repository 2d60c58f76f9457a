"""Writing every figure of an evaluation under its results folder."""

from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from trackbench.evaluation.evaluation import Evaluation
from trackbench.io.files import safe_name
from trackbench.messages import progress_bars
from trackbench.protocols import DEFAULT
from trackbench.reporting.plots import attribute_figures, overall_figures
from trackbench.reporting.style import Styles, drawing, label, save, styles_for
from trackbench.reporting.timeline import timeline_figure
from trackbench.reporting.traces import run_label, traces_of


def plots_folder(evaluation: Evaluation) -> Path:
    """A subset such as otb50, and a protocol other than OPE, each have a subfolder."""
    dataset, protocol = evaluation.dataset, evaluation.protocol.name
    parts = [dataset.name] * (dataset.name != dataset.stored_as) + [protocol] * (
        protocol != DEFAULT.name
    )
    return evaluation.results.folder.joinpath("plots", *parts)


def write_plots(evaluation: Evaluation, *, overall: bool, timelines: bool) -> list[Path]:
    """Write each figure as PNG and as PDF, and return the PNGs' paths."""
    styles = styles_for(evaluation.results.root, (t.name for t in evaluation.trackers))
    groups = {}
    if overall:
        groups[""] = overall_figures(evaluation, styles)
        groups["attributes"] = attribute_figures(evaluation, styles)
    if timelines:
        groups["sequences"] = {
            name: partial(_timeline, evaluation, name, styles) for name in evaluation.sequences
        }
    makers = {
        plots_folder(evaluation) / group / f"{safe_name(name)}.png": make
        for group, figures in groups.items()
        for name, make in figures.items()
    }
    with drawing(), progress_bars() as bars:
        for path, make in bars.track(makers.items(), description=f"Plotting {evaluation.title}"):
            figure = make()
            save(figure, path)
            save(figure, path.with_suffix(".pdf"))
    return list(makers)


def _timeline(evaluation: Evaluation, name: str, styles: Styles) -> Figure:
    sequence = evaluation.dataset.load(name)
    title = ", ".join(filter(None, [label(evaluation.title), run_label(evaluation, sequence)]))
    return timeline_figure(sequence, traces_of(evaluation, sequence), styles, title)
