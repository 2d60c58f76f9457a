"""The named scores, each a ratio of two tallied counts."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from trackbench.datasets import Rules
from trackbench.protocols import Protocol
from trackbench.scoring.statistics import Ratio
from trackbench.scoring.tallies import Tally


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    count: str
    per: str | None = "frames"
    """None for a total."""
    at: int | None = None
    """The point of the curve to take. Without one, the score is the curve's mean."""
    pooling: Literal["by rules", "frames"] = "by rules"
    higher_is_better: bool = True
    decimals: int = 3

    def ratio(self, tallies: Tally, *, pool_frames: bool) -> Ratio:
        """`tallies` holds sequences x repeats x points arrays."""
        counts = tallies[self.count] if self.at is None else tallies[self.count][..., [self.at]]
        if self.per is None:
            return Ratio(counts, np.ones_like(counts), is_total=True)
        sizes = tallies[self.per]
        if pool_frames or self.pooling == "frames":
            return Ratio(counts, sizes)
        return Ratio(counts / np.maximum(sizes, 1), (sizes > 0).astype(float))


MEASURES = {
    measure.name: measure
    for measure in (
        Measure("success_auc", "Success AUC", "success"),
        Measure("precision_20", "Precision 20 px", "precision", at=20),
        Measure("pascal", "PASCAL", "success", at=10),
        Measure("precision_auc", "Precision AUC", "precision"),
        Measure("norm_precision", "Norm. precision", "norm_precision", at=20),
        Measure("mean_distance", "Distance px", "distance", higher_is_better=False, decimals=1),
        Measure(
            "mean_distance_valid",
            "Distance px, valid frames",
            "distance",
            "measured_frames",
            higher_is_better=False,
            decimals=1,
        ),
        Measure("ao", "AO", "overlap"),
        Measure("sr_50", "SR 0.5", "success", at=10),
        Measure("sr_75", "SR 0.75", "success", at=15),
        Measure("eao", "EAO", "expected_overlap", "expected_overlap_weight", pooling="frames"),
        Measure("accuracy", "Accuracy", "accuracy", "accuracy_frames", pooling="frames"),
        Measure("failures", "Failures", "failures", None, higher_is_better=False, decimals=1),
        Measure("fps", "fps", "timed_frames", "seconds", pooling="frames", decimals=1),
    )
}
_RESET = ("eao", "accuracy", "failures")


def leading_measures(rules: Rules, protocol: Protocol) -> list[Measure]:
    """The benchmark's own scores. The first ranks the trackers."""
    return [MEASURES[name] for name in (_RESET if protocol.resets else rules.measures)]


def available_measures(protocol: Protocol) -> list[Measure]:
    return [
        m for m in MEASURES.values() if m.name == "fps" or (m.name in _RESET) == protocol.resets
    ]
