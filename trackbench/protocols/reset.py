"""VOT's reset protocol: a tracker that no longer overlaps the target starts again."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

RESTART_AFTER = 5
"""Frames from a failure to the next start."""
BURN_IN = 10
"""Frames from each start that accuracy leaves out."""


class State(IntEnum):
    """What happened in a frame. The first three are VOT's codes in result files."""

    SKIPPED = 0
    STARTED = 1
    FAILED = 2
    TRACKED = 3
    LOST = 4


def states_after_crash(states: NDArray[np.int8], length: int) -> NDArray[np.int8]:
    """The frames that a crashed tracker never saw, as if it had failed at every chance."""
    cycle = [State.STARTED, State.FAILED] + [State.SKIPPED] * (RESTART_AFTER - 1)
    is_running = len(states) > 0 and states[-1] not in (State.FAILED, State.SKIPPED)
    rest = np.resize(np.roll(cycle, -1 if is_running else 0), length - len(states))
    return np.concatenate([states, rest]).astype(np.int8)
