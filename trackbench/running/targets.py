"""The sequences that a command can run."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from trackbench.datasets import Dataset, Rules, Sequence
from trackbench.errors import TrackbenchError
from trackbench.messages import listed, note
from trackbench.protocols import Protocol
from trackbench.results.run import given_at


class Target:
    """What planning needs of a sequence, without its boxes or its list of frames."""

    def __init__(self, name: str, sequence: Sequence, protocol: Protocol, rules: Rules) -> None:
        self.name, self.length, self.origin = name, len(sequence), sequence.origin
        self.truth_digest, self.frames_digest = sequence.truth_digest, sequence.frames.fingerprint()
        self.starts = protocol.starts(sequence, rules)
        self.given = [given_at(start, protocol, sequence) for start in self.starts]


class Targets:
    """Those that the command asks for, and any other on demand."""

    def __init__(self, dataset: Dataset, names: list[str], protocol: Protocol) -> None:
        self.protocol = protocol
        self.faults: list[str] = []
        """A message for each sequence whose files are at fault."""
        self._dataset = dataset
        self._found: dict[tuple[str, Protocol], Target | None] = {}
        self.sequence = lru_cache(1)(self._sequence)
        frameless = []
        for name in names:
            try:
                if not self._load(name, protocol):
                    frameless.append(name)
            except TrackbenchError as error:
                self._add_fault(name, error)
        self.asked = [target for target in self._found.values() if target]
        no_frames = f"{dataset.folder} has annotations but no frames for {listed(frameless)}."
        if not self.asked:
            raise TrackbenchError("\n".join(self.faults) or f"{no_frames} {dataset.how_to_get()}")
        if frameless and names != dataset.names:
            self.faults.append(no_frames)
        elif frameless:
            note(no_frames)

    def find(self, name: str, protocol: Protocol) -> Target | None:
        """None if the sequence or its frames are not at hand."""
        if (name, protocol) not in self._found and self._dataset.match(name) == name:
            with suppress(TrackbenchError):
                self._load(name, protocol)
        return self._found.get((name, protocol))

    def inspect(self, names: Iterable[str]) -> set[str]:
        """Say what is odd about these sequences' frames. Gives those that cannot be run."""
        remarked: dict[str, list[str]] = {}
        refused = set()
        for name in names:
            try:
                for remark in self._dataset.load(name).frames.remarks():
                    remarked.setdefault(remark, []).append(name)
            except TrackbenchError as error:
                self._add_fault(name, error)
                refused.add(name)
        for remark, sequences in remarked.items():
            note(f"{listed(sequences)}: {remark}")
        return refused

    def _sequence(self, name: str) -> Sequence | None:
        with suppress(TrackbenchError):
            return self._dataset.load(name) if self._dataset.match(name) == name else None
        return None

    def _add_fault(self, name: str, error: TrackbenchError) -> None:
        self.faults.append(str(error) if name in str(error) else f"{name}: {error}")

    def _load(self, name: str, protocol: Protocol) -> Target | None:
        self._found[name, protocol] = None
        sequence = self._dataset.load(name)
        if sequence.has_frames:
            self._found[name, protocol] = Target(name, sequence, protocol, self._dataset.rules)
        return self._found[name, protocol]
