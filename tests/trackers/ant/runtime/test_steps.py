import os
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import numpy as np
import torch
from onnx import load_from_string, numpy_helper
from skimage import data

from trackbench_ant.network.weight_files import load_weights
from trackbench_ant.runtime import quantised, torch_steps
from trackbench_ant.runtime.onnx_steps import OnnxSteps


def test_a_step_is_recorded_once_for_each_shape_and_then_follows_its_arguments(fast):
    calls, one = [], np.ones(2, np.float32)

    def weighted_sum(pair, unused):
        calls.append(1)
        return [pair[0] + 10 * pair[1]]

    steps, later = (OnnxSteps(fast.steps.files, fast.parameters) for _ in range(2))
    steps.computations = later.computations = SimpleNamespace(weighted_sum=weighted_sum)
    steps.run("weighted_sum", (one, one), one)
    assert steps.run("weighted_sum", (2 * one, 3 * one), one)[0].tolist() == [32, 32]
    assert later.run("weighted_sum", (one, one), one)[0].tolist() == [11, 11]
    assert len(calls) == 1
    assert steps.run("weighted_sum", (one[:1], one[:1]), one)[0].tolist() == [11]


def test_graphs_give_the_boxes_of_plain_calls(monkeypatch, fast, scene, follow):
    def plain(step, *_):
        return lambda *arrays: [x.numpy() for x in step(*map(torch.from_numpy, arrays))]

    shots = [scene(200 + 5 * i, 130, 48 + i) for i in range(13)]
    replayed, _ = follow(fast, shots)
    monkeypatch.setattr(fast.steps, "_graphs", {})
    monkeypatch.setattr(fast.steps, "_graph", plain)
    called, _ = follow(fast, shots)
    np.testing.assert_allclose([e.box for e in replayed][:2], [e.box for e in called][:2], atol=0.1)
    np.testing.assert_allclose([e.box for e in replayed], [e.box for e in called], atol=1.5)


def test_a_cuda_graph_is_warmed_up_on_a_side_stream(monkeypatch):
    events, streams = [], ["usual"]

    def stream(name):
        return SimpleNamespace(name=name, wait_stream=lambda s: events.append((name, s.name)))

    @contextmanager
    def on(name):
        streams.append(name)
        yield
        streams.pop()

    def step(x):
        events.append(streams[-1])
        return [x]

    for name, mock in {
        "device": nullcontext,
        "current_stream": lambda: stream("usual"),
        "Stream": lambda: stream("side"),
        "stream": lambda given: on(given.name),
        "CUDAGraph": lambda: SimpleNamespace(replay=lambda: events.append("replay")),
        "graph": lambda *_, **__: on("capture"),
    }.items():
        monkeypatch.setattr(torch.cuda, name, mock)

    replay = torch_steps._cuda_graph(step, [torch.zeros(1)])
    (first,), (second,) = replay(torch.tensor([1.0])), replay(torch.tensor([2.0]))

    assert events == [("side", "usual"), "side", ("usual", "side"), "capture", "replay", "replay"]
    assert (first.item(), second.item()) == (1, 2)


def test_the_8_bit_stem_gives_nearly_the_same_cells_on_another_photograph(fast, stem):
    image = data.chelsea()[50:243:2, 100:293:2].copy()
    stem = stem.factorised(load_weights(fast.weight_files[0])[0].factorisation)
    for exact, rough in zip(
        stem(torch.from_numpy(image[None])), fast.steps.activations(image), strict=True
    ):
        assert torch.cosine_similarity(exact, torch.from_numpy(rough), dim=3).mean() > 0.985


def test_no_pair_of_products_can_overflow_16_bits(stem):
    constants = map(
        numpy_helper.to_array, load_from_string(quantised.quantised_stem(stem)).graph.initializer
    )
    filters = [values for values in constants if values.ndim == 4]
    assert len(filters) == 16
    assert 2 * 255 * max(int(np.abs(values).max()) for values in filters) < 2**15


def test_onnx_runtime_is_told_to_send_no_telemetry_before_it_loads():
    program = (
        "import os, sys, contextlib, trackbench_ant.runtime.onnx_steps as c\n"
        "assert 'onnxruntime' not in sys.modules\n"
        "with contextlib.suppress(Exception): c.onnx_step(b'')\n"
        "assert 'onnxruntime' in sys.modules and os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    )
    unset = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    subprocess.run([sys.executable, "-c", program], env=unset, check=True)
