"""How trackers are run on a sequence, stored and measured. A file a protocol."""

from dataclasses import replace
from typing import Any

from trackbench.datasets import Rules
from trackbench.errors import UsageError
from trackbench.protocols import multistart, ope, realtime, reset, sre, tre
from trackbench.protocols.base import Protocol, Start
from trackbench.scoring.measures import installed_measures
from trackbench.scoring.segmentation import VOTS

__all__ = ["DEFAULT", "PROTOCOLS", "Protocol", "Start", "measure_names", "protocol_named"]

_REGISTERED = (
    ope.OnePass(),
    tre.Temporal(),
    sre.Spatial(),
    reset.Reset(),
    multistart.MultiStart(),
    realtime.RealTime(),
)
PROTOCOLS: dict[str, Protocol] = {protocol.name: protocol for protocol in _REGISTERED}
DEFAULT = PROTOCOLS["ope"]


def measure_names() -> list[str]:
    """Of every protocol and benchmark, and of other packages."""
    sheets = (protocol.scoresheet(Rules(), []) for protocol in PROTOCOLS.values())
    own = [each for sheet in sheets for each in sheet.measures]
    return list(dict.fromkeys(each.name for each in (*own, *VOTS, *installed_measures())))


def protocol_named(name: str, **parameters: Any) -> Protocol:
    """The protocol of that name, with these parameters. One that is None keeps its default."""
    if name.lower() not in PROTOCOLS:
        raise UsageError(f"There is no protocol {name!r}. Choose from {', '.join(PROTOCOLS)}.")
    protocol = PROTOCOLS[name.lower()]
    given = {key: value for key, value in parameters.items() if value is not None}
    if unknown := given.keys() - protocol.parameters.keys():
        raise UsageError(f"The {protocol.name} protocol takes no {' or '.join(sorted(unknown))}.")
    return replace(protocol, **given)
