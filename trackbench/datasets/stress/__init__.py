"""Real clips with one thing changed at a time, made on the fly."""

from trackbench.datasets.stress.base import CYCLE, LEVELS, Change, Clip, Stress
from trackbench.datasets.stress.dataset import StressedSet
from trackbench.datasets.stress.names import UNSTRESSED, Condition, StressSpec

__all__ = [
    "CYCLE",
    "LEVELS",
    "UNSTRESSED",
    "Change",
    "Clip",
    "Condition",
    "Stress",
    "StressSpec",
    "StressedSet",
]
