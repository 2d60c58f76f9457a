"""Writing the HTML report of stored results."""

import html
from pathlib import Path, PosixPath

from trackbench.arguments import Folder, Names, Paths, checked
from trackbench.errors import UsageError
from trackbench.evaluation.finding import Query, find_evaluations
from trackbench.reporting.render.html.page import write_report
from trackbench.tasks.choices import guard

_SUFFIXES = ".html", ".htm"


class ReportPath(PosixPath):
    """A notebook shows the page itself, in a frame that cannot reach the notebook."""

    def _repr_html_(self) -> str | None:
        if self.suffix.lower() not in _SUFFIXES or not self.is_file():  # such as its `parent`
            return None
        return (
            '<iframe title="trackbench report" sandbox="allow-scripts allow-downloads"'
            ' allow="clipboard-write *" style="width: 100%; height: 720px; border: 0"'
            f' srcdoc="{html.escape(self.read_text(encoding="utf-8"))}"></iframe>'
        )


@checked
def report(
    dataset: Paths | None = None,
    *,
    trackers: Names = (),
    sequences: Names = (),
    protocol: str | None = None,
    output: Folder = None,
    data: Folder = None,
    results: Folder = None,
) -> Path:
    """Write the report, by default as `report.html` in the results folder, and return its path."""
    # Under any other name, it could replace a stored run or a tracker's code.
    if output and (Path(output).suffix.lower() not in _SUFFIXES or Path(output).is_dir()):
        raise UsageError(f"The report is a file whose name ends in .html, which {output} is not.")
    evaluations = find_evaluations(Query(dataset, trackers, sequences, protocol, data, results))
    path = ReportPath(output or evaluations[0].results.root / "report.html")
    guard([path], evaluations)
    write_report(evaluations, path, stressed_in_full=bool(dataset))
    return path
