"""The report: one HTML file that needs nothing else.

The page draws plots, timelines and boxes itself from compact data. That keeps it quick to write
and small, and lets it draw just the trackers that the reader picks, at the size of the screen.
"""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from trackbench.evaluation.evaluation import Evaluation
from trackbench.io.files import write_text
from trackbench.reporting.page.privacy import without_paths
from trackbench.reporting.page.sections import sections_of


def write_report(evaluations: list[Evaluation], path: Path, *, stressed_in_full: bool) -> None:
    """A stressed set gets only what each stress costs, unless it is wanted in full."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    sections = sections_of(evaluations, stressed_in_full=stressed_in_full)
    sections = without_paths(sections, _folders_of(evaluations))
    page = environment.get_template("report.html")
    write_text(path, page.render(sections=sections, version=version("trackbench")))


def _folders_of(evaluations: list[Evaluation]) -> Iterator[Path]:
    for evaluation in evaluations:
        yield evaluation.results.root.absolute()
        yield evaluation.dataset.folder.absolute()
        for tracker in evaluation.trackers:
            yield from map(Path, (*tracker.provenance.folders, *tracker.provenance.dependencies))
