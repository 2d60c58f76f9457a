"""A benchmark harness for single-object visual trackers."""

from trackbench.errors import TrackbenchError, UsageError
from trackbench.tracker import Box, Estimate, Frame, Tracker, option

__all__ = ["Box", "Estimate", "Frame", "TrackbenchError", "Tracker", "UsageError", "option"]
