"""`trackbench export`: stored results in the layouts that other toolkits read."""

import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from trackbench.datasets import Dataset, Sequence
from trackbench.errors import TrackbenchError
from trackbench.geometry import padded
from trackbench.io.boxfiles import format_rows
from trackbench.io.files import replacing, safe_name, write_text
from trackbench.messages import note
from trackbench.protocols import sre
from trackbench.protocols.reset import states_after_crash
from trackbench.results.format import format_boxes
from trackbench.results.run import Run, RunKey
from trackbench.results.store import DatasetResults

# NaN would not do for the frames after a crash: OTB replaces it with the last box.
_MISS = (-10_000.0, -10_000.0, 1.0, 1.0)
_BENCHMARK_FOLDERS = {
    "got10k": {"otb100": "OTB2015", "otb50": "OTBtb50", "got10k": "GOT-10k", "lasot": "LaSOT"},
    "pysot": {"otb2013": "CVPR13", "got10k": "GOT-10k", "lasot": "LaSOT"},
}

# A writer gets a sequence's runs under one protocol, and gives the folder that it wrote them in.
_Writer = Callable[[Path, Dataset, str, Sequence, list[Run]], Path]


def export(
    results: DatasetResults, tracker: str, keys: frozenset[RunKey], layout: str, target: Path
) -> list[Path]:
    """Write the runs that the layout has a place for. Returns the folders and archives made."""
    write, protocols = LAYOUTS[layout]
    dataset = results.dataset
    written = {
        write(target, dataset, safe_name(tracker), sequence, runs): None
        for sequence, runs in _whole_runs(results, tracker, keys, protocols)
    }
    if not written:
        raise TrackbenchError(
            f"The {layout} layout holds {' and '.join(protocols)} runs, and {tracker} has none."
        )
    if layout == "got10k" and dataset.rules.withheld:
        archive = target / f"{safe_name(tracker)}.zip"
        return [*written, write_submission(results, tracker, keys, archive)]
    return list(written)


def write_submission(
    results: DatasetResults, tracker: str, keys: frozenset[RunKey], path: Path
) -> Path:
    """The archive that GOT-10k's server scores."""
    sequences = 0
    with replacing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        for sequence, runs in _whole_runs(results, tracker, keys, ("ope",)):
            sequences += 1
            for name, text in _numbered_files(sequence, runs).items():
                archive.writestr(name, text)
    if sequences < (results.dataset.total or 0):
        note(f"{path} holds {results.dataset.coverage(sequences)} sequences; the server wants all.")
    return path


def _whole_runs(
    results: DatasetResults, tracker: str, keys: frozenset[RunKey], protocols: tuple[str, ...]
) -> Iterator[tuple[Sequence, list[Run]]]:
    names = set(results.dataset.names)
    wanted = sorted(key for key in keys if key.protocol in protocols and key.sequence in names)
    for (name, _), group in groupby(wanted, lambda key: key[:2]):
        sequence = results.dataset.load(name)
        yield sequence, [_completed(results.read(tracker, key), sequence) for key in group]


def _completed(run: Run, sequence: Sequence) -> Run:
    if run.record.failure is None:
        return run
    note(f"{run.record.tracker} failed on {run.record.key}: the rest is written as misses.")
    length = len(sequence) - run.record.start
    boxes = np.vstack([run.boxes, np.tile(_MISS, (length - len(run.boxes), 1))])
    times = padded(run.times, length)
    return replace(run, boxes=boxes, times=times, states=states_after_crash(run.states, length))


def _format_times(runs: list[Run]) -> str:
    """A column for each repeat. The toolkits take 0 for unknown."""
    return format_rows(np.nan_to_num(np.column_stack([run.times for run in runs])))


def _numbered_files(sequence: Sequence, runs: list[Run]) -> dict[str, str]:
    stem = f"{safe_name(sequence.name)}/{safe_name(sequence.name)}"
    files = {f"{stem}_{n:03d}.txt": format_boxes(run) for n, run in enumerate(runs, 1)}
    return files | {f"{stem}_time.txt": _format_times(runs)}


def _write_files(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        write_text(folder / name, text)
    return folder


def _benchmark_folder(layout: str, dataset: Dataset) -> str:
    name = "got10k" if dataset.name == "got10k_test" else dataset.name
    return _BENCHMARK_FOLDERS[layout].get(name, safe_name(name.upper()))


def _vot_style(folder: Path, dataset: Dataset, sequence: Sequence, runs: list[Run]) -> Path | None:
    """Both got10k and pysot keep these benchmarks' runs in a numbered file for each repeat."""
    if runs[0].record.key.protocol == "reset":
        return _write_files(folder / "baseline", _numbered_files(sequence, runs))
    if sequence.polygons is not None:
        return _write_files(folder / "unsupervised", _numbered_files(sequence, runs))
    if dataset.name.startswith("got10k"):
        return _write_files(folder, _numbered_files(sequence, runs))
    return None


def _got10k(
    target: Path, dataset: Dataset, tracker: str, sequence: Sequence, runs: list[Run]
) -> Path:
    folder = target / _benchmark_folder("got10k", dataset) / tracker
    name, run = safe_name(sequence.name), runs[0]
    if dataset.stored_as == "otb100":
        name = "Human4" if name == "Human4-2" else name.replace("-", ".")
    # got10k scores Tiger1 from frame 1. The frames before the start count as given, as it does.
    lead_in = format_rows(sequence.lead_in)
    return _vot_style(folder, dataset, sequence, runs) or _write_files(
        folder,
        {
            f"{name}.txt": lead_in + format_rows(run.boxes),
            f"times/{name}_time.txt": "0\n" * len(sequence.lead_in) + _format_times([run]),
        },
    )


def _pysot(
    target: Path, dataset: Dataset, tracker: str, sequence: Sequence, runs: list[Run]
) -> Path:
    folder = target / _benchmark_folder("pysot", dataset) / tracker
    return _vot_style(folder, dataset, sequence, runs) or _write_files(
        folder, {f"{safe_name(sequence.name)}.txt": format_rows(runs[0].boxes)}
    )


def _pytracking(
    target: Path, dataset: Dataset, tracker: str, sequence: Sequence, runs: list[Run]
) -> Path:
    name = safe_name(sequence.name)
    if dataset.stored_as == "otb100":
        name = name.replace("-", "_")
    elif dataset.name.startswith("uav123"):
        name = f"uav_{name}"
    for repeat, run in enumerate(runs):
        files = {
            f"{name}.txt": format_rows(run.boxes, "\t"),
            f"{name}_time.txt": _format_times([run]),
        }
        _write_files(
            target / tracker / ("default" if len(runs) == 1 else f"default_{repeat:03d}"), files
        )
    return target / tracker


def _otb(target: Path, dataset: Dataset, tracker: str, sequence: Sequence, runs: list[Run]) -> Path:
    from scipy.io import savemat

    protocol = runs[0].record.key.protocol
    first_repeat = [run for run in runs if run.record.key.repeat == 0]
    cells = np.empty((1, len(first_repeat)), dtype=object)
    for place, run in enumerate(first_repeat):
        cells[0, place] = {
            "res": run.boxes,
            "type": "rect",
            "len": float(len(run.boxes)),
            "startFrame": float(sequence.first_number + run.record.start),
            "annoBegin": float(sequence.first_number - len(sequence.lead_in)),
            "fps": len(run.boxes) / run.record.seconds if run.record.seconds else 0.0,
        } | ({"shiftType": sre.DISTURBANCES[place]} if protocol == "sre" else {})
    folder = target / f"results_{protocol.upper()}"
    with replacing(folder / f"{safe_name(sequence.name)[:100]}_{tracker[:140]}.mat") as draft:
        savemat(draft, {"results": cells}, do_compression=True)
    return folder


LAYOUTS: dict[str, tuple[_Writer, tuple[str, ...]]] = {
    "got10k": (_got10k, ("ope", "reset")),
    "pysot": (_pysot, ("ope", "reset")),
    "pytracking": (_pytracking, ("ope",)),
    "otb": (_otb, ("ope", "tre", "sre")),
}
