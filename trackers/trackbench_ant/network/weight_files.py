"""ANT's weights on disk: safetensors, with a record of the training in the file's header."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from trackbench import TrackbenchError
from trackbench_ant.network.branches import AttributeNetwork
from trackbench_ant.network.stem import Factorisation

FORMAT_VERSION = 3
"""Format 2 may add heads to format 1, and format 3 a factorisation of the stem."""
_RECORD_KEY = "trackbench_ant"
_FACTORISATION_KEY = "thinning."


@dataclass(frozen=True)
class TrainingRecord:
    stem: str
    """The fingerprint of the stem that the branches were trained on."""
    sequences: list[str]
    settings: dict[str, Any]


class Weights(NamedTuple):
    network: AttributeNetwork
    factorisation: Factorisation


def serialise(weights: Weights, record: TrainingRecord) -> bytes:
    named = {
        _FACTORISATION_KEY + name: mixtures for name, mixtures in weights.factorisation.items()
    }
    named |= weights.network.state_dict()
    tensors = {name: tensor.cpu().contiguous() for name, tensor in named.items()}
    header = json.dumps({"format_version": FORMAT_VERSION, **asdict(record)})
    return save(tensors, {_RECORD_KEY: header})


def load_weights(path: Path) -> tuple[Weights, TrainingRecord]:
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})[_RECORD_KEY])
            if header["format_version"] > FORMAT_VERSION:
                raise TrackbenchError(
                    f"{path} has weights format {header['format_version']}, and this trackbench "
                    f"reads up to {FORMAT_VERSION}. Upgrade trackbench."
                )
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        is_finite = all(tensor.isfinite().all() for tensor in tensors.values())
        factorised = [name for name in tensors if name.startswith(_FACTORISATION_KEY)]
        factorisation = {
            name.removeprefix(_FACTORISATION_KEY): tensors.pop(name) for name in factorised
        }
        network = AttributeNetwork(heads=any(name.startswith("heads.") for name in tensors))
        network.load_state_dict(tensors)
        record = TrainingRecord(header["stem"], header["sequences"], header["settings"])
    except OSError as error:
        raise TrackbenchError(f"Cannot read the weights {path}: {error}") from error
    except (SafetensorError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise TrackbenchError(
            f"{path} is not a safetensors file that `trackbench train ant` wrote."
        ) from error
    if not is_finite:
        raise TrackbenchError(f"{path} holds weights that are not finite. Train them again.")
    return Weights(network, factorisation), record
