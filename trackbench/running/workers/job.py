"""What a worker is asked to do, and what it answers."""

import os
import struct
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID, uuid4

import numpy as np

from trackbench.errors import TrackbenchError, UsageError
from trackbench.protocols import Protocol, Start
from trackbench.protocols.loop import Row
from trackbench.regions import EncodedMasks, Size
from trackbench.results.run import Provenance, RunKey
from trackbench.running.sending import Entrant
from trackbench.running.staleness.digests import private_key
from trackbench.tracker import Box, Tracker, prompts_taken

_NUMBERS = [name for name in Row._fields if name != "mask"]
ROW = struct.Struct(f"{len(_NUMBERS)}d")


class CannotStartError(TrackbenchError):
    """A tracker's import or its constructor failed."""


@dataclass(frozen=True)
class TrackerSetup:
    name: str
    """What its results are stored under."""
    entrant: Entrant
    first_seed: int
    device: str
    threads: int | None
    """None leaves each library its own default."""
    timeout: float = 300.0
    """Seconds for one frame."""
    memory_gb: float | None = None
    """For one worker and the processes that it starts. The default is 80% of the machine's."""
    key: bytes = field(default_factory=private_key, repr=False)
    """For the digests of environment variables."""
    working_folder: str = field(default_factory=os.getcwd)
    """Which relative paths in the spec start from."""
    command: UUID = field(default_factory=uuid4)
    """A worker that served another command may hold an older version of the tracker."""


@dataclass(frozen=True)
class Job:
    """A tracker follows one target from one start."""

    tracker: TrackerSetup
    dataset: str
    data_root: str
    key: RunKey
    protocol: Protocol
    start: Start
    length: int
    origin: int
    truth_digest: str
    frames_digest: str
    given: dict[str, str] = field(default_factory=dict, compare=False)
    """As the record will hold it."""
    shown: tuple[bool, ...] = ()
    """Which of the frames the tracker gets, where a replay leaves some out."""

    @property
    def seed(self) -> int:
        return self.tracker.first_seed + self.key.repeat

    def frame_number(self, row: int) -> int:
        """Counted from 1 within the sequence."""
        return self.start.frame + 1 + (-row if self.start.backwards else row)


class Description:
    """What the client needs to know of a tracker that a worker has built."""

    def __init__(
        self, tracker: Tracker, provenance: Provenance, gpus: int, variables: dict[str, str]
    ) -> None:
        self.provenance, self.gpus = provenance, gpus
        self.trained_on, self.convention = frozenset(tracker.trained_on), tracker.convention
        self.prompts = prompts_taken(tracker)
        """What the tracker takes at a start, besides the box."""
        self.variables = variables
        """The digest of every environment variable that is set. No record holds all of them."""

    @staticmethod
    def of(setup: TrackerSetup, received: dict[str, Any]) -> "Description":
        if isinstance(error := received.get("error"), UsageError):
            raise error
        if error:
            raise CannotStartError(f"{setup.name} cannot start:\n{error}")
        description: Description = received["description"]
        return description


class Outcome:
    """What a worker sent about a job. The arrays have a row for each frame that was finished."""

    def __init__(self, received: dict[str, Any]) -> None:
        rows = np.frombuffer(received.get("rows", b""), [(name, float) for name in _NUMBERS])
        self.states = rows["state"].astype(np.int8)
        self.boxes = np.column_stack([rows[name] for name in Box._fields])
        self.times, self.confidences = rows["seconds"], rows["confidence"]
        masks = bytes(received.get("masks", b""))
        self.masks = EncodedMasks(masks).first(len(rows)) if b"m" in masks else None
        self.waited: float | None = received.get("waited")
        self.peak_memory: int | None = received.get("peak_memory")
        self.error = str(received["error"]) if "error" in received else None
        self.provenance: Provenance | None = received.get("provenance")
        self.frame_size: Size | None = received.get("frame_size")
        self.no_data: str | None = received.get("no_data")
        """What kept the job from being tried or finished, which is no fault of the tracker's."""


def journal_entries(row: Row) -> tuple[bytes, bytes]:
    """What a row adds to the journal of masks, and then to that of numbers."""
    return EncodedMasks.line_of(row.mask), ROW.pack(*(getattr(row, name) for name in _NUMBERS))
