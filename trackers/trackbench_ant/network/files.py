"""Where the trained weights and the pretrained stem are."""

from pathlib import Path
from typing import NamedTuple

import huggingface_hub.constants

from trackbench import TrackbenchError

SHIPPED = Path(__file__).parents[1] / "weights"
REPOSITORY = "timm/resnet18.tv_in1k"
REVISION = "bbd144b3e5565108aad885f145491d11bc6ce807"


class ModelFiles(NamedTuple):
    weights: Path
    stem: Path


def find_stem(path: Path | None) -> Path:
    """The user's file, or the hub's, which is downloaded once."""
    if path is not None:
        return path
    # The hub's client is slow to import, and may connect even for a file that it has.
    folder = Path(
        huggingface_hub.constants.HF_HUB_CACHE, f"models--{REPOSITORY.replace('/', '--')}"
    )
    if (fetched := folder / "snapshots" / REVISION / "model.safetensors").is_file():
        return fetched
    try:
        return Path(
            huggingface_hub.hf_hub_download(REPOSITORY, "model.safetensors", revision=REVISION)
        )
    except Exception as error:  # The hub's client raises the errors of several libraries.
        raise TrackbenchError(
            f"ANT needs model.safetensors from {REPOSITORY} on the Hugging Face hub, and could "
            f"not get it ({type(error).__name__}). Connect once, or copy that file here and name "
            "it: ant,stem=FILE to track, --stem FILE to train."
        ) from error
