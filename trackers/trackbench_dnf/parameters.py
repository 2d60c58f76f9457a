"""Every parameter of the tracker, by stage, and the values that the paper gives them."""

from dataclasses import dataclass, fields, make_dataclass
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
class DnfParameters:
    """A spec can set those declared with `option`, and an experiment any of them.

    For example, `DnfTracker(DnfParameters(edge_rate=0))`. A distance in boxes is in sides of a
    square with the box's area.
    """

    # Light
    steady_light: bool = option(True, "undo changes of light that the whole frame shares")
    light_decay: float = 0.003  # the share of the correction that is given up in a frame

    # Features
    features: Literal["auto", "eoh", "haar", "lbp"] = option("auto", "auto pre-selects the kind")
    patch_radius: int = option(3, "an odd number of pixels, with the target resampled to about 33")

    # Classifiers
    weak_classifiers: int = option(8, "T; there is a cell for each pair of them", search=(6, 11))
    bins: int = option(4, "m: a cell's plane is cut into m x m bins", search=(3, 6))
    margin: float = option(
        5.0, "r: a bin is positive when its positives lead by more than this", search=(0, 10)
    )
    boosted_cells: bool = option(True, "cells keep graded, boosted counts from frame to frame")
    colour_cell: bool = option(True, "one more cell, on the three mean colours in fine bins")
    parts: bool = option(True, "a classifier for each part of the box, and a correlation filter")
    boosted_patches: float = 80.0  # the count that a frame's positives add, at a rate of 1
    saturation: float = 27.0  # the lead over the margin at which a boosted bin answers +1
    sharpness: float = 7.0  # log odds for each unit of score
    filter_penalty: float = 4.0  # the correlation filter's, over its samples' mean power

    # Training
    background_patches: int = 400  # negatives drawn from a frame
    first_rounds: int = 4  # of boosting the cells on the first frame
    augmentations: int = 5  # shifted, stretched and rotated copies of the first frame
    augmentation_spread: float = 0.03  # in boxes, log width, log height and radians
    learning_rate: float = option(0.35, "an update's weight in boosted cells", search=(0.1, 0.5))
    update_interval: int = option(6, "frames from one update to the next", search=(2, 8))
    weak_interval: int = 7  # updates of boosted cells for each one of the weak classifiers
    replacement_gain: float = 0.03  # the fall in error for which a weak classifier is replaced
    outlier_share: float = option(
        0.3, "the most of the box that outlier elimination may reject", search=(0, 0.6)
    )
    first_frame_share: float = option(
        0.3, "share of the first frame's positives in an update", search=(0, 1)
    )

    # Position
    search_size: float = option(2.7, "the search region's side over the target's", search=(2, 3.5))
    motion_prior: float = option(
        0.25, "how much a peak is discounted for being one box away", search=(0, 0.6)
    )
    motion: bool = option(True, "optical flow leads the search, marks what moves and sizes the box")
    vote: float = 0.65  # of the whole box, the colour cell, the filter and change; the parts have 1
    centrality: float = 1.4  # the log weight of a box's centre over the middle of a side
    misalignment: float = 0.3  # the share of an edge's strength by which the background may change
    velocity_rate: float = 0.1  # of the running mean of the velocity, and of forgetting a leap

    # Size
    scale: bool = option(True, "the box follows the target's size and shape")
    size_interval: int = 2  # frames from one sizing to the next; the rates below are for each
    flow_error: float = 1.1  # resampled pixels of error at which flow's zoom counts half
    scale_step: float = 0.1  # between the log sizes that the scale filter tries
    size_rate: float = 0.8  # the share of its change of size that is taken
    shape_rate: float = 0.2  # and of its change of shape
    edge_rate: float = 0.09  # how fast the score at the box's edges changes its size
    size_return: float = 0.021  # the pull towards the size that flow alone would give
    anchor_rate: float = 0.15  # at which the first frame's scale filter corrects that size
    aspect_return: float = 0.08  # the pull towards the first box's aspect ratio

    # Confidence
    lost_state: bool = option(True, "go LOST and search the whole frame when confidence drops")
    lost_threshold: float = option(
        0.19, "TH1: the confidence at which FOUND turns to LOST", search=(0.1, 0.28)
    )
    found_threshold: float = option(
        0.3, "TH2: the confidence above which LOST turns to FOUND", search=(0.28, 0.6)
    )
    forgetting: float = 0.03  # a frame: of the usual scores, the scale filter and a hidden course

    # Re-detection
    keep_recent: bool = option(True, "while LOST, recent classifiers search and the latest follow")
    prefer_nearby: bool = option(True, "while LOST, ask less of a match near the last box")
    sure: float = 0.42  # with less confidence, less is learned, and the search runs while FOUND
    recognised: float = 0.65  # a relative score that needs no second opinion
    snapshot_interval: int = 15  # sure frames between copies of the classifiers
    remembered_guesses: int = 12  # which a coarse pass at their size avoids
    match: float = 0.4  # the least relative score of a match
    match_lead: float = 0.1  # by which it must beat the followed box, and its place's earlier score
    far_surcharge: float = 0.2  # more for each e-fold of distance from the expected place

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


_DECLARED = [field for field in fields(DnfParameters) if field.metadata]
DnfOptions = make_dataclass(
    "DnfOptions",
    [(f.name, f.type, option(f.default, **f.metadata)) for f in _DECLARED],
    namespace={"__module__": __name__, "__post_init__": DnfParameters.__post_init__},
    frozen=True,
)
"""The parameters that a spec can set."""

PAPER: dict[str, Any] = {
    "steady_light": False,
    "patch_radius": 5,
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
    "lost_threshold": 0.45,
    "found_threshold": 0.6,
    "keep_recent": False,
    "prefer_nearby": False,
}
