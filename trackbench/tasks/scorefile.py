"""`scores.csv`, which `run` and `import` keep up to date."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import compress, groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trackbench.datasets import Dataset
from trackbench.errors import TrackbenchError
from trackbench.evaluation.evaluation import Evaluation
from trackbench.io.files import digest, is_clutter, write_file
from trackbench.messages import note
from trackbench.protocols import PROTOCOLS
from trackbench.reporting.content.rows import Row, score_rows
from trackbench.reporting.render.text import as_csv
from trackbench.results.selection import NothingToScoreError, Stored, stored_runs
from trackbench.results.store import DatasetResults, Results
from trackbench.scoring.measures import installed_measures
from trackbench.scoring.statistics import tied_pairs

_KEPT = ".scores.json"
"""Each tracker's part of the file, so that one run does not score all the others again."""


class _Part(NamedTuple):
    rows: list[Row]
    counts: list[list[list[float]]]
    """Of the ranking measure, from which ranks and ties are found anew."""


def write_scores(results: DatasetResults) -> list[Evaluation]:
    """Write every stored tracker's scores on all that it has run, whole and by sequence.

    Returns the evaluations of those that had to be scored for it.
    """
    dataset = results.dataset
    if dataset.name != dataset.stored_as:
        whole = Results(results.root).dataset(dataset.stored_as, dataset.data_root)
        results = whole if set(dataset.names) <= set(whole.dataset.names) else results
    kept = _kept_parts(results.folder / _KEPT)
    parts: dict[str, _Part] = {}
    evaluations: list[Evaluation] = []
    rows: list[Row] = []
    try:
        for protocol, stored in _peers(stored_runs(results, results.trackers())):
            stamps = _stamps(results, protocol, stored)
            # One of the group is scored in any case, to learn how the measure weighs its counts.
            stale = [name for name in stored if stamps[name] not in kept] or [*stored][:1]
            with suppress(NothingToScoreError):
                scored = Evaluation(results, PROTOCOLS[protocol], {n: stored[n] for n in stale}, [])
                evaluations.append(scored)
                kept |= {stamps[name]: part for name, part in _parts_of(scored)}
                parts |= {stamp: kept[stamp] for stamp in stamps.values() if stamp in kept}
                rows += _ranked(scored, {n: parts[s] for n, s in stamps.items() if s in parts})
    except TrackbenchError as error:
        # Another tracker's damaged files must not hide this run's own scores.
        note(f"scores.csv could not be written: {error}")
        (results.folder / "scores.csv").unlink(missing_ok=True)
        return []
    write_file(results.folder / "scores.csv", as_csv(rows))
    write_file(results.folder / _KEPT, json.dumps(parts))
    return evaluations


def _kept_parts(path: Path) -> dict[str, _Part]:
    """None where other packages add measures, whose code may have changed."""
    with suppress(OSError, ValueError, TypeError, AttributeError):
        found = {stamp: _Part(*part) for stamp, part in json.loads(path.read_bytes()).items()}
        return {} if installed_measures() else found
    return {}


def _stamps(results: DatasetResults, protocol: str, stored: dict[str, Stored]) -> dict[str, str]:
    """For each tracker, a digest that changes with its files, the labels and our own code."""
    dataset, made = results.dataset, {key.sequence for key in next(iter(stored.values())).keys}
    labels = [_labels_of(dataset, name) for name in dataset.names if name in made]
    ours = _states_of(Path(__file__).parents[1], ".py")
    shared = digest(
        ascii([protocol, dataset.name, dataset.rules, len(dataset), labels, ours]).encode()
    )
    files = {name: _states_of(results.tracker_folder(name), "") for name in stored}
    return {name: digest(ascii([shared, name, files[name]]).encode()) for name in stored}


def _labels_of(dataset: Dataset, name: str) -> object:
    each = dataset.load(name)
    absent = None if each.absent is None else digest(each.absent.tobytes())
    return name, each.truth_digest, absent, each.video, each.frame_size, each.origin


def _states_of(folder: Path, suffix: str) -> list[tuple[str, int, int]]:
    paths = (
        f"{at}/{name}"
        for at, _, names in os.walk(folder)
        for name in names
        if name.endswith(suffix) and not is_clutter(name)
    )
    states = ((path, os.stat(path)) for path in sorted(paths))  # noqa: PTH116
    return [(path, state.st_size, state.st_ctime_ns) for path, state in states]


def _parts_of(evaluation: Evaluation) -> Iterator[tuple[str, _Part]]:
    for name, rows in groupby(score_rows(evaluation, "sequence"), lambda row: row["tracker"]):
        counts = evaluation.score(evaluation.tracker(name), evaluation.headline).counts
        yield name, _Part(list(rows), counts.tolist())


def _ranked(model: Evaluation, parts: dict[str, _Part]) -> Iterator[Row]:
    """The parts' rows, best tracker first. `model` is of some of the same trackers."""
    score = model.score(model.trackers[0], model.headline)
    scores = {name: replace(score, counts=np.array(part.counts)) for name, part in parts.items()}
    names = sorted(scores, key=lambda name: (model.headline.badness(scores[name].value()), name))
    ties = tied_pairs([scores[name] for name in names])
    for rank, (name, tied) in enumerate(zip(names, ties, strict=True), 1):
        others = "; ".join(compress(names, tied)) if model.has_intervals else ""
        overall, *rest = parts[name].rows
        yield overall | {"rank": rank, "tied_with": others}
        yield from rest


def _peers(stored: dict[str, Stored]) -> Iterator[tuple[str, dict[str, Stored]]]:
    """Under each protocol, the trackers that made the same runs, and so can be ranked together."""
    for name, protocol in PROTOCOLS.items():
        groups: dict[object, dict[str, Stored]] = {}
        for tracker, runs in stored.items():
            if made := frozenset(k for k in runs.keys if k.protocol == name and not k.repeat):
                parameters = tuple(map(runs.conditions[name].get, protocol.parameters))
                groups.setdefault((made, parameters), {})[tracker] = runs
        yield from ((name, group) for group in groups.values())
