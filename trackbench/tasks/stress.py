"""Running trackers on a dataset's clips under each stress, and without."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np

from trackbench.arguments import Rule, checked
from trackbench.datasets.stress.base import CYCLE
from trackbench.datasets.stress.dataset import StressedSet
from trackbench.datasets.stress.names import UNSTRESSED, StressSpec
from trackbench.errors import TrackbenchError, UsageError
from trackbench.evaluation.finding import Query, evaluate
from trackbench.evaluation.sensitivity import Sensitivity
from trackbench.messages import counted, note
from trackbench.reporting.content.stress import stress_charts, stress_rows, stress_table
from trackbench.reporting.render.figures.charts import panel_figure
from trackbench.reporting.render.figures.style import Look, styles_for
from trackbench.results.selection import NothingToScoreError, stored_runs
from trackbench.results.store import DatasetResults, Results
from trackbench.running.machine import default_workers
from trackbench.running.sending import Entrant
from trackbench.running.session import session
from trackbench.running.settings import RunSettings, named_trackers
from trackbench.tasks.run import prepared
from trackbench.tasks.score import Folder, Names, as_list, query_of
from trackbench.tasks.scorefile import write_scores
from trackbench.tasks.why import Findings, written

if TYPE_CHECKING:
    import pandas as pd

_CLIPS_TIMED = 8
_CLIP_LENGTH = Rule(lambda n: n == 0 or 20 <= n <= 10**9, "of 20 or more, or 0 for all the frames")


@checked
def stress(
    trackers: object,
    dataset: str | Path,
    *,
    sequences: Names = (),
    attributes: Names = (),
    frames: int = CYCLE,
    names: Names = (),
    data: Folder = None,
    results: Folder = None,
    **settings: object,
) -> "pd.DataFrame":
    """What each stress costs each tracker, with the columns of `trackbench stress --format csv`.

    `trackers` and `settings` are as for `trackbench.run`. `.attrs` holds the "sentences", and the
    "figures" written.
    """
    chosen, entrants = RunSettings.of(settings), named_trackers(as_list(trackers), as_list(names))
    query = query_of(dataset, (), sequences, None, data, results)
    findings, failures, faults = run_stresses(query, as_list(attributes), frames, entrants, chosen)
    for failure in failures:
        note(failure)
    if faults:
        raise TrackbenchError("\n".join(faults))
    return findings.frame()


@checked
def run_stresses(
    query: Query,
    attributes: list[str],
    frames: Annotated[int, _CLIP_LENGTH],
    trackers: dict[str, Entrant],
    settings: RunSettings,
) -> tuple[Findings, list[str], list[str]]:
    """What each stress cost, with a message for each failed run and for each sequence not run."""
    if settings.debug:
        raise UsageError("To debug a stressed sequence, use `run` on the stressed set.")
    (base,), store, data = query.datasets, Results(query.results), query.data
    spec = StressSpec(store.dataset(base, data).dataset.spec, frames, settings.seed)
    if data is None and (earlier := store.dataset(str(spec))).recorded_datasets():
        data = earlier.dataset.data_root
    dataset = StressedSet(prepared(store, base, data, list(query.sequences)).dataset, spec)
    results = DatasetResults(store.root, dataset)
    conditions = dataset.conditions_of(attributes)
    controls = [UNSTRESSED.of(clip) for clip in dataset.base.select(query.sequences)]
    if not query.sequences:  # those without frames are then passed over, as `run` does
        controls = [name for name in controls if dataset.match(name)] or controls
    length = f"of up to {frames} frames" if frames else "at full length"
    note(
        f"{counted(len(controls), 'clip')} {length}, each unstressed and under "
        f"{counted(len(conditions), 'condition')}. The results go to {results.folder}."
    )
    with session(trackers, settings) as running:
        first = running.run(results, controls)  # their time tells what the rest will take
        names = [c.of(dataset.parts_of(name)[0]) for name in first.sequences for c in conditions]
        note(_forecast(results, trackers, names, settings))
        rest = running.run(results, names)
    failures, faults = first.failures + rest.failures, first.faults + rest.faults

    try:
        stored, finished = stored_runs(results, list(trackers)), first.sequences + rest.sequences
        sensitivity = Sensitivity.of(evaluate(results, stored, finished, settings.protocol)[0])
    except NothingToScoreError as error:
        raise TrackbenchError("\n".join(faults + failures) or str(error)) from error
    if sensitivity is None:
        raise TrackbenchError("\n".join([*faults, "No clip was run under every stress."]))
    write_scores(results)
    charts, look = stress_charts(sensitivity), Look(styles_for(results.root, sensitivity.scores))
    figures = written(sensitivity.evaluation, "stress", lambda: panel_figure(charts, look))
    table = stress_table(sensitivity)
    notes = [each for each in table.notes if each.kind in ("caveat", "finding")]
    return Findings([table], stress_rows(sensitivity), notes, figures), failures, faults


def _forecast(
    results: DatasetResults, trackers: Iterable[str], names: list[str], settings: RunSettings
) -> str:
    """Each run still to do is taken to go as its clip's unstressed runs did, frame for frame."""
    dataset, protocol = results.dataset, settings.chosen_protocol()
    assert isinstance(dataset, StressedSet)
    control_of = {name: UNSTRESSED.of(dataset.parts_of(name)[0]) for name in names}
    controls = list(dict.fromkeys(control_of.values()))
    lengths = dict.fromkeys(sorted([*controls, *names]), 1)
    for name in lengths:
        with suppress(TrackbenchError):  # the run names the fault
            lengths[name] = len(dataset.load(name))
    runs, frames, seconds = 0, 0, 0.0
    for tracker in trackers:
        times: dict[str, list[float]] = {}
        for record in results.records(tracker, skip_damaged=True):
            if record.key.protocol == protocol.name and record.key.repeat < settings.repeats:
                times.setdefault(record.key.sequence, []).append(record.seconds or 0.0)
        for name in names:
            spent = times.get(control_of[name], [])
            if settings.overwrite or name not in times:
                runs, frames = runs + len(spent), frames + len(spent) * lengths[name]
                seconds += sum(spent) * lengths[name] / lengths[control_of[name]]
    if not runs:
        return "The stressed runs have been made before."
    seconds += frames * _seconds_to_make(dataset, controls)
    is_alone = settings.cluster or protocol.is_timed
    workers = settings.jobs or (1 if is_alone else default_workers(settings.threads, 0))
    minutes = seconds / workers / 60
    span = "under a minute" if minutes < 1 else f"about {counted(round(minutes), 'minute')}"
    return (
        f"Still to do: {counted(runs, 'run')} of up to {counted(frames, 'frame')} in all, "
        f"which should take {span} on {counted(workers, 'worker')}."
    )


def _seconds_to_make(dataset: StressedSet, controls: list[str]) -> float:
    """Of a stressed frame, taken as one and a half times an unstressed one's, over a few clips."""
    times = []
    for name in controls[:: max(len(controls) // _CLIPS_TIMED, 1)]:
        with suppress(TrackbenchError):
            frames = dataset.load(name).frames
            frames.read(0)
            began = time.perf_counter()
            frames.read(1)
            times.append(time.perf_counter() - began)
    return 1.5 * float(np.median(times or [0.0]))
