import numpy as np
import pytest
import torch

from trackbench_ant.online.memory import SampleMemory
from trackbench_ant.online.sampling import BoxSampler, overlap
from trackbench_ant.parameters import Parameters


def sample(value, cells=1):
    return np.full((1, cells, cells, 1), value), np.ones((1, 4))


def test_overlap_of_a_box_moved_by_half_its_width():
    assert overlap(torch.tensor([0.0, 0, 4, 2]), torch.tensor([2.0, 0, 4, 2])) == pytest.approx(
        1 / 3
    )


@pytest.mark.parametrize("limit", [0.3, 0.5])
def test_samples_keep_to_the_papers_overlaps(limit):
    boxes = torch.tensor([[80.0, 80, 40, 70]]).expand(50, 4)
    sampler = BoxSampler(0, "cpu")
    positives, negatives = sampler.positives(boxes), sampler.negatives(boxes, 96, limit)

    assert (positives.shape[1], negatives.shape[1]) == (32, 96)
    assert overlap(positives, boxes[:, None]).min() >= 0.7
    assert limit - 0.02 < overlap(negatives, boxes[:, None]).max() <= limit


def test_the_memory_keeps_the_first_frame_the_latest_and_some_older_ones():
    memory = SampleMemory([sample(0)], np.array, Parameters(recent_frames=2, older_frames=3), 0)
    assert memory.weights().tolist() == [1, 0, 0, 0, 0, 0]

    for number in range(1, 101):
        memory.add(*sample(number))

    first, *recent, a, b, c = memory.samples().maps.flatten().tolist()
    assert (first, sorted(recent)) == (0, [99, 100])
    assert 0 < min(a, b, c) < max(a, b, c) < 100
    assert memory.weights().tolist() == pytest.approx([3 / 5, 1 / 10, 1 / 10, *[1 / 15] * 3])


def test_a_narrow_regions_maps_are_kept_where_their_boxes_say():
    memory = SampleMemory([sample(1, cells=3)], np.array, Parameters(recent_frames=1), 0)
    memory.add(*sample(5, cells=3))
    memory.add(*sample(7, cells=2))
    assert memory.samples().maps[1, ..., 0].tolist() == [[7, 7, 0], [7, 7, 0], [0, 0, 0]]
