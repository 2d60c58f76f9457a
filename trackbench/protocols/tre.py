"""OTB's temporal robustness evaluation: runs that start all along the sequence."""

import numpy as np

from trackbench.datasets import Rules, Sequence
from trackbench.protocols.base import Protocol, Start

RUNS = 20
_SHORTEST_RUN = 20


class Temporal(Protocol):
    name = "tre"
    title = "temporal robustness"
    description = (
        "Temporal robustness evaluation: each tracker starts at up to 20 frames "
        "spread along each sequence, and follows the target to the end."
    )
    most_runs = RUNS

    def starts(self, sequence: Sequence, rules: Rules) -> list[Start]:
        """Twenty, or fewer where the sequence is too short for them to differ."""
        if sequence.tre_starts:
            return list(map(Start, sequence.tre_starts))
        usable = rules.valid_frames(sequence).copy()
        usable[max(len(sequence) - _SHORTEST_RUN + 1, 0) :] = False
        candidates = np.flatnonzero(usable).tolist() or [0]
        picks = {step * len(candidates) // (RUNS - 1) for step in range(RUNS - 1)}
        return [Start(candidates[pick]) for pick in sorted(picks | {len(candidates) - 1})]
