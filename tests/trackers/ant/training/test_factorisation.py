import copy

import torch

from trackbench_ant.network.files import SHIPPED
from trackbench_ant.network.stem import Stages
from trackbench_ant.network.weight_files import load_weights
from trackbench_ant.training.factorisation import find_factorisation


def test_with_every_mixture_kept_a_factorised_convolution_is_the_same(stem):
    layer, maps = copy.deepcopy(stem.stages[0][0].first), torch.rand(1, 64, 6, 5)
    expected = layer(maps)
    layer.factorise(torch.linalg.qr(torch.randn(192, 192)).Q * (0.5 + torch.rand(192)))
    torch.testing.assert_close(layer(maps), expected, atol=1e-4, rtol=0)


def test_a_factorisation_halves_the_filters_and_keeps_the_features_of_another_picture(stem, scene):
    frame = torch.from_numpy(scene()[0])[None]
    studied, other = frame[:, :257, 220:477], frame[:, 100:229, 90:219]
    exact = Stages.of(stem(other), torch.float32)
    shipped = load_weights(SHIPPED / "default.safetensors")[0].factorisation

    for factorisation in (find_factorisation(stem, studied), shipped):
        factorised = stem.factorised(factorisation)
        for ours, theirs in zip(Stages.of(factorised(other), torch.float32), exact, strict=True):
            assert (ours * theirs).sum(dim=3).mean() > 0.8
        sizes = [sum(tensor.numel() for tensor in each.buffers()) for each in (factorised, stem)]
        assert sizes[0] < 0.6 * sizes[1]
