"""The figures of an evaluation by name, and where they are kept."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TypeVar

from matplotlib.figure import Figure

from trackbench.evaluation.evaluation import Evaluation
from trackbench.io.files import safe_name
from trackbench.protocols import DEFAULT
from trackbench.reporting.plots import (
    FigureMakers,
    Plot,
    attribute_figures,
    attribute_plots,
    overall_figures,
    overall_plots,
)
from trackbench.reporting.style import Look, Styles, label
from trackbench.reporting.timeline import timeline_figure
from trackbench.reporting.traces import run_label, traces_of

ATTRIBUTES, SEQUENCES = "attributes/", "sequences/"

T = TypeVar("T")


def plots_folder(evaluation: Evaluation) -> Path:
    """A subset such as otb50, and a protocol other than OPE, each have a subfolder."""
    dataset, protocol = evaluation.dataset, evaluation.protocol.name
    parts = [dataset.name] * (dataset.name != dataset.stored_as) + [protocol] * (
        protocol != DEFAULT.name
    )
    return evaluation.results.folder.joinpath("plots", *parts)


def every_figure(evaluation: Evaluation, styles: Styles, look: Look) -> FigureMakers:
    """By their paths in the plots' folder, without a suffix."""
    timelines = {
        name: partial(_timeline, evaluation, name, styles, look) for name in evaluation.sequences
    }
    return {
        **_under("", overall_figures(evaluation, styles, look).items()),
        **_under(ATTRIBUTES, attribute_figures(evaluation, styles, look).items()),
        **_under(SEQUENCES, timelines.items()),
    }


def every_curve(evaluation: Evaluation) -> dict[str, Plot]:
    """Under the names of their figures."""
    overall, by_attribute = overall_plots(evaluation), attribute_plots(evaluation)
    return _under("", overall.items()) | _under(ATTRIBUTES, by_attribute.items())


def _under(folder: str, items: Iterable[tuple[str, T]]) -> dict[str, T]:
    return {folder + safe_name(name): item for name, item in items}


def _timeline(evaluation: Evaluation, name: str, styles: Styles, look: Look) -> Figure:
    sequence = evaluation.dataset.load(name)
    title = ", ".join(filter(None, [label(evaluation.title), run_label(evaluation, sequence)]))
    return timeline_figure(sequence, traces_of(evaluation, sequence), styles, title, look)
