"""The tracker's options, and the values that the paper gives them."""

from dataclasses import dataclass
from typing import Any, Literal

from trackbench import UsageError, option

RANGES = {
    "patch_radius": (1, 15),
    "weak_classifiers": (2, 19),
    "bins": (2, 8),
    "margin": (0, 100),
    "learning_rate": (0.01, 1),
    "update_interval": (1, 1000),
    "outlier_share": (0, 1),
    "first_frame_share": (0, 1),
    "search_size": (1.5, 5),
    "motion_prior": (0, 1),
    "lost_threshold": (0, 1),
    "found_threshold": (0, 1),
}


@dataclass(frozen=True)
class DnfOptions:
    features: Literal["auto", "eoh", "haar", "lbp"] = option(
        "auto", "the feature kind; auto pre-selects it on the first frame"
    )
    patch_radius: int = option(3, "an odd number of pixels, with the target resampled to about 33")

    weak_classifiers: int = option(10, "T; there is a cell for each pair of them", search=(6, 11))
    bins: int = option(4, "m: a cell's plane is cut into m x m bins", search=(3, 6))
    margin: float = option(
        5.0, "r: a bin is positive when its positives lead by more than this", search=(0, 10)
    )
    boosted_cells: bool = option(True, "cells keep graded, boosted counts from frame to frame")
    colour_cell: bool = option(True, "one more cell, on the three mean colours in fine bins")
    parts: bool = option(True, "a classifier for each part of the box, beside the whole box's")

    learning_rate: float = option(0.16, "an update's weight in boosted cells", search=(0.05, 0.3))
    update_interval: int = option(3, "frames from one update to the next", search=(1, 6))
    outlier_share: float = option(
        0.3, "the most of the box that outlier elimination may reject", search=(0, 0.6)
    )
    first_frame_share: float = option(
        0.5, "share of the first frame's positives in an update", search=(0, 1)
    )

    search_size: float = option(2.5, "the search region's side over the target's", search=(2, 3.5))
    motion_prior: float = option(
        0.28, "how much a peak is discounted for being one box away", search=(0, 0.6)
    )
    motion: bool = option(True, "optical flow leads the search, marks what moves and sizes the box")
    scale: bool = option(True, "the box follows the target's size; needs parts")

    lost_state: bool = option(True, "go LOST and search the whole frame when confidence drops")
    lost_threshold: float = option(
        0.45, "TH1: the confidence at which FOUND turns to LOST", search=(0.2, 0.55)
    )
    found_threshold: float = option(
        0.6, "TH2: the confidence above which LOST turns to FOUND", search=(0.55, 0.8)
    )
    keep_recent: bool = option(
        True, "while LOST, recent classifiers search and the latest still follow"
    )
    prefer_nearby: bool = option(True, "while LOST, ask less of a match near the last box")

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise UsageError(f"dnf: {name} must be from {low} to {high}, not {value}")
        if self.features not in ("auto", "eoh", "haar", "lbp"):
            raise UsageError(f"dnf: features must be auto, eoh, haar or lbp, not {self.features}")
        if self.patch_radius % 2 == 0:
            raise UsageError(f"dnf: patch_radius must be odd, not {self.patch_radius}")
        if self.found_threshold < self.lost_threshold:
            raise UsageError("dnf: found_threshold must not be below lost_threshold")
        if self.scale and not self.parts:
            raise UsageError("dnf: the parts measure the size, so parts=false needs scale=false")


PAPER: dict[str, Any] = {
    "patch_radius": 5,
    "margin": 5.0,
    "boosted_cells": False,
    "colour_cell": False,
    "parts": False,
    "update_interval": 1,
    "outlier_share": 1.0,
    "first_frame_share": 1.0,
    "search_size": 2.0,
    "motion_prior": 0.0,
    "motion": False,
    "scale": False,
    "keep_recent": False,
    "prefer_nearby": False,
}
