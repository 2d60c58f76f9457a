"""ANT's weights on disk: safetensors, with a record of the training in the file's header."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from trackbench import TrackbenchError
from trackbench_ant.network import AttributeNetwork

FORMAT_VERSION = 2
"""Format 2 may hold heads. Format 1 is the same without them."""
SHIPPED = Path(__file__).parent / "weights"
_RECORD_KEY = "trackbench_ant"


@dataclass(frozen=True)
class TrainingRecord:
    stem: str
    """The fingerprint of the stem that the branches were trained on."""
    sequences: list[str]
    settings: dict[str, Any]


def serialise(network: AttributeNetwork, record: TrainingRecord) -> bytes:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    header = json.dumps({"format_version": FORMAT_VERSION, **asdict(record)})
    return save(tensors, {_RECORD_KEY: header})


def load_weights(path: Path) -> tuple[AttributeNetwork, TrainingRecord]:
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})[_RECORD_KEY])
            if header["format_version"] > FORMAT_VERSION:
                raise TrackbenchError(
                    f"{path} has weights format {header['format_version']}, and this trackbench "
                    f"reads up to {FORMAT_VERSION}. Upgrade trackbench."
                )
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        network = AttributeNetwork(heads=any(name.startswith("heads.") for name in tensors))
        network.load_state_dict(tensors)
        record = TrainingRecord(header["stem"], header["sequences"], header["settings"])
    except OSError as error:
        raise TrackbenchError(f"Cannot read the weights {path}: {error}") from error
    except (SafetensorError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise TrackbenchError(
            f"{path} is not a safetensors file that `trackbench train ant` wrote."
        ) from error
    if not all(tensor.isfinite().all() for tensor in network.parameters()):
        raise TrackbenchError(f"{path} holds weights that are not finite. Train them again.")
    return network, record
