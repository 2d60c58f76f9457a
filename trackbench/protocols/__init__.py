"""How trackers are run on a sequence, stored and measured. A file a protocol."""

from trackbench.errors import UsageError
from trackbench.protocols.base import Protocol, Start
from trackbench.protocols.ope import OnePass
from trackbench.protocols.reset import Reset
from trackbench.protocols.sre import Spatial
from trackbench.protocols.tre import Temporal

__all__ = ["DEFAULT", "PROTOCOLS", "Protocol", "Start", "protocol_named"]

DEFAULT = OnePass()
PROTOCOLS: dict[str, Protocol] = {
    protocol.name: protocol for protocol in (DEFAULT, Temporal(), Spatial(), Reset())
}


def protocol_named(name: str) -> Protocol:
    if name.lower() not in PROTOCOLS:
        raise UsageError(f"There is no protocol {name!r}. Choose from {', '.join(PROTOCOLS)}.")
    return PROTOCOLS[name.lower()]
