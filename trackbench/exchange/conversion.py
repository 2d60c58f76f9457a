"""A sequence's published files as runs in our format."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from trackbench import limits
from trackbench.datasets import Dataset, Sequence
from trackbench.datasets.labels.tracks import regions_from
from trackbench.errors import TrackbenchError
from trackbench.exchange.matfiles import MatRun, read_mat
from trackbench.exchange.naming import ResultFile
from trackbench.exchange.trajectories import Trajectory, times_beside
from trackbench.io import boxfiles
from trackbench.messages import counted, note
from trackbench.protocols import PROTOCOLS, Start
from trackbench.regions import Flags, Floats, corners_of, has_area, padded
from trackbench.results.format import now
from trackbench.results.run import Provenance, Record, Run, RunKey
from trackbench.scoring.frames import State, States

_ONE_PASS_EXPERIMENTS = ("unsupervised", "longterm")
_EARLY_ROWS = 20
_Placed = dict[tuple[str, tuple[int, int, int], int], tuple[Run, Path]]
"""Runs and their files, by protocol, by the numbers that order the repeats, and by start."""


def repaired(boxes: Floats, truth: Floats) -> tuple[Floats, Flags]:
    """OTB's rule for a lost row: it takes the box before it. Also gives which rows were lost."""
    lost = np.isnan(boxes).all(axis=1) | (boxes[:, 2] <= 0) | (boxes[:, 3] <= 0)
    lost[0] = False
    kept = ~lost | np.isnan(truth).any(axis=1)
    return boxes[np.maximum.accumulate(np.where(kept, np.arange(len(boxes)), 0))], lost


def answers_of(run: Run) -> tuple[str, bytes]:
    """Equal for two runs with the same boxes and masks."""
    return boxfiles.format_rows(run.boxes), run.masks.text if run.masks else b""


class Converter:
    """Reads one sequence's files, and keeps what the user should be told about them."""

    def __init__(self, dataset: Dataset, sequence: Sequence, tracker: str, source: str) -> None:
        self._dataset = dataset
        self._rules = dataset.rules
        self._sequence = sequence
        made = sequence.truth_digest, Provenance(imported_from=source), now()
        # VOT cuts regions to the image, whose size only a frame may give.
        size = sequence.frame_size
        needs_size = sequence.polygons is not None or sequence.counts_pixels or sequence.read_mask
        if needs_size and not size and sequence.has_frames:
            size = sequence.frames.size
        self._blank = Record(tracker, RunKey(sequence.name), 0, *made, frame_size=size)
        self.times_faults: list[str] = []
        self.has_cut_rows = False

    def runs_of(self, files: list[ResultFile]) -> Iterator[Run]:
        """The runs in one tracker's files. Repeats count from 0, in the order of their numbers."""
        for protocol, places in groupby(sorted(found := self._placed(files)), lambda p: p[0]):
            needed = len(PROTOCOLS[protocol].starts(self._sequence, self._rules))
            for repeat, (_, group) in enumerate(groupby(places, lambda place: place[1])):
                runs, paths = zip(*map(found.__getitem__, group), strict=True)
                if len(runs) != needed:
                    raise TrackbenchError(
                        f"{paths[0].parent} has {counted(len(runs), 'run')}, but "
                        f"{self._sequence.name} needs {needed} under {protocol}. Add the missing "
                        "runs' files."
                    )
                for run in runs:
                    key = run.record.key._replace(repeat=repeat)
                    yield replace(run, record=replace(run.record, key=key))

    def _placed(self, files: list[ResultFile]) -> _Placed:
        """TRE's first run stands for one pass, unless that has a file of its own."""
        found: _Placed = {}
        stand_ins: _Placed = {}
        for file in files:
            runs = self._runs_in(file)
            for inner, run in runs:
                _, protocol, variant, _ = run.record.key
                place = protocol, (file.run_id, file.repeat or 1, inner), variant
                if protocol != runs[-1][1].record.key.protocol:
                    stand_ins.setdefault(place, (run, file.path))
                    continue
                old, source = found.setdefault(place, (run, file.path))
                if bool(old.masks) != bool(run.masks):  # boxes, and masks beside them
                    boxed = run if old.masks else old
                    found[place] = replace(boxed, masks=old.masks or run.masks), file.path
                elif old is not run and answers_of(old) != answers_of(run):
                    raise TrackbenchError(
                        f"{source} and {file.path} hold the same run with different boxes. "
                        "Move one of them to a folder of its own."
                    )
        return stand_ins | found

    def _record(self, protocol: str, variant: int, start: int, seconds: float | None) -> Record:
        key = RunKey(self._sequence.name, protocol, variant)
        return replace(self._blank, key=key, start=start, seconds=seconds)

    def _runs_in(self, file: ResultFile) -> list[tuple[int, Run]]:
        """Each with its place among the repeats that the file holds."""
        if file.path.suffix.lower() != ".mat":
            return [(0, self._from_trajectory(file))]
        repeats = enumerate(read_mat(file.path))
        return [(at, run) for at, runs in repeats for run in self._from_mat(file.path, runs)]

    def _from_trajectory(self, file: ResultFile) -> Run:
        sequence, protocol, variant, start = self._sequence, "ope", 0, Start(0)
        if file.anchor is not None:
            protocol, (variant, start) = "multistart", self._anchor_of(file)
        length = len(start.indices(len(sequence)))
        run = Trajectory(file, sequence, length)
        try:
            times = times_beside(file, len(run.rows))
        except TrackbenchError as error:  # the boxes are of use without them
            times = np.full(len(run.rows), np.nan)
            self.times_faults.append(str(error))
        if run.has_codes and file.anchor is None and not self._is_one_pass(file, run):
            protocol = "reset"
        if (protocol != "ope" or run.masks) and len(run.rows) != length:
            raise self._wrong_length(file.path, len(run.rows), length)
        kept = self._kept_rows(file.path, len(run.rows), 0) if protocol == "ope" else slice(None)
        boxes, polygons = self._regions(file.path, run, kept, start)
        states = run.states
        if protocol != "reset":
            if run.has_codes:
                first = sequence.can_start[start.span].argmax()
                boxes[first] = sequence.ground_truth[start.span][first]
            # An empty mask says "lost", and as in our own runs the last box is repeated.
            repair = protocol == "ope" and (self._rules.repair_lost or bool(run.masks))
            boxes, states = self._fitted(boxes, start, repair=repair)
        if polygons is not None:  # a box that was filled in has no region of its own
            polygons = padded(polygons, len(boxes))
            polygons = np.where(np.isnan(polygons), corners_of(boxes), polygons)
        times, confidences = (padded(x[kept], len(boxes)) for x in (times, run.confidences))
        record = self._record(protocol, variant, start.frame, float(np.nansum(times)) or None)
        return Run(record, boxes, states, times, confidences, polygons, run.masks)

    def _is_one_pass(self, file: ResultFile, run: Trajectory) -> bool:
        """VOT's files of one pass also open with a 1, so it takes their folder to tell."""
        usual = self._dataset.exports.experiment
        if file.experiment in _ONE_PASS_EXPERIMENTS or (usual, file.experiment) == ("longterm", ""):
            return True
        # VOTS calls its one pass `baseline`, and the toolkit has no resets for several objects.
        has_objects = self._sequence.object_id and file.path.parent.name == self._sequence.video
        return bool(usual == "baseline" or has_objects) and State.FAILED not in run.states

    def _anchor_of(self, file: ResultFile) -> tuple[int, Start]:
        starts = PROTOCOLS["multistart"].starts(self._sequence, self._rules)
        for variant, start in enumerate(starts):
            if start.frame == file.anchor:
                return variant, start
        raise TrackbenchError(
            f"{file.path} starts at frame {file.anchor}, where {self._sequence.name} has no "
            "anchor. Check that --dataset is the edition that the tracker ran on."
        )

    def _regions(
        self, path: Path, run: Trajectory, kept: slice, start: Start
    ) -> tuple[Floats, Floats | None]:
        rows = run.rows[kept]
        if rows.shape[1] == 8 and np.isfinite(rows[:, 7]).any():
            if self._sequence.polygons is None and not run.is_explicit:
                raise TrackbenchError(
                    f"{path} has eight numbers a row, where a box is x,y,w,h. "
                    "If they are four corners, add the header line x1,y1,x2,y2,x3,y3,x4,y4."
                )
            boxes, polygons = regions_from(rows)
            boxfiles.check_not_fractions(boxes, path)
            return boxes, polygons
        boxes = rows[:, :4].copy()
        if not run.is_explicit:
            self._check_pixels(path, boxes, start)
        elif not run.masks:
            boxfiles.check_not_fractions(boxes, path)
        return boxes, None

    def _check_pixels(self, path: Path, boxes: Floats, start: Start) -> None:
        """The first row may be the given box, in another form than the tracker's own rows."""
        early = boxes[1:_EARLY_ROWS][has_area(boxes[1:_EARLY_ROWS])]
        if len(early) and early.max() >= 2 and not boxfiles.may_be_corners(early):
            return  # neither fractions nor corners
        truth = self._sequence.ground_truth[start.span]
        length = min(len(boxes), len(truth))
        for first in np.flatnonzero(has_area(boxes[:length]) & has_area(truth[:length]))[:2]:
            boxfiles.check_pixel_boxes(boxes[first:], path, first=truth[first])

    def _from_mat(self, path: Path, runs: list[MatRun]) -> list[Run]:
        sequence = self._sequence

        def converted(protocol: str, variant: int, run: MatRun, start: int) -> Run:
            boxes = run.boxes[self._kept_rows(path, len(run.boxes), start)]
            if run.is_rect and variant == 0:
                self._check_pixels(path, boxes, Start(start))
            repair = self._rules.repair_lost and run.is_rect
            boxes, states = self._fitted(boxes, Start(start), repair=repair)
            unknown = np.full(len(boxes), np.nan)
            record = self._record(protocol, variant, start, run.fps and len(boxes) / run.fps)
            return Run(record, boxes, states, unknown, unknown)

        first_frames = [run.start_frame for run in runs]
        if runs[0].is_disturbed or (len(runs) == 12 and len(set(first_frames)) == 1):
            return [converted("sre", variant, run, 0) for variant, run in enumerate(runs)]
        one_pass = converted("ope", 0, runs[0], 0)
        if len(runs) == 1:
            return [one_pass]
        expected = len(PROTOCOLS["tre"].starts(sequence, self._rules))
        distinct = {run.start_frame: run for run in reversed(runs) if run.start_frame}
        if len(distinct) != expected or runs[0].start_frame != min(distinct):
            note(f"{path.name}: its {len(runs)} runs are not TRE's {expected}; the first is taken.")
            return [one_pass]
        origin = min(distinct) + max(len(runs[0].boxes) - len(sequence), 0)
        return [one_pass] + [
            converted("tre", variant, distinct[frame], max(frame - origin, 0))
            for variant, frame in enumerate(sorted(distinct))
        ]

    def _kept_rows(self, path: Path, rows: int, start: int) -> slice:
        """Which rows are scored. A count that the benchmark does not explain is refused."""
        sequence = self._sequence
        length = len(sequence) - start
        if rows == length or (self._rules.withheld and length == 1):  # its length is unknown
            return slice(None)
        if start == 0 and rows == length + len(sequence.lead_in):
            note(
                f"{path.name} starts before frame {sequence.first_number}, where {sequence.name} "
                f"is scored from: its first {len(sequence.lead_in)} rows are dropped."
            )
            return slice(len(sequence.lead_in), None)
        lacks_nothing = not (
            self._rules.withheld or self._rules.valid_frames(sequence)[start + rows :].any()
        )
        if rows - length in self._dataset.spare_rows(sequence.name) or (
            0 < rows < length and lacks_nothing
        ):
            self.has_cut_rows |= rows > length
            return slice(length)
        raise self._wrong_length(path, rows, length)

    def _wrong_length(self, path: Path, rows: int, length: int) -> TrackbenchError:
        return TrackbenchError(
            f"{path} has {rows} rows, but {self._sequence.name} needs {length}. Check that the "
            "file is whole, and that --dataset is the edition that the tracker ran on."
        )

    def _fitted(self, boxes: Floats, start: Start, *, repair: bool) -> tuple[Floats, States]:
        truth = self._sequence.ground_truth[start.span]
        boxes = np.where(np.abs(boxes) <= limits.COORDINATE, boxes, np.nan)
        lost = np.isnan(boxes).all(axis=1)
        if repair and not has_area(boxes).all():
            boxes, lost = repaired(boxes, truth[: len(boxes)])
        if (lacking := len(truth) - len(boxes)) > 0:
            boxes, lost = np.pad(boxes, ((0, lacking), (0, 0)), "edge"), np.pad(lost, (0, lacking))
        return boxes, np.where(lost, State.LOST, State.TRACKED).astype(np.int8)
