"""Which runs each protocol makes on a sequence. A sequence's runs are pooled frame by frame."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from trackbench.datasets import Rules, Sequence
from trackbench.errors import UsageError
from trackbench.protocols import sre, tre


class Start(NamedTuple):
    frame: int
    disturbance: str | None = None


@dataclass(frozen=True)
class Protocol:
    name: str
    title: str
    most_runs: int
    starts: Callable[[Sequence, Rules], list[Start]]
    resets: bool = False


def _first_frame(sequence: Sequence, rules: Rules) -> list[Start]:
    return [Start(0)]


def _temporal(sequence: Sequence, rules: Rules) -> list[Start]:
    return [Start(frame) for frame in tre.start_frames(sequence, rules)]


def _spatial(sequence: Sequence, rules: Rules) -> list[Start]:
    return [Start(0, name) for name in sre.DISTURBANCES]


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol("ope", "one pass", 1, _first_frame),
        Protocol("tre", "temporal robustness", tre.RUNS, _temporal),
        Protocol("sre", "spatial robustness", len(sre.DISTURBANCES), _spatial),
        Protocol("reset", "restart after each failure", 1, _first_frame, resets=True),
    )
}


def protocol_named(name: str) -> Protocol:
    if name.lower() not in PROTOCOLS:
        raise UsageError(f"There is no protocol {name!r}. Choose from {', '.join(PROTOCOLS)}.")
    return PROTOCOLS[name.lower()]
