"""The report: one HTML file that needs nothing else.

Timelines and boxes are drawn by the page itself from compact data, which keeps a hundred
sequences quick to write and small.
"""

import base64
import io
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from trackbench.errors import TrackbenchError
from trackbench.evaluation.comparison import Comparison
from trackbench.evaluation.evaluation import Evaluation, TrackerScores
from trackbench.geometry import Floats
from trackbench.io.files import write_text
from trackbench.loading.specs import format_value
from trackbench.messages import counted, progress_bars
from trackbench.reporting.plots import FigureMakers, attribute_figures, overall_figures
from trackbench.reporting.style import drawing, styles_for
from trackbench.reporting.tables import Table, attribute_table, ranking_table, sequence_table
from trackbench.reporting.traces import Trace, telling_frames, traces_of
from trackbench.scoring.frames import spans

_TIMELINE_POINTS = 800
_TIMELINE_POINTS_IN_ALL = 1_200_000
_SEQUENCES_WITH_FRAMES = 120
_FRAMES_A_SEQUENCE = 4
_FRAME_PIXELS = 320 * 240
_NO_VALUE = 255


def write_report(evaluations: list[Evaluation], path: Path) -> None:
    traces = sum(len(each.sequences) * len(each.trackers) for each in evaluations)
    points = int(np.clip(_TIMELINE_POINTS_IN_ALL // traces, 50, _TIMELINE_POINTS))
    sequences = sum(len(each.sequences) for each in evaluations)
    share_with_frames = min(_SEQUENCES_WITH_FRAMES / sequences, 1.0)
    with drawing():
        sections = [_section(each, points, share_with_frames) for each in evaluations]
    templates = FileSystemLoader(Path(__file__).with_name("templates"))
    environment = Environment(loader=templates, autoescape=True, undefined=StrictUndefined)
    page = environment.get_template("report.html")
    write_text(path, page.render(sections=sections, version=version("trackbench")))


def _section(evaluation: Evaluation, points: int, share_with_frames: float) -> dict[str, Any]:
    trackers = evaluation.trackers
    styles = styles_for(evaluation.results.root, (tracker.name for tracker in trackers))
    scores = np.mean([evaluation.score(t, evaluation.headline).by_sequence() for t in trackers], 0)
    hardest = set(np.argsort(scores)[: round(share_with_frames * len(scores))].tolist())
    with progress_bars() as bars:
        names = bars.track(evaluation.sequences, description=evaluation.title)
        details = [
            _sequence_detail(evaluation, name, points, with_frames=index in hardest)
            for index, name in enumerate(names)
        ]
    return {
        "title": evaluation.title,
        "verdict": _verdict(evaluation),
        "ranking": ranking_table(evaluation),
        "figures": _embedded(overall_figures(evaluation, styles)),
        "attributes": attribute_table(evaluation) if evaluation.attributes else None,
        "attribute_figures": _embedded(attribute_figures(evaluation, styles)),
        "sequences": sequence_table(evaluation),
        "failures": [(t.name, str(key), failure) for t in trackers for key, failure in t.failures],
        "origins": Table(
            "",
            ["Tracker", "Source", "Options", "Seeds", "Device", "Hashes", "Versions"],
            [_origin(tracker) for tracker in trackers],
            [f"Ground truth: {evaluation.dataset.folder}"] * (not evaluation.dataset.synthetic),
            text_columns=7,
        ),
        "data": {
            "trackers": [{"name": t.name, **styles[t.name]._asdict()} for t in trackers],
            "sequences": details,
        },
    }


def _verdict(evaluation: Evaluation) -> str:
    if len(evaluation.trackers) < 2:
        return ""
    first, second = (tracker.name for tracker in evaluation.trackers[:2])
    comparison = Comparison.of(evaluation, first, second, evaluation.headline)
    if comparison.difference.is_significant() and second in evaluation.ties[first]:
        return f"{comparison.sentence} Allowing for all the pairs in the table, they are tied."
    return comparison.sentence


def _origin(tracker: TrackerScores) -> list[str]:
    made = tracker.provenance
    if made.imported_from:
        return [tracker.name, f"imported from {made.imported_from}", *[""] * 5]
    seeds = range(made.first_seed or 0, (made.first_seed or 0) + tracker.repeats)
    hashes = {"code": made.code} | {Path(file).name: value for file, value in made.weights.items()}
    return [
        tracker.name,
        made.spec,
        ", ".join(f"{name}={format_value(value)}" for name, value in made.options.items()),
        "deterministic" if made.deterministic else ", ".join(map(str, seeds)),
        f"{made.device} ({made.hardware}), {counted(made.threads or 1, 'thread')}",
        ", ".join(f"{name} {value}" for name, value in hashes.items()),
        ", ".join(f"{name} {value}" for name, value in made.versions.items()),
    ]


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _embedded(figures: FigureMakers) -> dict[str, str]:
    urls = {}
    for name, make in figures.items():
        svg = io.BytesIO()
        make().savefig(svg, format="svg")
        urls[name] = _data_url("image/svg+xml", svg.getvalue())
    return urls


def _sequence_detail(
    evaluation: Evaluation, name: str, points: int, *, with_frames: bool
) -> dict[str, Any]:
    sequence = evaluation.dataset.load(name)
    traces = traces_of(evaluation, sequence)
    frames, instead = [], "To keep this file small, only the hardest sequences show frames."
    if with_frames:
        frames, instead = _frames(evaluation, name, traces), "Its frames are not available."
    return {
        "first": sequence.first_number,
        "length": len(sequence),
        "overlap": [_packed(trace.overlap, points) for trace in traces],
        "confidence": [_packed(trace.confidence, points) for trace in traces],
        "lost": [spans(trace.lost)[:points] for trace in traces],
        "frames": frames,
        "instead": "" if frames else instead,
    }


def _packed(values: Floats, points: int) -> str:
    """One byte a point. A point that stands for several frames takes the lowest, so dips show."""
    if np.isnan(values).all():
        return ""
    starts = np.unique(np.arange(points) * len(values) // points)
    levels = np.fmin.reduceat(values, starts) * (_NO_VALUE - 1)
    return base64.b64encode(np.nan_to_num(levels.round(), nan=_NO_VALUE).astype(np.uint8)).decode()


def _frames(evaluation: Evaluation, name: str, traces: list[Trace]) -> list[dict[str, Any]]:
    sequence = evaluation.results.with_frames(name)
    if sequence is None:
        return []
    pictures = []
    for index in telling_frames(traces, _FRAMES_A_SEQUENCE):
        with suppress(TrackbenchError):  # a corrupt frame is listed among the failed runs
            frame = sequence.read_frame(index)
            height, width = frame.shape[:2]
            scale = min((_FRAME_PIXELS / (width * height)) ** 0.5, 1.0)
            small = cv2.resize(frame[..., ::-1], None, None, scale, scale, cv2.INTER_AREA)
            jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 65])[1].tobytes()
            boxes = [sequence.boxes[index], *(trace.boxes[index] for trace in traces)]
            pictures.append(
                {
                    "index": index,
                    "size": [width, height],
                    "image": _data_url("image/jpeg", jpeg),
                    "boxes": [b.round(1).tolist() if np.isfinite(b).all() else None for b in boxes],
                }
            )
    return pictures
