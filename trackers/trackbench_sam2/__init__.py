"""SAM 2.1, as a baseline."""

from trackbench_sam2.tracker import Sam2

__all__ = ["Sam2"]
