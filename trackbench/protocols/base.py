"""What a protocol owns. The defaults are those of one pass."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import chain
from typing import Any, ClassVar, NamedTuple

import numpy as np

from trackbench.datasets import Rules, Sequence
from trackbench.io.frames import Frames
from trackbench.protocols.loop import Row, track_frames
from trackbench.regions import Size
from trackbench.scoring.frames import State, States
from trackbench.scoring.longterm import LONG_TERM
from trackbench.scoring.measure import Measure
from trackbench.scoring.measures import ONE_PASS
from trackbench.scoring.segmentation import DAVIS, FRAME_SCORES, VOTS
from trackbench.scoring.speed import SPEED, WITHOUT_TRUTH
from trackbench.tracker import Box, Frame, Tracker, prompts_taken


class Start(NamedTuple):
    """Where a run begins, by the frame's index, and which way it goes."""

    frame: int
    disturbance: str | None = None
    backwards: bool = False

    @property
    def span(self) -> slice:
        """The run's frames within the sequence's, in the order tracked."""
        return slice(self.frame, None, -1 if self.backwards else 1)

    def indices(self, sequence_length: int) -> range:
        """The same, as indices."""
        return range(sequence_length)[self.span]

    def frames(self, frames: Frames) -> Iterator[Frame]:
        """The same, as images."""
        return frames.backwards(self.frame) if self.backwards else frames.stream(self.frame)

    def prompts(self, sequence: Sequence, index: int, taken: Container[str]) -> dict[str, Any]:
        """Those of `taken` that the data has at `index`. A true mask would undo a disturbance."""
        gives_mask = "mask" in taken and not self.disturbance
        found = {"mask": sequence.prompt_mask(index) if gives_mask else None, "text": sequence.text}
        return {name: value for name, value in found.items() if name in taken and value is not None}


class Scoresheet(NamedTuple):
    """A protocol's measures on one set of sequences. The lists of names choose among them."""

    measures: list[Measure]
    leading: list[str]
    """The benchmark's own, which get intervals. The first ranks the trackers."""
    shown: list[str]
    """The other columns of a table."""
    plotted: list[str]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Protocol:
    """A subclass's fields are its parameters."""

    name: ClassVar[str]
    title: ClassVar[str]
    description: ClassVar[str]
    """How a tracker is run, in a sentence for a reader without the manual."""
    most_runs: ClassVar[int] = 1
    """On one sequence with one seed. It spaces the numbers of the stored files."""
    needs_truth: ClassVar[bool] = True
    """Whether running it takes more ground truth than the first box."""
    reads_truth: ClassVar[bool] = False
    """Whether its boxes depend on all the ground truth, and not only on the starts."""
    is_timed: ClassVar[bool] = False
    """Whether its boxes depend on the tracker's speed, and so on the machine and its load."""

    @property
    def parameters(self) -> dict[str, Any]:
        """The value of each parameter, by name. None leaves the choice to the data."""
        return asdict(self)

    def conditions(self, hardware: str, threads: int | None) -> dict[str, Any]:
        """What runs must share to count in one score, besides the tracker."""
        machine = {"hardware": hardware, "threads": threads} if self.is_timed else {}
        return self.parameters | machine

    def starts(self, sequence: Sequence, rules: Rules) -> list[Start]:
        """One for each run on the sequence."""
        return [Start(0)]

    def first_box(self, sequence: Sequence, index: int, start: Start, size: Size) -> Box:
        """The 0-based box that a tracker is given in the frame at `index`, which has `size`."""
        return Box(*sequence.boxes[index].tolist())

    def follow(
        self, tracker: Tracker, sequence: Sequence, start: Start, frames: Iterator[Frame]
    ) -> Iterator[Row]:
        """A row for each frame. The tracker gets frames and starts, and nothing else."""
        for index, frame in zip(start.indices(len(sequence)), frames, strict=False):
            if sequence.can_start[index]:
                box = self.first_box(sequence, index, start, size_of(frame))
                prompts = start.prompts(sequence, index, prompts_taken(tracker))
                yield from track_frames(tracker, chain([frame], frames), box, **prompts)
                return
            yield Row(State.SKIPPED)

    def stored_text(self, boxes: str, states: States) -> str:
        """A run's file, from its boxes as a line each."""
        return boxes

    def restored_states(self, states: States) -> States:
        """A run's states, from those that its file and its record hold."""
        states[:1] = State.STARTED
        return states

    def states_after_crash(self, states: States, length: int) -> States:
        """A crashed run's states, and those that stand for the frames that it never saw."""
        return np.pad(states, (0, length - len(states)), constant_values=State.TRACKED)

    def scoresheet(self, rules: Rules, sequences: Iterable[Sequence]) -> Scoresheet:
        """The measures for these sequences, which may be read to choose their parameters."""
        own = rules.measures
        others = ["j", "f", "mean_distance", "f_score", "false_alarms", "recovery_frames"]
        is_of_masks, speed = own[0] in FRAME_SCORES, [measure.name for measure in SPEED]
        return Scoresheet(
            [*ONE_PASS, *LONG_TERM, *DAVIS, *(m for m in VOTS if m.name in own), *WITHOUT_TRUTH],
            leading=list(own) if is_of_masks else [*own, "jf"],
            shown=speed if is_of_masks else [*others, *speed],
            plotted=[own[0], "success_auc", "precision_20", *own, "jf", "f_score", "lt_precision"],
        )


def size_of(frame: Frame) -> Size:
    """Its width and height."""
    return frame.shape[1], frame.shape[0]
