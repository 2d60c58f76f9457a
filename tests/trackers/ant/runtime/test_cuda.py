import warnings

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from trackbench import create_tracker
from trackbench_ant.training.command import train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.fixture
def shots(scene):
    return [scene(200 - 4 * i, 130 + 2 * i, 48 + i // 2) for i in range(32)]


@pytest.mark.parametrize("preset", ["", ",preset=fast", ",preset=paper"])
def test_scores_and_boxes_match_the_cpus(shots, follow, preset):
    on_gpu, gpu_overlaps = follow(create_tracker(f"ant{preset}", device="cuda"), shots)
    on_cpu, cpu_overlaps = follow(
        create_tracker(f"ant{preset},precision=float32", device="cpu"), shots
    )
    gaps = np.abs([a.confidence - b.confidence for a, b in zip(on_gpu, on_cpu, strict=True)])
    assert gaps[0] < 0.02
    assert gaps.mean() < 0.05
    assert gpu_overlaps.mean() == pytest.approx(cpu_overlaps.mean(), abs=0.03)


def test_graphs_give_the_boxes_of_plain_calls(monkeypatch, shots, follow):
    tracker = create_tracker("ant", device="cuda")
    replayed, _ = follow(tracker, shots)
    monkeypatch.setattr(tracker.steps, "_graphs", {})
    monkeypatch.setattr(tracker.steps, "has_graphs", False)
    called, _ = follow(tracker, shots)
    np.testing.assert_allclose([e.box for e in replayed], [e.box for e in called], atol=0.25)


def test_the_default_device_is_the_gpu():
    assert create_tracker("ant").device == "cuda:0"


def test_a_region_waits_for_the_device_once(shots, follow):
    tracker = create_tracker("ant,recovery=false,skip_frames=0,wide_every=1", device="cuda")
    follow(tracker, shots[:12])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        try:
            for frame, _ in shots[12:]:
                tracker.update(frame)
        finally:
            torch.cuda.set_sync_debug_mode("default")
    assert sum("called a synchronizing" in str(w.message) for w in caught) == len(shots[12:])


def test_weights_trained_on_the_gpu_track_on_the_cpu(vot_root, tmp_path, shots, follow):
    output = tmp_path / "gpu.safetensors"
    # An edge head that has not learned shrinks the box to nothing, as it does after 10 iterations.
    arguments = ["--data", vot_root, "--output", output, "--device", "cuda", "--iterations", 100]
    result = CliRunner().invoke(train, list(map(str, arguments)), catch_exceptions=False)
    assert "on cuda:0" in result.stderr

    tracker = create_tracker(f"ant,preset=fast,stem_features=false,weights={output}", device="cpu")
    assert follow(tracker, shots)[1].mean() > 0.6
