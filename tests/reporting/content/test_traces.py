import numpy as np
import pytest
from scenes import square_boxes

from trackbench.datasets import Sequence
from trackbench.reporting.content.traces import Trace, TracedRun, _from_0_to_1


@pytest.mark.parametrize(
    ("given", "drawn", "own_range"),
    [
        ([1, 1.0000001, 0.9999999], [1, 1, 1], None),
        ([0.4, 0.5], [0.4, 0.5], None),
        ([5, 5], [1, 1], (0, 5)),
        ([-1, 0, 3, np.inf], [0, 0.25, 1, 1], (-1, 3)),
    ],
)
def test_confidence_is_rescaled_only_with_its_range(given, drawn, own_range):
    assert _from_0_to_1(np.array(given, float)) == (pytest.approx(drawn), own_range)


def test_the_strip_picks_where_each_tracker_lost_the_target():
    def trace(*losses):
        overlap = np.full(200, 0.8)
        for start, stop in losses:
            overlap[start:stop] = 0
        made = Trace.__new__(Trace)
        made.overlap = overlap
        return made

    labelled = Sequence("s", square_boxes(200), None)
    traces = [trace((20, 22), (120, 200)), trace((60, 70))]
    assert TracedRun(labelled, traces).telling_frames(2) == [60, 120]
    assert TracedRun(labelled, traces).telling_frames(3) == [20, 60, 120]
    assert len(TracedRun(labelled, [trace()]).telling_frames(5)) == 5
