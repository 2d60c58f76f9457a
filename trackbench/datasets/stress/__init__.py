"""Real clips with one thing changed at a time, made on the fly."""

from trackbench.datasets.stress.base import Change, Clip, Stress
from trackbench.datasets.stress.dataset import StressedSet
from trackbench.datasets.stress.names import Condition, StressSpec

__all__ = ["Change", "Clip", "Condition", "Stress", "StressSpec", "StressedSet"]
