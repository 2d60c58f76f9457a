"""What a sequence's row opens: its timeline, and the frames where trackers lost the target."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import Any

import cv2
import numpy as np

from trackbench.datasets import Sequence
from trackbench.errors import TrackbenchError
from trackbench.evaluation.diagnosis import Event
from trackbench.evaluation.evaluation import Evaluation
from trackbench.io.drawing import outlines
from trackbench.messages import progress_bars
from trackbench.regions import Flags, Floats
from trackbench.reporting.content.traces import Trace, TracedRun
from trackbench.results.run import RunKey
from trackbench.scoring.frames import spans

Json = dict[str, Any]

_TIMELINE_POINTS = 600
_TIMELINE_POINTS_IN_ALL = 900_000
_SEQUENCES_WITH_FRAMES = 120
_FRAMES_A_SEQUENCE = 4
_FRAME_PIXELS = 360 * 270
_JPEG = cv2.IMWRITE_JPEG_QUALITY, 65, cv2.IMWRITE_JPEG_OPTIMIZE, 1
_NO_VALUE = 255
_SIZE_DOUBLINGS = 2
"""The size panel runs from a quarter to four times the true side."""


class Details:
    """One allowance of points and pictures, shared by all the evaluations of a report."""

    def __init__(self, evaluations: list[Evaluation]) -> None:
        traces = sum(len(each.sequences) * len(each.trackers) for each in evaluations)
        self._points = int(np.clip(_TIMELINE_POINTS_IN_ALL // max(traces, 1), 50, _TIMELINE_POINTS))
        self._frameless: set[tuple[Evaluation, str]] = set()
        in_turn = chain.from_iterable(zip_longest(*map(self._hardest_with_frames, evaluations)))
        self._pictured = dict(islice(filter(None, in_turn), _SEQUENCES_WITH_FRAMES))

    def of(self, evaluation: Evaluation, events: list[Event]) -> list[Json]:
        """Each sequence's first run, and any other run of an event, with that event's tracker."""
        others: dict[str, dict[RunKey, set[str]]] = {name: {} for name in evaluation.sequences}
        for event in events:
            if event.key.variant or event.key.repeat:
                others[event.key.sequence].setdefault(event.key, set()).update(event.trackers)
        with progress_bars() as bars:
            names = bars.track(evaluation.sequences, description=evaluation.title)
            return [self._sequence(evaluation, name, others[name]) for name in names]

    def _hardest_with_frames(
        self, evaluation: Evaluation
    ) -> Iterator[tuple[tuple[Evaluation, str], Sequence]]:
        measure, trackers = evaluation.headline, evaluation.trackers
        scores = np.mean([evaluation.score(each, measure).by_sequence() for each in trackers], 0)
        for index in np.argsort(scores if measure.higher_is_better else -scores, kind="stable"):
            name = evaluation.sequences[index]
            if (sequence := evaluation.results.with_frames(name)) is None:
                self._frameless.add((evaluation, name))
            else:
                yield (evaluation, name), sequence

    def _sequence(self, evaluation: Evaluation, name: str, others: dict[RunKey, set[str]]) -> Json:
        pictured, runs = self._pictured.get((evaluation, name)), {}
        sequence = pictured or evaluation.dataset.load(name)
        for key in (RunKey(name), *others):
            run = TracedRun.of(evaluation, sequence, key.variant, key.repeat)
            kept = {
                place: trace
                for place, trace in enumerate(run.traces)
                if key not in others or trace.tracker in others[key]
            }
            run = replace(run, traces=list(kept.values()))
            runs[f"{key.variant + 1}.{key.repeat + 1}"] = {
                "run": run.label,
                "traces": {
                    place: _timeline(run, each, self._points) for place, each in kept.items()
                },
                "frames": list(_pictures(run)) if pictured else [],
            }
        instead = "To keep this file small, only the hardest sequences show frames."
        if pictured or (evaluation, name) in self._frameless:
            instead = "Its frames are not available."
        return {
            "name": name,
            "first": sequence.first_number,
            "length": len(sequence),
            "absent": [] if sequence.absent is None else _stretches(sequence.absent, self._points),
            "instead": instead,
            "runs": runs,
        }


def _timeline(run: TracedRun, trace: Trace, points: int) -> Json:
    """A point that stands for several frames takes the worst of them, so that dips show."""
    starts = np.unique(np.arange(points) * len(run.sequence) // points)
    doublings = np.log2(trace.size).clip(-_SIZE_DOUBLINGS, _SIZE_DOUBLINGS)
    least, most = np.fmin.reduceat(doublings, starts), np.fmax.reduceat(doublings, starts)
    panels = {
        "overlap": np.fmin.reduceat(trace.overlap, starts),
        "size": 0.5 + np.where(most > -least, most, least) / (2 * _SIZE_DOUBLINGS),
    }
    if not run.sequence.can_be_scored:
        panels = {"agreement": np.fmin.reduceat(run.agreement(trace), starts)}
    return {
        **{name: _packed(shares) for name, shares in panels.items()},
        "confidence": _packed(np.fmin.reduceat(trace.confidence, starts)),
        "range": trace.confidence_range and [f"{end:.3g}" for end in trace.confidence_range],
        "off": _stretches(trace.off_target, points),
        "lost": _stretches(trace.lost, points),
        "crash": trace.crash,
    }


def _packed(shares: Floats) -> bytes:
    """One byte a point."""
    if np.isnan(shares).all():
        return b""
    levels = np.nan_to_num((shares * (_NO_VALUE - 1)).round(), nan=_NO_VALUE)
    return bytes(levels.astype(np.uint8))


def _stretches(flags: Flags, points: int) -> list[list[int]]:
    """Each one's first index and length. Those too close to be drawn apart are joined."""
    joined: list[list[int]] = []
    for start, length in spans(flags):
        if joined and start - sum(joined[-1]) < len(flags) / points:
            joined[-1][1] = start + length - joined[-1][0]
        else:
            joined.append([start, length])
    return joined


def _pictures(run: TracedRun) -> Iterator[Json]:
    for index in run.telling_frames(_FRAMES_A_SEQUENCE):
        with suppress(TrackbenchError):  # a corrupt frame is listed among the failed runs
            frame = run.sequence.read_frame(index)
            height, width = frame.shape[:2]
            scale = min((_FRAME_PIXELS / (width * height)) ** 0.5, 1.0)
            small = cv2.resize(frame, None, None, scale, scale, cv2.INTER_AREA)
            yield {
                "index": index,
                "size": [width, height],
                "jpeg": cv2.imencode(".jpg", small[..., ::-1], _JPEG)[1].tobytes(),
                "regions": [
                    {"box": box.round(1), "outline": _path(outlines(mask), scale) if mask else ""}
                    for box, mask in run.regions_at(index)
                ],
            }


def _path(borders: list[Floats], scale: float) -> str:
    """An SVG path that is true to half a pixel of the scaled picture."""
    simple = (cv2.approxPolyDP(each.astype(np.float32), 0.5 / scale, True) for each in borders)
    return "".join(f"M{' '.join(f'{n:g}' for n in points.flat)}z" for points in simple)
