"""Fetching: decide what is missing, and try each source in turn."""

import json
import os
from contextlib import suppress
from pathlib import Path

from trackbench.datasets import Dataset, open_dataset
from trackbench.datasets.benchmarks.base import Benchmark
from trackbench.errors import TrackbenchError, UsageError
from trackbench.fetching.suppliers import OtbSupplier, Supplier, VotSupplier, is_url
from trackbench.io.files import list_folder, locked, write_file
from trackbench.messages import listed, note

_MARKER = ".trackbench-fetched"
"""Makes a folder ours to complete, and lists the sources that were named for it."""


def fetch_if_needed(dataset: Dataset, spellings: list[str]) -> Dataset:
    """Complete a folder that is new or that trackbench fetched. Leave a user's own as it is."""
    supplier = _supplier_for(dataset)
    if supplier is None or dataset.data_root.is_file():
        return dataset
    is_new = not list_folder(dataset.folder)
    if is_new and len(dataset):  # the data root is a toolkit's folder
        return dataset
    if is_new and any(dataset.data_root.glob(f"*/{supplier.landmark}")):
        raise UsageError(
            f"{dataset.data_root} holds sequences itself. --data is the folder above the "
            f"benchmark's, in which {dataset.folder.name}/ lies or is to be downloaded."
        )
    if is_new or (dataset.folder / _MARKER).is_file():
        return fetch_dataset(dataset, spellings)
    if not spellings and 0 < len(dataset) < (dataset.total or 0):
        note(
            f"{dataset.folder} holds {dataset.coverage(len(dataset))} sequences. "
            f"`trackbench fetch {dataset.name} --data {dataset.data_root}` gets the rest."
        )
    return dataset


def fetch_dataset(dataset: Dataset, spellings: list[str], sources: tuple[str, ...] = ()) -> Dataset:
    """Get the sequences named, or all. Returns the dataset as it now is."""
    supplier = _supplier_for(dataset)
    if supplier is None:
        raise TrackbenchError(f"trackbench cannot download {dataset.name}. {dataset.how_to_get()}")
    if dataset.data_root.is_file():
        raise UsageError(f"--data {dataset.data_root} is a file. A download needs a folder.")
    for source in sources:
        if not is_url(source) and not Path(source).exists():
            raise UsageError(f"--from {source} is neither an http(s) address nor a file or folder.")
    wanted = supplier.known_names(spellings)
    if supplier.missing(wanted) != []:
        with locked(folder := dataset.folder):
            if not list_folder(folder) and not _are_local(sources):
                write_file(folder / _MARKER, json.dumps(list(filter(is_url, sources))))
            try:
                problems = _fetch_from(supplier, wanted, sources)
            finally:
                if not list_folder(folder):  # nothing arrived, so the user may fill it by hand
                    (folder / _MARKER).unlink(missing_ok=True)
        missing = supplier.missing(wanted)
        # Local archives may hold only part of a benchmark, and so may a VOT description.
        is_any_part_enough = not spellings and (missing is None or _are_local(sources))
        if problems if is_any_part_enough else missing:
            raise TrackbenchError(_what_to_do(supplier, missing, problems))
    return open_dataset(dataset.name, dataset.data_root)


def _supplier_for(dataset: Dataset) -> Supplier | None:
    if not (isinstance(dataset, Benchmark) and dataset.facts.addresses):
        return None
    return OtbSupplier(dataset) if dataset.stored_as == "otb100" else VotSupplier(dataset)


def _are_local(sources: tuple[str, ...]) -> bool:
    return bool(sources) and not any(map(is_url, sources))


def _sources_to_try(supplier: Supplier, named: tuple[str, ...]) -> list[str]:
    if named:
        return list(named)
    mirrors = os.environ.get("TRACKBENCH_MIRRORS")
    usual = supplier.dataset.facts.addresses if mirrors is None else filter(is_url, mirrors.split())
    remembered = []
    with suppress(OSError, ValueError):
        remembered = json.loads((supplier.dataset.folder / _MARKER).read_bytes())
    return list(dict.fromkeys([*remembered, *usual]))


def _fetch_from(supplier: Supplier, wanted: list[str] | None, named: tuple[str, ...]) -> list[str]:
    """Returns what went wrong; nothing, once a source has given all that was asked of it."""
    # Every `run` comes through this module, and few need the slow import of requests.
    from trackbench.fetching.receiving import receive

    problems: list[str] = []
    for source in _sources_to_try(supplier, named):
        missing = supplier.missing(wanted)
        if missing == []:
            return []
        faults = receive(supplier, source, missing)
        is_listed_whole = wanted is None and not _are_local(named) and not faults
        if is_listed_whole and supplier.dataset.downloads():
            return []
        if faults:
            more = f" ({len(faults) - 1} more faults at this source)" if faults[1:] else ""
            note(faults[0] + more)
        problems += faults[:3]
    if not problems and not supplier.dataset.downloads():
        return ["No source held it." if named else "TRACKBENCH_MIRRORS names no address."]
    return problems


def _what_to_do(supplier: Supplier, missing: list[str] | None, problems: list[str]) -> str:
    dataset = supplier.dataset
    run_part = "To run only sequences that are here, name them with --sequence."
    return "\n".join(
        [
            f"Could not fetch {listed(missing) if missing else 'all'} of {dataset.name}.",
            *(f"  {problem}" for problem in problems),
            "What arrived is kept: run the same command again, and it goes on from there.",
            "If you have its archives, or know a mirror:",
            f"  trackbench fetch {dataset.name} --data {dataset.data_root} --from PATH_OR_URL",
            dataset.how_to_get(),
            *([run_part] if dataset.downloads() else []),
        ]
    )
