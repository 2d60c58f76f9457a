"""The files in which other toolkits, and benchmarks' servers, expect a sequence's runs."""

import io
import math
import os
import re
import struct
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, starmap, zip_longest
from typing import NamedTuple

import numpy as np

from trackbench.datasets import Dataset, Sequence
from trackbench.errors import TrackbenchError
from trackbench.exchange.palettes import as_png, frame_names, palette_index
from trackbench.exchange.votfiles import as_binary, as_text
from trackbench.io.boxfiles import format_rows
from trackbench.io.files import digest, safe_name
from trackbench.messages import counted, note
from trackbench.protocols import sre
from trackbench.regions import EncodedMask, Mask, Region, Size, shifted, whole_pixels
from trackbench.regions.pixels import NO_MASK, filled, mask_overlap
from trackbench.results.run import Run
from trackbench.scoring.frames import State
from trackbench.scoring.overlaps import scores_masks

Files = dict[str, str | bytes]
"""By their paths."""
_UNKNOWN = (State.SKIPPED.value,)
_MAT_HEADER = b"MATLAB 5.0 MAT-file, written by trackbench".ljust(116)


@dataclass(frozen=True)
class SequenceRuns:
    """A tracker's runs on one sequence under one protocol."""

    dataset: Dataset
    tracker: str
    sequence: Sequence
    runs: list[Run]
    in_video: list["SequenceRuns"]
    """Those of all the objects that have masks in its video, itself among them."""

    @property
    def protocol(self) -> str:
        """Its name."""
        return self.runs[0].record.key.protocol

    @property
    def first_repeat(self) -> list[Run]:
        """For a layout that has no place for the others."""
        return [run for run in self.runs if run.record.key.repeat == self.runs[0].record.key.repeat]

    def name_in(self, toolkit: str) -> str:
        """What the toolkit calls the sequence."""
        return safe_name(self.dataset.export_name(toolkit, self.sequence.name))

    def folder_in(self, toolkit: str) -> str:
        """Where the toolkit keeps this tracker's results on the benchmark."""
        usual = safe_name(self.dataset.name.upper())
        return f"{self.dataset.exports.folders.get(toolkit, usual)}/{self.tracker}"


def _vot_name(tracker: str, everyone: list[str]) -> str:
    """VOT's toolkit takes only these characters. A digest tells namesakes apart."""
    names = {each: "_".join(re.findall(r"[A-Za-z0-9_-]+", each))[-200:] for each in everyone}
    name, uses = names[tracker], Counter(map(str.lower, names.values()))
    if name == tracker or (name and uses[name.lower()] == 1):
        return name
    return f"{name or 'tracker'}_{digest(os.fsencode(tracker))[:6]}"


class ExportLayout(NamedTuple):
    """How one toolkit keeps results."""

    files: Callable[[SequenceRuns], dict[str, Files]]
    """By the folder that holds them."""
    protocols: tuple[str, ...]
    """Where two have one place, the later takes it."""
    name: Callable[[str, list[str]], str] = lambda tracker, everyone: safe_name(tracker)
    """What a tracker is called there, among all the stored ones."""
    advice: str = ""
    """What else the toolkit needs before it scores the tracker `{name}`."""


def _times(runs: list[Run]) -> str:
    """A column for each repeat. The toolkits take 0 for unknown."""
    return format_rows(np.nan_to_num(np.column_stack([run.times for run in runs])))


def _regions(run: Run, *, lost: Region, with_masks: bool) -> Iterator[Region]:
    """As VOT has them, with codes. `lost` stands for that answer, unless it is empty."""
    rows = run.boxes if run.polygons is None else run.polygons.reshape(-1, 8)
    masks = run.masks if run.masks and with_masks else ()
    for row, state, mask in zip_longest(rows.tolist(), run.states.tolist(), masks):
        if state <= State.FAILED:
            yield (state,)
        elif mask or (lost and state == State.LOST):
            yield mask or lost
        else:
            yield _UNKNOWN if math.isnan(sum(row)) else tuple(row)


def _confidences(run: Run) -> str:
    """Blank at the start. VOT-LT's scorers need one for every other frame, and leave out NaN."""
    given = np.ones(len(run.boxes)) if np.isnan(run.confidences).all() else run.confidences
    return "\n" + format_rows(np.where(run.states == State.LOST, np.nan, given)[1:, None])


def _vot_files(batch: SequenceRuns, *, for_toolkit: bool, binary: bool = False) -> Files:
    """Unlike pysot and got10k, VOT's toolkit reads masks, and has a file of times for each run."""
    sequence, is_anchored = batch.sequence, batch.protocol == "multistart"
    name = folder = safe_name(sequence.name)
    experiment = "baseline"
    if batch.protocol == "ope":
        experiment = batch.dataset.exports.experiment or "unsupervised"
        folder = safe_name(sequence.video) if sequence.object_id else name
    with_masks = for_toolkit and scores_masks(sequence, batch.runs[0].masks)
    lost: Region = ()  # the short-term challenges score the box that is repeated
    if batch.protocol == "ope" and (with_masks or experiment != "unsupervised"):
        lost = EncodedMask.of(np.zeros((1, 1), bool)) if with_masks else _UNKNOWN
    regions = partial(_regions, lost=lost, with_masks=with_masks)
    files: Files = {}
    for number, run in enumerate(batch.first_repeat if is_anchored else batch.runs, 1):
        stem = f"{experiment}/{folder}/{name}_"
        stem += f"{run.record.start:08d}" if is_anchored else f"{number:03d}"
        if binary:
            with suppress(struct.error):  # the toolkit reads text too
                files[f"{stem}.bin"] = as_binary(regions(run))
        if f"{stem}.bin" not in files:
            files[f"{stem}.txt"] = as_text(regions(run))
        if experiment == "longterm" or np.isfinite(run.confidences).any():
            files[f"{stem}_confidence.value"] = _confidences(run)
        if for_toolkit and np.isfinite(run.times).any():
            files[f"{stem}_time.value"] = format_rows(np.nan_to_num(run.times)[:, None])
    if not for_toolkit:
        files[f"{experiment}/{folder}/{name}_time.txt"] = _times(batch.runs)
    return files


def _vots_files(batch: SequenceRuns) -> Files:
    """As `vot pack` writes them. The server takes one run of each object."""
    name = _vot_name(batch.tracker, [batch.tracker])
    files = _vot_files(replace(batch, runs=batch.first_repeat), for_toolkit=True, binary=True)
    return files | {"manifest.yml": f"identifier: '{name}'\nplatform: {sys.platform}\n"}


def _numbered_files(batch: SequenceRuns) -> Files:
    stem = "/".join([safe_name(batch.sequence.name)] * 2)
    boxes = {f"{stem}_{n:03d}.txt": format_rows(run.boxes) for n, run in enumerate(batch.runs, 1)}
    return {**boxes, f"{stem}_time.txt": _times(batch.runs)}


def _flat_file(batch: SequenceRuns) -> Files:
    """A row without a box is written as one without a size, since a server reads numbers."""
    boxes = np.nan_to_num(batch.runs[0].boxes)
    return {f"{safe_name(batch.sequence.name)}.txt": format_rows(boxes)}


def _in_own_folders(batch: SequenceRuns) -> Files | None:
    """got10k and pysot agree where a benchmark's own toolkit has a layout."""
    if batch.protocol != "ope" or batch.dataset.exports.experiment:
        return _vot_files(batch, for_toolkit=False)
    return _numbered_files(batch) if batch.dataset.exports.numbered else None


def _got10k(batch: SequenceRuns) -> dict[str, Files]:
    name, run, lead_in = batch.name_in("got10k"), batch.runs[0], batch.sequence.lead_in
    # got10k scores the frames before the start too. They count as given, as the first does.
    files = _in_own_folders(batch) or {
        f"{name}.txt": format_rows(lead_in) + format_rows(run.boxes),
        f"times/{name}_time.txt": "0\n" * len(lead_in) + _times([run]),
    }
    return {batch.folder_in("got10k"): files}


def _pysot(batch: SequenceRuns) -> dict[str, Files]:
    name, run = batch.name_in("pysot"), batch.runs[0]
    files = _in_own_folders(batch) or {f"{name}.txt": format_rows(run.boxes)}
    return {batch.folder_in("pysot"): files}


def _vot(batch: SequenceRuns) -> dict[str, Files]:
    return {f"results/{batch.tracker}": _vot_files(batch, for_toolkit=True)}


def _pytracking(batch: SequenceRuns) -> dict[str, Files]:
    files: Files = {}
    for repeat, run in enumerate(batch.runs):
        folder = f"default_{repeat:03d}" if len(batch.runs) > 1 else "default"
        stem = f"{folder}/{batch.name_in('pytracking')}"
        files |= {f"{stem}.txt": format_rows(run.boxes, "\t"), f"{stem}_time.txt": _times([run])}
    return {batch.tracker: files}


def _otb(batch: SequenceRuns) -> dict[str, Files]:
    from scipy.io import savemat

    sequence, runs = batch.sequence, batch.first_repeat
    cells = np.empty((1, len(runs)), dtype=object)
    for place, run in enumerate(runs):
        cells[0, place] = {
            "res": run.boxes,
            "type": "rect",
            "len": float(len(run.boxes)),
            "startFrame": float(sequence.first_number + run.record.start),
            "annoBegin": float(sequence.first_number - len(sequence.lead_in)),
            "fps": len(run.boxes) / run.record.seconds if run.record.seconds else 0.0,
        } | ({"shiftType": sre.DISTURBANCES[place]} if batch.protocol == "sre" else {})
    saved = io.BytesIO()
    savemat(saved, {"results": cells}, do_compression=True)
    content = _MAT_HEADER + saved.getvalue()[len(_MAT_HEADER) :]  # without the time of day
    toolkits = {f"results_{batch.protocol.upper()}": "otb"}
    if batch.dataset.exports.in_first_otb:  # its genPerfMat.m takes OPE from TRE's first run
        toolkits[f"results_{'SRE' if batch.protocol == 'sre' else 'TRE'}_CVPR13"] = "otb1.0"
    return {
        folder: {f"{batch.name_in(toolkit)[:100]}_{batch.tracker[:140]}.mat": content}
        for folder, toolkit in toolkits.items()
    }


def _answers(batch: SequenceRuns, size: Size) -> Iterator[Mask]:
    """What J and F score in each frame: the mask, or else the box as a filled rectangle."""
    run = batch.runs[0]
    boxes = whole_pixels(shifted(run.boxes, -batch.sequence.origin), size)
    for box, state, mask in zip_longest(boxes, run.states, run.masks or ()):
        yield NO_MASK if state == State.LOST else mask.decoded() if mask else filled(box)


def _davis(batch: SequenceRuns) -> dict[str, Files]:
    """A folder for each video, or for each object whose id is no palette index."""
    sequence, size = batch.sequence, batch.sequence.frame_size or batch.runs[0].record.frame_size
    if size is None:
        raise TrackbenchError(f"{sequence.name} has no frames here to give its masks their size.")
    objects, folder = {1: batch}, sequence.name
    if palette_index(sequence):
        indexed = ((palette_index(each.sequence), each) for each in batch.in_video)
        objects, folder = {index: each for index, each in indexed if index}, sequence.video
    if batch is not objects[min(objects)]:
        return {}
    names = {index: dict.fromkeys(frame_names(each.sequence)) for index, each in objects.items()}
    answers = {index: _answers(each, size) for index, each in objects.items()}
    files: Files = {}
    overlapping = 0
    for name in max(names.values(), key=len):
        masks = {index: next(answers[index]) for index in objects if name in names[index]}
        overlapping += any(starmap(mask_overlap, combinations(masks.values(), 2)))
        files[f"{safe_name(folder)}/{name}.png"] = as_png(masks, size)
    if overlapping:
        note(
            f"{batch.tracker}'s objects overlap in {counted(overlapping, 'frame')} of {folder}. A "
            "PNG gives each pixel to one, the smaller, so DAVIS's code will score them otherwise."
        )
    return {batch.tracker: files}


LAYOUTS = {
    "got10k": ExportLayout(_got10k, ("ope", "reset")),
    "pysot": ExportLayout(_pysot, ("ope", "reset")),
    "pytracking": ExportLayout(_pytracking, ("ope",)),
    "otb": ExportLayout(_otb, ("ope", "tre", "sre")),
    "davis": ExportLayout(_davis, ("ope",)),
    "vot": ExportLayout(
        _vot,
        ("ope", "reset", "multistart"),
        _vot_name,
        "VOT's toolkit scores {name} once the workspace's trackers.ini has a section [{name}], "
        "with the lines `protocol = trax` and `command = none`.",
    ),
}
SUBMISSIONS = {"numbered": _numbered_files, "flat": _flat_file, "vots": _vots_files}
