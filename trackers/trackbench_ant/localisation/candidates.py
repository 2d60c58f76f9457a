"""What a search found, in the frame's pixels."""

from typing import NamedTuple

import numpy as np

from trackbench_ant.localisation.regions import Pair, SearchRegion
from trackbench_ant.parameters import Parameters
from trackbench_ant.runtime.steps import Array


class SearchResult(NamedTuple):
    numbers: Array
    """Rows of four: the best box; its score, visibility and confidence, and the confidence of the
    best one elsewhere; box refinement's correction; and the head's edges, if there is a head.
    """
    maps: Array
    window: Array
    window_origin: Array
    region: SearchRegion


class Candidate(NamedTuple):
    """The best box in one region."""

    centre: Pair
    size: Pair
    reported: tuple[Pair, Pair]
    """The centre and size to give the user, which follow the edge head more closely."""
    score: float
    """The classifier's, which knows the target as it has lately been."""
    confidence: float
    """The score, lowered where the occlusion branch sees little of the first frame's target."""
    other_confidence: float
    """Of the best box elsewhere in the region."""
    result: SearchResult

    @classmethod
    def of(cls, result: SearchResult, p: Parameters, skipped: int = 0) -> "Candidate":
        """This is a search's one wait for the device. It comes after `skipped` frames with none."""
        box, (score, _, confidence, other), correction, *edges = np.array(result.numbers.tolist())
        centre, size = result.region.to_frame(box[:2]), box[2:] * result.region.scale
        state = reported = centre, size
        if p.fit_box:
            correction = p.refinement_rate * correction
            weight = min(p.state_head_weight * (1 + skipped) ** 0.5, p.output_head_weight)
            state = refitted(centre, size, weight, correction, *edges)
            reported = refitted(centre, size, p.output_head_weight, correction, *edges)
        return cls(*state, reported, score, confidence, other, result)


def refitted(
    centre: Pair,
    size: Pair,
    head_weight: float,
    correction: np.ndarray,
    edges: np.ndarray | None = None,
) -> tuple[Pair, Pair]:
    """A centre and size, moved by box refinement's correction and then towards the head's edges.

    Edges are left, top, right and bottom, from the box's centre and in its own sizes.
    """
    shift, growth = correction.reshape(2, 2)
    corners = np.array([shift - np.exp(growth) / 2, shift + np.exp(growth) / 2])
    if edges is not None:
        corners += head_weight * (edges.reshape(2, 2) - corners)
    return centre + size * corners.mean(axis=0), size * (corners[1] - corners[0])
