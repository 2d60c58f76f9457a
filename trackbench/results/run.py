"""One run of a tracker on a sequence, and what produced it."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trackbench.geometry import Floats, Size
from trackbench.protocols import DEFAULT, PROTOCOLS


class RunKey(NamedTuple):
    sequence: str
    protocol: str = DEFAULT.name
    variant: int = 0
    """Which of the protocol's starts."""
    repeat: int = 0

    def __str__(self) -> str:
        is_one_of_several = PROTOCOLS[self.protocol].most_runs > 1
        details = [f"{self.protocol} run {self.variant + 1}"] * is_one_of_several
        details += [f"repeat {self.repeat + 1}"] * (self.repeat > 0)
        return f"{self.sequence} ({', '.join(details)})" if details else self.sequence


@dataclass(frozen=True)
class Provenance:
    spec: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    first_seed: int | None = None
    """The seed of the first repeat."""
    deterministic: bool = False
    code: str = ""
    weights: dict[str, str] = field(default_factory=dict)
    device: str = ""
    hardware: str = ""
    threads: int | None = None
    versions: dict[str, str] = field(default_factory=dict)
    imported_from: str = ""

    def changes_from(self, old: "Provenance") -> list[str]:
        """What keeps this tracker's results from standing beside `old`'s, in words."""
        if bool(old.imported_from) != bool(self.imported_from):
            return [f"the stored ones were {'imported' if old.imported_from else 'run here'}"]
        changes = [
            f"option {key} changed from {old.options.get(key)} to {self.options.get(key)}"
            for key in sorted(old.options.keys() | self.options.keys())
            if old.options.get(key) != self.options.get(key)
        ]
        if old.first_seed != self.first_seed and not (old.deterministic and self.deterministic):
            changes.append(f"the seed changed from {old.first_seed} to {self.first_seed}")
        if old.code != self.code:
            changes.append("the tracker's code changed")
        if sorted(old.weights.values()) != sorted(self.weights.values()):
            changes.append("the weights changed")
        return changes


class Failure(NamedTuple):
    frame: int
    """Counted from 1 within the sequence."""
    message: str


@dataclass(frozen=True)
class Record:
    """Everything about a run but its frames."""

    tracker: str
    key: RunKey
    start: int
    """The index of the frame that the first row belongs to."""
    truth_digest: str
    provenance: Provenance
    created: str
    failure: Failure | None = None
    _: KW_ONLY  # these are stored under their own names, and an older record may lack any
    seed: int | None = None
    seconds: float | None = None
    """The tracker's total time."""
    frame_size: Size | None = None
    trained_on_sequence: bool = False
    conditions: dict[str, Any] = field(default_factory=dict)
    """The protocol's parameters, and the machine where that is part of the result."""


@dataclass(frozen=True, eq=False)
class Run:
    """A failed run's rows stop before the frame that failed."""

    record: Record
    boxes: Floats
    """In the dataset's own convention."""
    states: NDArray[np.int8]
    """A `State` for each row."""
    times: Floats
    confidences: Floats
    polygons: Floats | None = None
    """N x 4 x 2, where an imported tracker gave rotated regions. `boxes` have the same areas."""
