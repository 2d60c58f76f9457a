"""ANT's options and presets."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from trackbench import option

Branches = Literal[
    "all", "none", "motion_change", "camera_motion", "illum_change", "occlusion", "size_change"
]


@dataclass(frozen=True)
class AntOptions:
    # The network
    weights: Path | None = option(None, "A file from `trackbench train ant`, for the shipped one")
    recipe: Literal["default", "paper"] = option("default", "Which shipped weights to use")
    stem: Path | None = option(None, "ResNet-18 in safetensors format, in place of the hub's")
    branches: Branches = option("all", "The attribute branches to run")
    stem_features: bool = option(True, "Let the ensemble see the stem as well as the branches")
    precision: Literal["auto", "int8", "float32", "bfloat16", "float16"] = option(
        "auto", "auto: an 8-bit stem on a CPU, float16 on CUDA, float32 on MPS"
    )

    # The search
    region_pixels: int = option(193, "The search region's side: a multiple of 16, plus 1")
    target_pixels: float = option(56.0, "The target's size within the region", search=(32, 56))
    candidates: Literal["grid", "random"] = option(
        "grid", "Every position in the region, or 256 drawn around the last box"
    )
    motion_prior: bool = option(True, "Favour boxes near where the target was heading")
    fit_box: bool = option(True, "Fit the box's edges with a second layer and the scale branch")
    recovery: bool = option(True, "Report a lost target, and search the whole frame for it")
    skip_frames: int = option(
        1, "How many frames in a row may skip the network, if the target's pixels barely change"
    )

    # Online learning
    learning: Literal["least_squares", "sgd"] = option(
        "least_squares", "How the classifier is fitted; sgd is the paper's way"
    )
    online_ensemble: bool = option(
        False, "Learn the branches' combination at each update, in place of the trained one"
    )
    augment: bool = option(True, "Learn from turned, mirrored and blurred first frames too")
    update_every: int = option(14, "Searched frames between updates", search=(2, 20))
    eager_updates: bool = option(True, "Also update whenever the target's score drops")
    recent_frames: int = option(
        4, "How many of the latest confident frames are kept", search=(2, 16)
    )
    older_frames: int = option(8, "How many earlier ones are kept", search=(4, 40))

    def __post_init__(self) -> None:
        if self.region_pixels % 16 != 1 or not 65 <= self.region_pixels <= 513:
            raise ValueError("region_pixels must be a multiple of 16, plus 1, from 65 to 513.")
        if not 16 <= self.target_pixels <= self.region_pixels / 2:
            raise ValueError("target_pixels must be from 16 to half of region_pixels.")
        for name in ("update_every", "recent_frames", "older_frames"):
            if not 1 <= getattr(self, name) <= 200:
                raise ValueError(f"{name} must be from 1 to 200.")
        if not 0 <= self.skip_frames <= 20:
            raise ValueError("skip_frames must be from 0 to 20.")
        if self.branches == "none" and not self.stem_features:
            raise ValueError("branches=none with stem_features=false leaves no features.")


PRESETS: dict[str, dict[str, Any]] = {
    "fast": {"region_pixels": 161, "target_pixels": 50.0, "skip_frames": 3},
    "paper": {
        "recipe": "paper",
        "stem_features": False,
        "candidates": "random",
        "motion_prior": False,
        "fit_box": False,
        "recovery": False,
        "skip_frames": 0,
        "learning": "sgd",
        "augment": False,
        "update_every": 20,
        "eager_updates": False,
        "recent_frames": 30,
        "older_frames": 14,
    },
}
