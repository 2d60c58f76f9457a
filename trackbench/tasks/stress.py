"""Running trackers on a dataset's clips under each stress, and without."""

from collections.abc import Iterable
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from trackbench.arguments import Folder, Names, Rule, as_list, checked
from trackbench.datasets.stress.base import CYCLE
from trackbench.datasets.stress.dataset import UNSTRESSED, StressedSet, StressSpec
from trackbench.errors import TrackbenchError, UsageError
from trackbench.evaluation.finding import evaluate
from trackbench.evaluation.sensitivity import Sensitivity
from trackbench.messages import counted, note
from trackbench.reporting.content.stress import stress_charts, stress_rows, stress_table
from trackbench.reporting.render.figures.charts import panel_figure
from trackbench.reporting.render.figures.style import Look, styles_for
from trackbench.results.selection import NothingToScoreError
from trackbench.results.store import DatasetResults, Results
from trackbench.running.machine import default_workers
from trackbench.running.session import session
from trackbench.running.settings import RunSettings, named_trackers
from trackbench.tasks.run import prepared
from trackbench.tasks.scorefile import write_scores
from trackbench.tasks.why import Findings, written

if TYPE_CHECKING:
    import pandas as pd

_SECONDS_A_PIXEL = 7e-9
"""To decode a frame and stress it, roughly."""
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
    **settings: Any,
) -> "pd.DataFrame":
    """What each stress costs each tracker, with the columns of `trackbench stress --format csv`.

    `trackers` and `settings` are as for `trackbench.run`. `.attrs` holds the "sentences", and the
    "figures" written.
    """
    which = trackers, names, dataset, sequences, data, results
    findings, failures, faults = run_stresses(*which, attributes, frames, **settings)
    for failure in failures:
        note(failure)
    if faults:
        raise TrackbenchError("\n".join(faults))
    return findings.frame()


@checked
def run_stresses(
    trackers: object,
    names: Names,
    dataset: str | Path,
    sequences: Names,
    data: Folder,
    results: Folder,
    attributes: Names,
    frames: Annotated[int, _CLIP_LENGTH],
    **options: object,
) -> tuple[Findings, list[str], list[str]]:
    """What each stress cost, with a message for each failed run and for each sequence not run."""
    settings, named = RunSettings.of(options), named_trackers(as_list(trackers), as_list(names))
    if settings.debug:
        raise UsageError("To debug a stressed sequence, use `run` on the stressed set.")
    store, clips = Results(results), as_list(sequences)
    spec = StressSpec(store.dataset(dataset, data).dataset.spec, frames, settings.seed)
    if data is None and (earlier := store.dataset(str(spec))).recorded_datasets():
        data = earlier.dataset.data_root
    stressed = StressedSet(prepared(store, dataset, data, clips).dataset, spec)
    place = DatasetResults(store.root, stressed)
    conditions = stressed.conditions_of(as_list(attributes))
    controls = [UNSTRESSED.of(clip) for clip in stressed.base.select(clips)]
    if not clips:  # those without frames are then passed over, as `run` does
        controls = [name for name in controls if stressed.match(name)] or controls
    length = f"of up to {frames} frames" if frames else "at full length"
    note(
        f"{counted(len(controls), 'clip')} {length}, each unstressed and under "
        f"{counted(len(conditions), 'condition')}. The results go to {place.folder}."
    )
    with session(named, settings) as running:
        first = running.run(place, controls)  # their time tells what the rest will take
        todo = [c.of(stressed.parts_of(name)[0]) for name in first.sequences for c in conditions]
        note(_forecast(place, named, todo, settings))
        rest = running.run(place, todo)
    failures, faults = first.failures + rest.failures, first.faults + rest.faults

    try:
        (scored,) = evaluate(place, [*named], first.sequences + rest.sequences, settings.protocol)
    except NothingToScoreError as error:
        raise TrackbenchError("\n".join(faults + failures) or str(error)) from error
    if (sensitivity := Sensitivity.of(scored)) is None:
        raise TrackbenchError("\n".join([*faults, "No clip was run under every stress."]))
    write_scores(place)
    charts, look = stress_charts(sensitivity), Look(styles_for(store.root, sensitivity.scores))
    figures = written(scored, "stress", lambda: panel_figure(charts, look))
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
    lengths, pixels = dict.fromkeys(sorted({*control_of.values(), *names}), 1), {}
    for name in lengths:
        with suppress(TrackbenchError):  # the run names the fault
            sequence = dataset.load(name)
            lengths[name], pixels[name] = len(sequence), prod(sequence.frame_size or (0,))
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
                seconds += len(spent) * lengths[name] * pixels.get(name, 0) * _SECONDS_A_PIXEL
    if not runs:
        return "The stressed runs have been made before."
    is_alone = settings.cluster or protocol.is_timed
    workers = settings.jobs or (1 if is_alone else default_workers(settings.threads, 0))
    minutes = seconds / workers / 60
    span = "under a minute" if minutes < 1 else f"about {counted(round(minutes), 'minute')}"
    return (
        f"Still to do: {counted(runs, 'run')} of up to {counted(frames, 'frame')} in all, "
        f"which should take {span} on {counted(workers, 'worker')}."
    )
