"""What a protocol owns. The defaults are those of one pass."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar, NamedTuple

from trackbench.datasets import Rules, Sequence
from trackbench.geometry import Size
from trackbench.protocols.loop import Row, track_frames
from trackbench.scoring.frames import State, States
from trackbench.scoring.measure import Measure
from trackbench.scoring.measures import FPS, ONE_PASS
from trackbench.tracker import Box, Frame, Tracker


class Start(NamedTuple):
    frame: int
    disturbance: str | None = None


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
    most_runs: ClassVar[int] = 1
    """On one sequence with one seed. It spaces the numbers of the stored files."""
    needs_truth: ClassVar[bool] = True
    """Whether running it takes more ground truth than the first box."""

    def starts(self, sequence: Sequence, rules: Rules) -> list[Start]:
        return [Start(0)]

    def first_box(self, sequence: Sequence, index: int, start: Start, size: Size) -> Box:
        return Box(*sequence.boxes[index].tolist())

    def follow(
        self, tracker: Tracker, sequence: Sequence, start: Start, frames: Iterator[Frame]
    ) -> Iterator[Row]:
        """A row for each frame. The tracker gets frames and first boxes, and nothing else."""
        for index, frame in enumerate(frames, start.frame):
            if sequence.can_start[index]:
                box = self.first_box(sequence, index, start, size_of(frame))
                yield from track_frames(tracker, chain([frame], frames), box)
                return
            yield Row(State.SKIPPED)

    def stored_text(self, boxes: str, states: States) -> str:
        """A run's file, from its boxes as a line each."""
        return boxes

    def restored_states(self, states: States) -> States:
        """A run's states, from those that its file and its record hold."""
        states[:1] = State.STARTED
        return states

    def scoresheet(self, rules: Rules, sequences: Iterable[Sequence]) -> Scoresheet:
        first = "ao" if rules.measures[0] == "ao" else "success_auc"
        return Scoresheet(
            [*ONE_PASS, FPS],
            leading=list(rules.measures),
            shown=["precision_auc", "mean_distance", "fps"],
            plotted=[first, "precision_20", *rules.measures],
        )


def size_of(frame: Frame) -> Size:
    return frame.shape[1], frame.shape[0]
