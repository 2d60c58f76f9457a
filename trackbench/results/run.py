"""One run of a tracker on a sequence, what produced it, and what it was given."""

from collections.abc import Container
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trackbench.datasets import Rules, Sequence
from trackbench.io.files import digest
from trackbench.protocols import DEFAULT, PROTOCOLS, Protocol, Start
from trackbench.regions import EncodedMask, EncodedMasks, Floats, Size
from trackbench.tracker import PROMPTS

_NEGLIGIBLE_SECONDS = 0.02


class RunKey(NamedTuple):
    sequence: str
    protocol: str = DEFAULT.name
    variant: int = 0
    """Which of the protocol's starts."""
    repeat: int = 0

    def __str__(self) -> str:
        is_one_of_several = PROTOCOLS[self.protocol].most_runs > 1
        details = [f"{self.protocol} run {self.variant + 1}"] if is_one_of_several else []
        if self.repeat:
            details.append(f"repeat {self.repeat + 1}")
        return f"{self.sequence} ({', '.join(details)})" if details else self.sequence


@dataclass(frozen=True)
class Provenance:
    spec: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    first_seed: int | None = None
    """The seed of the first repeat."""
    deterministic: bool = False
    code: str = ""
    definition: str = ""
    """A digest of a class or function that came from a notebook, and so from no file."""
    weights: dict[str, str] = field(default_factory=dict)
    """The digest of each file that the tracker declares."""
    files: dict[str, str] = field(default_factory=dict)
    """The digest of each other file that it read."""
    outputs: list[str] = field(default_factory=list)
    """Files that it wrote, or may have. A change to one is no proof of another version."""
    variables: dict[str, str] = field(default_factory=dict)
    """A keyed digest of each environment variable that it read; empty for one that is unset."""
    folders: list[str] = field(default_factory=list)
    """The working folder and the tracker's own, by which files are found again after a move."""
    device: str = ""
    hardware: str = ""
    cuda_on_cpu: bool = False
    """Whether it asked for CUDA, and was given the CPU."""
    threads: int | None = None
    versions: dict[str, str] = field(default_factory=dict)
    """Of Python, and of the distributions that were imported."""
    imported_from: str = ""

    @property
    def dependencies(self) -> dict[str, str]:
        return self.files | self.weights

    def label(self) -> str:
        """A name for this version of the tracker, as far as its files tell."""
        if self.imported_from:
            return "imported"
        seed = None if self.deterministic else self.first_seed
        parts = sorted(self.options.items()), seed, self.code, sorted(self.dependencies.values())
        return digest(ascii(parts).encode())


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
    frames_digest: str = ""
    version: str = ""
    """Shared by the runs that were shown to be of one version of the tracker."""
    given: dict[str, str] = field(default_factory=dict)
    """Digests of what the tracker was given besides its frames: `box`, and any `mask`, `text` or
    `truth`."""
    waited: float | None = None
    """The part of `seconds` that it spent waiting for a core."""
    peak_memory: int | None = None
    """In bytes, of the tracker's process and the programs that it started."""

    @property
    def was_disturbed(self) -> bool:
        """Whether a busy machine made the times longer by more than a tenth."""
        return (self.waited or 0) > max(0.1 * (self.seconds or 0), _NEGLIGIBLE_SECONDS)

    @property
    def version_label(self) -> str:
        """An imported run, or one from before versions were stored, has only its provenance."""
        return self.version or self.provenance.label()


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
    masks: EncodedMasks | None = None
    """In the frame's 0-based pixels, where the tracker answered with any."""


def given_at(
    start: Start, protocol: Protocol, sequence: Sequence, prompts: Container[str] = PROMPTS
) -> dict[str, str]:
    """Digests of the first box, of the `prompts` at hand, and of any truth the protocol reads.

    Other labels can change without making the run stale.
    """
    index = next((i for i in start.indices(len(sequence)) if sequence.can_start[i]), start.frame)
    box = (sequence.boxes[index] + 0.0).tolist()
    parts = {"box": [start.frame, start.backwards, index, box]}
    for name, value in start.prompts(sequence, index, prompts).items():
        parts[name] = [EncodedMask.of(value).line() if name == "mask" else value]
    if protocol.reads_truth:
        parts["truth"] = [sequence.truth_digest, digest(sequence.annotated.tobytes())]
    return {name: digest(ascii(values).encode()) for name, values in parts.items()}


def has_other_start(given: dict[str, str], key: RunKey, sequence: Sequence, rules: Rules) -> bool:
    """Whether the sequence would give this run something else today."""
    protocol = PROTOCOLS[key.protocol]
    starts = protocol.starts(sequence, rules)[key.variant :]
    return not starts or given != given_at(starts[0], protocol, sequence, given)


def is_from_other_truth(record: Record, sequence: Sequence, rules: Rules) -> bool:
    """A record that does not say what it was given may depend on any label."""
    if record.given:
        return has_other_start(record.given, record.key, sequence, rules)
    return not sequence.matches_truth(record.truth_digest)
