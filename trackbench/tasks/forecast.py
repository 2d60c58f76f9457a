"""What the stressed runs will cost, from what the unstressed ones did."""

import time
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from trackbench.datasets.stress.dataset import StressedSet
from trackbench.datasets.stress.names import UNSTRESSED
from trackbench.errors import TrackbenchError
from trackbench.messages import counted
from trackbench.results.store import DatasetResults
from trackbench.running.machine import default_workers
from trackbench.running.settings import RunSettings

_CLIPS_TIMED = 8


def forecast(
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
