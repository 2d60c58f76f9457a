"""Every parameter of tracking, by stage, and the presets."""

from dataclasses import dataclass, fields, make_dataclass
from pathlib import Path
from typing import Any, Literal

from trackbench import option

BRANCH_CHANNELS = 32
ENSEMBLE_CHANNELS = 64

Branches = Literal[
    "all", "none", "motion_change", "camera_motion", "illum_change", "occlusion", "size_change"
]


@dataclass(frozen=True)
class Parameters:
    """Those declared with `option` can be set in a spec. An experiment can set any of them, as in
    `AntTracker(Parameters(lost_below=0.1))`. A distance is in target sizes unless it says pixels.
    """

    # The network
    weights: Path | None = option(None, "A file from `trackbench train ant`, for the shipped one")
    recipe: Literal["default", "paper"] = option("default", "Which shipped weights to use")
    stem: Path | None = option(None, "ResNet-18 in safetensors format, in place of the hub's")
    branches: Branches = option("all", "The attribute branches to run")
    stem_features: bool = option(True, "Let the ensemble see the stem as well as the branches")
    precision: Literal["auto", "int8", "float32", "bfloat16", "float16"] = option(
        "auto", "auto: an 8-bit stem on a CPU, float16 on CUDA, float32 on MPS"
    )

    # Template matching
    skip_frames: int = option(
        6, "How many frames in a row may skip the network, if the target's pixels barely change"
    )
    template_pixels: int = 24
    least_correlation: float = option(0.78, "What the first such frame needs; later ones need more")

    # The search region
    region_pixels: int = option(193, "The search region's side: a multiple of 16, plus 1")
    target_pixels: float = option(56.0, "The target's size within the region", search=(32, 56))
    wide_every: int = option(
        4, "While the target is steady, one search in this many is wide and the rest are narrow"
    )
    narrow_size: float = 2.5  # the narrow region's side
    momentum: float = 0.55  # the part of its velocity that the target is expected to keep

    # Candidates
    candidates: Literal["grid", "random"] = option(
        "grid", "Every position in the region, or 256 drawn around the last box"
    )
    elsewhere: float = 0.65  # a box this far from another shows something else
    jump_margin: float = 1.6  # a far box needs this many times the confidence of the expected one
    visibility_power: float = 0.4  # confidence = score * (visibility + floor) ** power
    visibility_floor: float = 0.1  # a target can come to look nothing like its first frame

    # The ensemble: how many principal components the classifier and box refinement see of the
    # stem's three stages and of the branches
    classifier_channels: tuple[int, ...] = (8, 32, 96, 32)
    refinement_channels: tuple[int, ...] = (16, 24, 24, 16)
    whitening: float = 0.5  # 0 leaves the components' variances as they are, and 1 evens them
    online_ensemble: bool = option(
        False, "Learn the branches' combination at each update, in place of the trained one"
    )

    # The classifier
    classifier_bins: int = 4
    classifier_context: float = 1.1  # the pooled area's size

    # Box refinement
    fit_box: bool = option(True, "Fit the box's edges with a second layer and the scale branch")
    refinement_bins: int = 8
    refinement_context: float = 1.4
    refinement_temperature: float = 0.04  # of the softmax over its candidates
    refinement_rate: float = 0.5  # the part of its correction that is applied
    state_head_weight: float = 0.17  # of the edge head in the tracker's state, where errors add up
    output_head_weight: float = 0.8  # and in the reported box
    rim_pixels: float = 4.0  # of a drawn box's sides, which don't shrink with the target

    # Online learning
    learning: Literal["least_squares", "sgd"] = option(
        "least_squares", "How the classifier is fitted; sgd is the paper's way"
    )
    augment: bool = option(True, "Learn from turned, mirrored and blurred first frames too")
    label_width: float = 0.24  # a box this far off is to score 0.6
    first_frame_steps: int = 16  # of conjugate gradients
    update_steps: int = 3
    penalty: float = 0.015  # on the squares of a layer's weights
    update_every: int = option(20, "Searched frames between updates", search=(5, 40))
    eager_updates: bool = option(True, "Also update whenever the target's score drops")
    drop_below: float = 0.8  # of the recent scores; updates at smaller drops learn mistakes
    recent_rate: float = 0.25  # of the running means of the score and of the target's thumbnail

    # The sample memory
    recent_frames: int = option(
        4, "How many of the latest confident frames are kept", search=(2, 16)
    )
    older_frames: int = option(8, "How many earlier ones are kept", search=(4, 40))
    first_frame_weight: float = 3  # the recent frames together have 1, and so have the older ones

    # Confidence
    lost_below: float = 0.07
    sure_above: float = 0.32  # only such a box is learned; at half of this, one is reported
    clear_above: float = 0.55  # this ends probation, and allows narrow searches and long skips
    distractor_limit: float = 0.8  # with one at this part of the confidence, nothing is learned
    in_view_power: float = 1.5  # of the share of the target that is in the frame
    settling_rate: float = 0.02  # at which a box cut by the frame's edge comes to count as whole

    # Re-detection
    recovery: bool = option(True, "Report a lost target, and search the whole frame for it")
    thumbnail_pixels: int = 8  # of the target and a third more around it
    redetection_window: int = 24  # the most of a frame that is compared at a time, along a side
    visits_kept: int = 10  # places that are not proposed again soon
    far_share: float = 0.7  # what is left of a score that is further than the target can have gone
    probation_frames: int = 30  # after being followed this long, a thing is taken for the target

    @property
    def narrow_pixels(self) -> int:
        side = 16 * round(self.narrow_size * self.target_pixels / 16) + 1
        return min(side, self.region_pixels)

    def __post_init__(self) -> None:
        if self.region_pixels % 16 != 1 or not 65 <= self.region_pixels <= 513:
            raise ValueError("region_pixels must be a multiple of 16, plus 1, from 65 to 513.")
        if not 16 <= self.target_pixels <= self.region_pixels / 2:
            raise ValueError("target_pixels must be from 16 to half of region_pixels.")
        for name in ("wide_every", "update_every", "recent_frames", "older_frames"):
            if not 1 <= getattr(self, name) <= 200:
                raise ValueError(f"{name} must be from 1 to 200.")
        if not 0 <= self.skip_frames <= 20:
            raise ValueError("skip_frames must be from 0 to 20.")
        if not 0 <= self.least_correlation <= 1:
            raise ValueError("least_correlation must be from 0 to 1.")
        if self.branches == "none" and not self.stem_features:
            raise ValueError("branches=none with stem_features=false leaves no features.")


AntOptions = make_dataclass(
    "AntOptions",
    [(f.name, f.type, option(f.default, **f.metadata)) for f in fields(Parameters) if f.metadata],
    namespace={"__module__": __name__, "__post_init__": Parameters.__post_init__},
    frozen=True,
)
"""The parameters that a spec can set."""

PRESETS: dict[str, dict[str, Any]] = {
    "fast": {
        "region_pixels": 145,
        "target_pixels": 45.0,
        "skip_frames": 12,
        "least_correlation": 0.67,
        "wide_every": 6,
    },
    "paper": {
        "recipe": "paper",
        "stem_features": False,
        "candidates": "random",
        "fit_box": False,
        "recovery": False,
        "skip_frames": 0,
        "wide_every": 1,
        "learning": "sgd",
        "augment": False,
        "eager_updates": False,
        "recent_frames": 30,
        "older_frames": 14,
    },
}
