import pytest
import torch
import torch.nn.functional as F

from trackbench_ant.online.least_squares import LeastSquares, improved
from trackbench_ant.online.pooling import Pooling


def pooling_of_boxes(boxes, bins, maps):
    return Pooling.of(boxes[..., :2, None], boxes[..., 2:, None], bins, maps)


PENALTY = 0.015


@pytest.fixture
def maps():
    return torch.randn(2, 9, 9, 3, generator=torch.Generator().manual_seed(0))


def grid_pooling(maps, bins=2):
    centres = torch.tensor([[2.5, 4.0, 5.2], [3.0, 4.4, 6.0]]).expand(2, 2, 3)
    lengths = torch.tensor([[3.0, 2.0, 4.0], [2.5, 5.0, 3.0]]).expand(2, 2, 3)
    return Pooling.of(centres, lengths, bins, maps)


def test_a_score_is_the_layer_on_the_bin_means_of_the_interpolated_map(maps):
    box = torch.tensor([4.3, 3.6, 5.0, 2.8])
    fractions = (torch.arange(300) + 0.5) / 300 - 0.5
    y, x = torch.meshgrid(box[1] + box[3] * fractions, box[0] + box[2] * fractions, indexing="ij")
    points = torch.stack([x, y], dim=-1)[None] / 4 - 1
    dense = F.grid_sample(maps[:1].permute(0, 3, 1, 2), points, align_corners=True)
    pooling = pooling_of_boxes(box, 3, maps)

    each_bin = [pooling.scores(maps[0], layer.view(3, 9).T).item() for layer in torch.eye(27)]

    expected = F.avg_pool2d(dense, 100).flatten()
    torch.testing.assert_close(3 * torch.tensor(each_bin), expected, atol=1e-4, rtol=0)


def test_a_box_in_a_grid_scores_as_it_does_alone(maps):
    layer = torch.arange(12.0).view(4, 3)
    third_column_second_row = torch.tensor([5.2, 4.4, 4.0, 5.0])
    alone = pooling_of_boxes(third_column_second_row, 2, maps).scores(maps[0], layer)

    torch.testing.assert_close(grid_pooling(maps).scores(maps, layer)[0, 1, 2], alone[0, 0])


def test_the_gradient_is_autograds(maps):
    layer = torch.ones(4, 3, requires_grad=True)
    coefficients = torch.arange(18.0).view(2, 3, 3)
    (grid_pooling(maps).scores(maps, layer) * coefficients).sum().backward()

    torch.testing.assert_close(grid_pooling(maps).gradient(maps, coefficients), layer.grad)


def test_conjugate_gradients_reach_the_ridge_solution(maps):
    pooling, labels = grid_pooling(maps), torch.linspace(0.1, 1, 18).view(2, 3, 3)
    design = torch.stack([pooling.scores(maps, e.view(4, 3)).flatten() for e in torch.eye(12)], 1)
    ridge = PENALTY * torch.eye(12)
    exact = torch.linalg.solve(design.T @ design + ridge, design.T @ labels.flatten())

    layer = improved(
        torch.zeros(4, 3), LeastSquares(maps, pooling, labels, torch.ones(1)), 60, PENALTY
    )

    torch.testing.assert_close(layer.flatten(), exact, atol=1e-4, rtol=0)


def test_background_that_scores_below_zero_costs_nothing(maps):
    pooling, labels = grid_pooling(maps), torch.zeros(2, 3, 3)
    labels[:, 1, 1] = 1
    layer = improved(
        torch.zeros(4, 3), LeastSquares(maps, pooling, labels, torch.ones(1)), 100, PENALTY
    )

    scores = pooling.scores(maps, layer.requires_grad_())
    errors = torch.where(labels > 0, scores - labels, scores.relu())
    (errors.square().sum() + PENALTY * layer.square().sum()).backward()
    assert scores.min() < -0.1
    assert layer.grad.abs().max() < 0.01
