import pytest
import torch

from trackbench_ant.devices import Compute
from trackbench_ant.memory import Capacity, Memory, Shares
from trackbench_ant.sampling import BoxSampler, overlap


def test_overlap_of_a_box_moved_by_half_its_width():
    assert overlap(torch.tensor([0.0, 0, 4, 2]), torch.tensor([2.0, 0, 4, 2])) == pytest.approx(
        1 / 3
    )


@pytest.mark.parametrize("limit", [0.3, 0.5])
def test_samples_keep_to_the_papers_overlaps(limit):
    boxes = torch.tensor([[80.0, 80, 40, 70]]).expand(50, 4)
    sampler = BoxSampler(0, Compute(torch.device("cpu")))
    positives, negatives = sampler.positives(boxes), sampler.negatives(boxes, 96, limit)

    assert (positives.shape[1], negatives.shape[1]) == (32, 96)
    assert overlap(positives, boxes[:, None]).min() >= 0.7
    assert limit - 0.02 < overlap(negatives, boxes[:, None]).max() <= limit


def test_the_memory_keeps_the_first_frame_the_latest_and_some_older_ones():
    memory = Memory(torch.zeros(1, 1), torch.ones(1, 4), [1], Capacity(2, 3), Shares(0.5, 0.4), 0)
    assert memory.weights.tolist() == [1, 0, 0, 0, 0, 0]

    for number in range(1, 101):
        memory.add(torch.tensor([[number]]), torch.ones(4), importance=1)
    memory.reweigh()

    first, *recent, a, b, c = memory.maps.flatten().tolist()
    assert (first, sorted(recent)) == (0, [99, 100])
    assert 0 < min(a, b, c) < max(a, b, c) < 99
    assert memory.weights.tolist() == pytest.approx([0.5, 0.1, 0.1, 0.1, 0.1, 0.1])
