"""What tables, plots and strips share: their options, and where they may be written."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from trackbench.datasets.catalogue import bare_name
from trackbench.errors import UsageError
from trackbench.evaluation.evaluation import Evaluation
from trackbench.io.files import check_output
from trackbench.protocols import DEFAULT
from trackbench.results.selection import resolve_tracker

Length = str | float | None

_IN_AN_INCH = {"in": 1.0, "cm": 2.54, "mm": 25.4, "pt": 72.27}
_SHORTEST, _LONGEST = 1.0, 30.0


def inches(length: Length) -> float | None:
    """A bare number is in inches, and `pt` is TeX's point."""
    if length is None:
        return None
    match = re.fullmatch(r"(\d*\.?\d+) *(in|cm|mm|pt)?", str(length).strip().lower())
    value = float(match[1]) / _IN_AN_INCH[match[2] or "in"] if match else 0.0
    if not _SHORTEST <= value <= _LONGEST:
        raise UsageError(
            f"{length!r} is not a length from {_SHORTEST:g} to {_LONGEST:g} inches. "
            "Write 3.3in, 8.4cm, 84mm or 237pt."
        )
    return value


def trackers_of(evaluations: Iterable[Evaluation]) -> list[str]:
    """The names of those that any of them ranks."""
    return list(dict.fromkeys(name for each in evaluations for name in each.names))


def renamed(
    names: Mapping[str, str] | None, datasets: list[str], trackers: list[str]
) -> dict[str, str]:
    """By the stored name of each tracker or dataset, what to print for it."""
    by_spelling = {bare_name(name): name for name in datasets}
    return {
        by_spelling.get(bare_name(old)) or resolve_tracker(old, trackers): new
        for old, new in (names or {}).items()
    }


def plots_folder(evaluation: Evaluation) -> Path:
    """A subset such as otb50, and a protocol other than OPE, each have a subfolder."""
    dataset, folder = evaluation.dataset, evaluation.results.folder / "plots"
    if dataset.name != dataset.stored_as:
        folder /= dataset.name
    return folder if evaluation.protocol.name == DEFAULT.name else folder / evaluation.protocol.name


def guard(outputs: Iterable[Path], evaluations: list[Evaluation], *inputs: Path) -> None:
    """No output may replace the data, from whichever root, or another input."""
    datasets = [d for e in evaluations for d in (e.dataset, *e.results.recorded_datasets())]
    folders = [dataset.folder for dataset in datasets]
    for output in outputs:
        check_output(output, [*folders, *inputs], results=evaluations[0].results.root)
