"""Running trackers on a dataset's clips under each stress, and without."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from trackbench.datasets.stress import CYCLE, UNSTRESSED, StressedSet, StressSpec
from trackbench.errors import TrackbenchError, UsageError
from trackbench.evaluation.finding import evaluate
from trackbench.evaluation.sensitivity import Sensitivity
from trackbench.messages import counted, note
from trackbench.protocols import protocol_named
from trackbench.reporting.stress import stress_figure, stress_notes, stress_rows
from trackbench.reporting.style import styles_for
from trackbench.results.selection import NothingToScoreError, stored_runs
from trackbench.results.store import DatasetResults, Results
from trackbench.running.machine import default_workers
from trackbench.running.session import RunSettings, named_trackers, run_trackers
from trackbench.tasks.run import prepared, write_scores
from trackbench.tasks.score import Folder, Names, as_list
from trackbench.tasks.why import explained, written

if TYPE_CHECKING:
    import pandas as pd

_SHORTEST_CLIP = 20


@dataclass(frozen=True)
class Stressed:
    sensitivity: Sensitivity
    figures: list[Path]
    problems: list[str]
    """A message for each run that failed or could not be made."""


def stress(
    trackers: Names,
    dataset: str | Path,
    *,
    sequences: Names = (),
    attributes: Names = (),
    frames: int = CYCLE,
    names: Names = (),
    data: Folder = None,
    results: Folder = None,
    **settings: Any,
) -> "pd.DataFrame":
    """What each stress costs each tracker, with the columns of `trackbench stress --format csv`.

    `settings` are those of `trackbench.run`. `.attrs` holds the "sentences", and the "figures".
    """
    chosen = RunSettings(**settings)
    named = named_trackers(as_list(trackers), as_list(names))
    spellings = as_list(sequences)
    base = prepared(Results(results), dataset, data, spellings)
    done = run_stresses(base, named, spellings, as_list(attributes), frames, chosen)
    for problem in done.problems:
        note(problem)
    if len(done.problems) > sum(len(t.failures) for t in done.sensitivity.evaluation.trackers):
        raise TrackbenchError("\n".join(done.problems))
    return explained(stress_rows(done.sensitivity), stress_notes(done.sensitivity), done.figures)


def run_stresses(
    base: DatasetResults,
    trackers: dict[str, str],
    sequences: list[str],
    attributes: list[str],
    frames: int,
    settings: RunSettings,
) -> Stressed:
    """The unstressed clips go first, and their time tells what the rest will take."""
    if not trackers:
        raise UsageError("Name at least one tracker.")
    if frames < _SHORTEST_CLIP and frames != 0:
        raise UsageError(f"A clip takes {_SHORTEST_CLIP} frames or more, or 0 for all of them.")
    dataset = StressedSet(base.dataset, StressSpec(base.dataset.spec, frames, settings.seed))
    results = DatasetResults(base.root, dataset)
    conditions = dataset.conditions_of(attributes)
    clips = base.dataset.select(sequences)
    controls = [UNSTRESSED.of(clip) for clip in clips]
    if not sequences:  # those without frames are then passed over, as `run` does
        controls = [name for name in controls if dataset.match(name)] or controls
    length = f"of up to {frames} frames" if frames else "at full length"
    note(
        f"{counted(len(controls), 'clip')} {length}, each unstressed and under "
        f"{counted(len(conditions), 'condition')}. The results go to {results.folder}."
    )
    first = run_trackers(results, trackers, controls, settings)
    names = [c.of(dataset.parts_of(name)[0]) for name in first.sequences for c in conditions]
    note(_cost(results, list(trackers), first.sequences, names, settings))
    rest = run_trackers(results, trackers, names, settings)
    problems = first.problems + rest.problems

    finished = first.sequences + rest.sequences
    try:
        stored = stored_runs(results, list(trackers))
        sensitivity = Sensitivity.of(evaluate(results, stored, finished, settings.protocol)[0])
    except NothingToScoreError as error:
        raise TrackbenchError("\n".join(problems) or str(error)) from error
    if sensitivity is None:
        raise TrackbenchError("\n".join([*problems, "No clip was run under every stress."]))
    write_scores(results)
    styles = styles_for(results.root, sensitivity.scores)
    figures = written(sensitivity.evaluation, "stress", lambda: stress_figure(sensitivity, styles))
    return Stressed(sensitivity, figures, problems)


def _cost(
    results: DatasetResults,
    trackers: list[str],
    controls: list[str],
    names: list[str],
    settings: RunSettings,
) -> str:
    """Each run still to do is taken to go as its clip's unstressed runs did, frame for frame."""
    dataset, protocol = results.dataset, protocol_named(settings.protocol)
    assert isinstance(dataset, StressedSet)
    source_of = {name: UNSTRESSED.of(dataset.parts_of(name)[0]) for name in names}
    lengths = {name: _length(dataset, name) for name in sorted([*controls, *names])}
    runs, frames, seconds = 0, 0.0, 0.0
    for tracker in trackers:
        records = [r for r in results.records(tracker) if r.key.protocol == protocol.name]
        done = set() if settings.overwrite else {r.key.sequence for r in records if not r.failure}
        times: dict[str, list[float]] = {}
        for record in records:
            if record.key.repeat < settings.repeats:
                times.setdefault(record.key.sequence, []).append(record.seconds or 0.0)
        for name in set(names) - done:
            spent = times.get(source_of[name], [])
            runs, frames = runs + len(spent), frames + len(spent) * lengths[name]
            seconds += sum(spent) * lengths[name] / max(lengths[source_of[name]], 1)
    if not runs:
        return "Every stressed run is stored already."
    seconds += frames * _seconds_to_make(dataset, controls)
    workers = (
        1
        if settings.cluster
        else settings.jobs or (1 if protocol.is_timed else default_workers(settings.threads, 0))
    )
    minutes = seconds / workers / 60
    span = "under a minute" if minutes < 1 else f"about {counted(round(minutes), 'minute')}"
    return (
        f"Still to do: {counted(runs, 'run')} of up to {counted(round(frames), 'frame')} in all, "
        f"which should take {span} on {counted(workers, 'worker')}."
    )


def _length(dataset: StressedSet, name: str) -> int:
    try:
        return len(dataset.load(name))
    except TrackbenchError:  # the run names the fault
        return 0


def _seconds_to_make(dataset: StressedSet, controls: list[str]) -> float:
    """Of a stressed frame, taken as twice an unstressed one's, over a few clips."""
    times = []
    for name in controls[:: max(len(controls) // 8, 1)]:
        frames = dataset.load(name).frames
        frames.read(0)
        began = time.perf_counter()
        try:
            frames.read(1)
        except TrackbenchError:  # the run names the fault
            continue
        times.append(time.perf_counter() - began)
    return 2 * float(np.mean(times or [0.0]))
