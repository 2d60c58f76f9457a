"""ANT: Qi and others, "Learning Attribute-Specific Representations for Visual Tracking" (2019)."""

from trackbench_ant.tracker import AntTracker

__all__ = ["AntTracker"]
