import pytest
import torch

from trackbench_ant.runtime.onnx_steps import onnx_step
from trackbench_ant.runtime.recording import record

STEPS = {
    "slices": lambda x: x[1:, None, ::2, 1:3],
    "one element": lambda x: x[1, 2, 3],
    "repeats": lambda x: x[:, :1].expand(2, 5, 4),
    "parts": lambda x: torch.stack(x.chunk(2, dim=2)[::-1], dim=1),
    "transposed": lambda x: x.permute(2, 0, 1).reshape(4, 6) @ x.flatten(0, 1),
    "numbers": lambda x: torch.where(x > 0.1, 1 - x, -3).clamp(-2, 0.5) ** 2,
    "whole numbers": lambda x: x.index_select(0, 1 - x[:, 0, 0].argmax(dim=0, keepdim=True)),
    "reductions": lambda x: x.softmax(dim=1).amax(dim=-1, keepdim=True) + x.sum(dim=0),
    "either": lambda x: torch.where((x > 0.5) | (-x > 1), x, 0) / x.square().sum(),
    "a constant": lambda x: torch.arange(3.0),
}


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_a_graph_gives_torchs_result_for_other_values(step):
    example = torch.randn(2, 3, 4, generator=torch.Generator().manual_seed(0))
    (result,) = onnx_step(record(lambda x: [step(x)], [example.numpy()]))(-example.numpy())
    torch.testing.assert_close(torch.from_numpy(result), step(-example))


@pytest.mark.parametrize(
    "step",
    [
        lambda x: x.cumsum(0),
        lambda x: x.sum(0),
        lambda x: x * x[0].item(),
        lambda x: x if x[0] > 0 else -x,
        lambda x: x.add(x, alpha=2),
        lambda x: x[x > 0],
    ],
)
def test_what_would_be_recorded_wrongly_is_refused(step):
    with pytest.raises(NotImplementedError):
        record(lambda x: [step(x)], [torch.ones(2).numpy()])
