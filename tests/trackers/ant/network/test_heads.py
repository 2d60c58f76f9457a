import numpy as np
import pytest
import torch

from trackbench import create_tracker
from trackbench_ant.network.heads import windows


def look(tracker, scene, frame, size):
    """At a box of this size, with the tracker started on a face of 48 px."""
    tracker.init(*scene())
    centre, size = np.array([224.0, 154]), np.array(size, dtype=float)
    return tracker._model.search(frame, centre, size, 145).numbers


def test_a_window_samples_the_map_around_its_box():
    x = 8.0 * torch.arange(12).expand(12, 12)
    maps, box = torch.stack([x, x.T], dim=2)[None], torch.tensor([[40.0, 50, 20, 30]])
    window = windows(maps, box, torch.tensor([-0.5, 0.5]))
    assert window[0].tolist() == [[[30, 35], [50, 35]], [[30, 65], [50, 65]]]


@pytest.mark.parametrize("guess", [(36, 36), (62, 62), (38, 60)])
def test_the_scale_branch_finds_the_targets_size_from_a_wrong_one(fast, scene, guess):
    left, top, right, bottom = look(fast, scene, scene()[0], guess)[3].tolist()
    assert np.multiply(guess, (right - left, bottom - top)) == pytest.approx((48, 48), abs=6)


def test_the_occlusion_branch_sees_whether_the_target_is_there(fast, scene):
    shown, hidden = (look(fast, scene, scene(hidden=h)[0], (48, 48))[1, 1] for h in (False, True))
    assert shown > 0.8
    assert hidden < 0.2


@pytest.mark.parametrize(("branches", "heads"), [("none", []), ("occlusion", ["occlusion"])])
def test_a_head_runs_only_with_its_branch(branches, heads):
    tracker = create_tracker(f"ant,precision=float32,branches={branches}", device="cpu")
    assert list(tracker.steps.computations.extractor.heads) == heads
