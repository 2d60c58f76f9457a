"""OTB's one-pass evaluation: one run, from the first frame."""

from trackbench.protocols.base import Protocol


class OnePass(Protocol):
    name = "ope"
    title = "one pass"
    needs_truth = False
