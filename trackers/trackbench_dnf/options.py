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
    patch_radius: int = option(3, "an odd number of pixels, with the target resampled to about 44")
    opponent_colours: bool = option(True, "brightness and two hues in place of R, G and B")
    two_resolutions: bool = option(True, "also compute the features at half the resolution")

    weak_classifiers: int = option(10, "T; there is a cell for each pair of them")
    bins: int = option(5, "m: a cell's plane is cut into m x m bins")
    margin: float = option(5.0, "r: a bin is positive when its positives lead by more than this")
    boosted_cells: bool = option(True, "cells keep graded, boosted counts from frame to frame")
    colour_cell: bool = option(True, "one more cell, on the three mean colours in fine bins")
    parts: bool = option(True, "a classifier for each part of the box, beside the whole box's")

    learning_rate: float = option(0.13, "an update's weight in boosted cells")
    update_interval: int = option(3, "frames from one update to the next")
    outlier_share: float = option(0.25, "the most of the box that outlier elimination may reject")
    first_frame_share: float = option(0.25, "share of the first frame's positives in an update")

    search_size: float = option(2.5, "the search region's side over the target's")
    motion_prior: float = option(0.15, "how much a far peak is discounted")
    scale: bool = option(True, "the box follows the target's size; needs parts")

    lost_state: bool = option(True, "go LOST and search the whole frame when confidence drops")
    lost_threshold: float = option(0.55, "TH1, as a share of the usual confidence")
    found_threshold: float = option(0.7, "TH2, as a share of the usual confidence")
    checkpoint: bool = option(True, "older classifiers watch for drift, and can undo it")
    keep_recent: bool = option(True, "while LOST, search with the latest classifiers too")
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
    "opponent_colours": False,
    "two_resolutions": False,
    "margin": 5.0,
    "boosted_cells": False,
    "colour_cell": False,
    "parts": False,
    "update_interval": 1,
    "outlier_share": 1.0,
    "first_frame_share": 1.0,
    "search_size": 2.0,
    "motion_prior": 0.0,
    "scale": False,
    "checkpoint": False,
    "keep_recent": False,
    "prefer_nearby": False,
}
