"""Stressed sets: the truth follows the pixels, and the rest of the harness takes them."""

import csv
import io
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scenes import cli, fake, install_package, square_boxes, write_boxes, write_scenes, write_video

import trackbench
from trackbench import Dataset, Sequence, UsageError, load_dataset
from trackbench.datasets.stress import stresses
from trackbench.datasets.stress.dataset import StressedSet, StressSpec
from trackbench.io.frames import Frames
from trackbench.regions import Mask, corners_of

ATTRIBUTES = ["motion_change", "camera_motion", "illum_change", "occlusion", "size_change"]
BOXES = np.array([[60 + n // 2, 40 + n // 4, 24, 20] for n in range(50)], dtype=float)

PACKAGE = """
from trackbench import Change, Stress

def fog(clip, share, rng):
    return Change(paint=lambda frame, index: (frame * share).astype("uint8"))

FOG = Stress("fog", fog, levels=(0.9, 0.7, 0.1))
"""


class Magenta(Frames):
    """A patch of a colour that no stress adds, on black."""

    def __len__(self):
        return len(BOXES)

    def read(self, index):
        frame = np.zeros((120, 160, 3), np.uint8)
        x, y, w, h = BOXES[index].astype(int)
        frame[y : y + h, x : x + w] = 255, 0, 255
        return frame


class Patch(Dataset):
    def find_names(self):
        return ["patch"]

    def load(self, name):
        truth = BOXES + np.array([1, 1, 0, 0])
        return Sequence(
            name,
            truth,
            Magenta,
            origin=1,
            polygons=corners_of(truth),
            read_mask=lambda index: Mask(*BOXES[index, :2].astype(int), np.ones((20, 24), bool)),
        )


@pytest.fixture(autouse=True)
def undrawn(monkeypatch):
    """A figure takes most of a call's time. That of `stressed` is drawn before this."""
    monkeypatch.setattr("trackbench.tasks.stress.written", lambda *arguments: [])


@pytest.fixture
def patch(tmp_path):
    return lambda condition, **options: StressedSet(
        Patch("patches", tmp_path), StressSpec("patches", **options)
    ).load(f"patch@{condition}")


def pixels(sequence):
    return np.array(list(sequence.frames.stream()))


@pytest.mark.parametrize("attribute", ["motion_change", "camera_motion", "size_change"])
@pytest.mark.parametrize("level", [1, 2, 3])
def test_boxes_polygons_and_masks_follow_the_pixels(patch, attribute, level):
    sequence = patch(f"{attribute}-{level}")
    assert not np.array_equal(sequence.boxes, BOXES)
    assert sequence.polygons == pytest.approx(corners_of(sequence.ground_truth), abs=1e-3)
    for index, (frame, box) in enumerate(zip(pixels(sequence), sequence.boxes, strict=True)):
        x, y, w, h = box
        assert min(x, y) >= 0 and x + w <= 160 and y + h <= 120
        # Blur spreads the patch, but keeps its weight and its middle.
        top, left = max(int(y) - 12, 0), max(int(x) - 12, 0)
        weights = frame[top : int(y + h) + 13, left : int(x + w) + 13, 0] / 255
        middle = [np.average(each + 0.5, weights=weights) for each in np.indices(weights.shape)]
        slack = 0.6 if attribute == "camera_motion" else 0.2
        assert middle == pytest.approx([y + h / 2 - top, x + w / 2 - left], abs=slack)
        assert weights.sum() == pytest.approx(w * h, rel=0.05)
        mask = sequence.read_mask(index)
        rows, columns = np.nonzero(mask.pixels)
        edges = mask.x + columns.min(), mask.y + rows.min(), mask.x + columns.max() + 1
        assert edges == pytest.approx((x, y, x + w), abs=0.6)


@pytest.mark.parametrize("level", [2, 3])
def test_a_true_mask_loses_the_pixels_that_the_occluder_covers(patch, level):
    sequence = patch(f"occlusion-{level}")
    masks = np.array([sequence.read_mask(index).in_frame((160, 120)) for index in range(50)])
    is_untouched = (pixels(sequence) == (255, 0, 255)).all(axis=-1)
    assert masks.sum(axis=(1, 2)).min() < 300 and not masks[sequence.absent].any()
    assert not (is_untouched & ~masks).any()
    assert (masks & ~is_untouched).sum(axis=(1, 2)).max() < 30  # its soft edge


@pytest.mark.parametrize("attribute", ATTRIBUTES)
def test_the_pixels_are_the_same_in_any_order_and_the_first_frame_stays(patch, attribute):
    forwards, again = pixels(patch(f"{attribute}-3")), patch(f"{attribute}-3")
    assert np.array_equal(list(again.frames.backwards(len(again) - 1)), forwards[::-1])
    assert np.array_equal(forwards[0], Magenta().read(0))
    assert again.boxes[0].tolist() == BOXES[0].tolist()
    if attribute not in ("motion_change", "size_change"):  # which draw nothing at random
        assert not np.array_equal(pixels(patch(f"{attribute}-3", seed=1)), forwards)


def test_each_level_is_harsher(patch):
    def by_level(attribute, harshness):
        return [harshness(patch(f"{attribute}-{level}")) for level in (1, 2, 3)]

    for values in (
        by_level("motion_change", lambda s: np.diff(s.boxes[:, 0]).mean()),
        by_level("camera_motion", lambda s: np.abs(s.boxes - BOXES).mean()),
        by_level("illum_change", lambda s: -pixels(s).mean()),
        by_level("size_change", lambda s: s.boxes[:, 2].max() / s.boxes[:, 2].min()),
    ):
        assert values[0] < values[1] < values[2]


def test_the_occluder_hides_part_and_then_all_and_says_when(patch):
    least = []
    for level in (1, 2, 3):
        sequence = patch(f"occlusion-{level}")
        seen = (pixels(sequence) == (255, 0, 255)).all(axis=-1).sum(axis=(1, 2)) / (24 * 20)
        assert not seen[sequence.absent].any() and (seen == 0).sum() <= sequence.absent.sum() + 4
        assert seen[-1] == 1 and sequence.absent.any() == (level == 3)
        least.append(seen.min())
    assert least == pytest.approx([0.75, 0.4, 0], abs=0.08)


@settings(max_examples=12)
@given(
    size=st.tuples(st.integers(2, 70), st.integers(2, 70)),
    length=st.integers(2, 9),
    box=st.tuples(*[st.integers(-40, 90)] * 2, *[st.integers(1, 150)] * 2),
)
@example(size=(2, 2), length=2, box=(0, 0, 1, 4))
def test_any_clip_can_be_stressed(size, length, box):
    frame = np.full((size[1], size[0], 3), 99, np.uint8)

    class Flat(Magenta):
        def __len__(self):
            return length

        def read(self, index):
            return frame

    class Odd(Patch):
        def load(self, name):
            return Sequence(name, np.tile(np.array(box, float), (length, 1)), Flat)

    for sequence in StressedSet(Odd("odd", Path("odd")), StressSpec("odd")):
        assert pixels(sequence).shape == (len(sequence), *frame.shape)
        assert len(sequence) > 1 and np.isfinite(sequence.boxes).all()
    assert (frame == 99).all()


def test_a_video_with_late_and_sparse_labels(tmp_path):
    boxes, frames = square_boxes(40), np.arange(40)
    write_video(tmp_path / "clip.avi", boxes)
    is_labelled = (frames % 5 == 0) & (frames > 0)
    write_boxes(tmp_path / "clip.txt", np.where(is_labelled[:, None], boxes, np.nan))
    source = load_dataset(tmp_path)["clip"]
    sequence = load_dataset(f"{tmp_path}@stress,frames=30")["clip@motion_change-2"]
    assert sequence.boxes.tolist() == boxes[5:31:5].tolist()
    wanted = [source.read_frame(index) for index in range(5, 31, 5)]
    assert np.array_equal(pixels(sequence), wanted)
    assert np.array_equal(list(sequence.frames.backwards(3)), wanted[3::-1])


def test_other_levels_or_another_version_make_stored_runs_stale(patch, monkeypatch):
    prints = {patch("illum_change-1").frames.fingerprint()}
    light = stresses()["illum_change"]
    for changed in (light, replace(light, version=2), replace(light, levels=light.levels[::-1])):
        monkeypatch.setitem(stresses(), "illum_change", changed)
        prints.add(patch("illum_change-1").frames.fingerprint())
    assert len(prints) == 3


@pytest.fixture(scope="module")
def stressed(tmp_path_factory):
    root = tmp_path_factory.mktemp("stressed")
    dataset = write_scenes(root / "scenes", {f"s{n}": 20 + n for n in range(6)})
    where = ["--results", root / "results"]
    command = ["stress", "--dataset", dataset, *where, "--jobs", 1, "--format", "csv"]
    command += ["--tracker", fake("Exact"), "--name", "exact"]
    command += ["--tracker", fake("Still"), "--name", "still"]
    command += ["--attribute", "motion_change-2", "--attribute", "illum_change-3"]
    return command, cli(*command), where


def test_the_table_is_paired_on_the_same_frames(stressed):
    _, result, where = stressed
    assert result.stdout.startswith(
        "tracker,attribute,level,success_auc,change,change_low,change_high,unstressed,frames\n"
    )
    rows = {(r["tracker"], r["attribute"]): r for r in csv.DictReader(io.StringIO(result.stdout))}
    # A box that never moves is as right in each frame, whichever others are skipped.
    assert [float(rows["still", name]["change"]) for name in ATTRIBUTES[:3:2]] == [0, 0]
    assert float(rows["exact", "motion_change"]["change"]) == 0
    dark = {
        key: float(rows["exact", "illum_change"][key])
        for key in list(rows["exact", "illum_change"])[2:]
    }
    assert dark["change"] == pytest.approx(dark["success_auc"] - 20 / 21, abs=1e-5)
    assert dark["change_low"] < dark["change"] < dark["change_high"] < 0
    assert "exact is weakest at failing light" in result.stderr
    assert "still loses nothing" in result.stderr
    assert "Still to do: 24 runs" in result.stderr
    assert [path.name for path in where[1].glob("*/")] == ["scenes@stress"]
    assert (where[1] / "scenes@stress/plots/stress.png").is_file()


def test_it_resumes(stressed):
    command, first, where = stressed
    (where[1] / "scenes@stress/exact/s1@illum_change-3.json").unlink()
    again = cli(*command)
    assert "Still to do: 1 run " in again.stderr
    assert again.stdout == first.stdout


def test_other_commands_take_it_by_its_stored_name(stressed):
    where = stressed[2]
    only = ["--dataset", "scenes@stress,only=motion_change", *where]
    assert "exact is better than still" in cli("compare", "exact", "still", *only).stdout
    assert "illum_change-3" in cli("score", *where, "--by", "attribute").stdout
    assert cli("show", "s0@illum_change-3", *where).stdout.strip().endswith(".png")


@pytest.mark.parametrize("protocol", ["reset", "multistart"])
def test_other_protocols(tmp_path, protocol):
    dataset = write_scenes(tmp_path / "scenes", {"a": 22})
    options = {"protocol": protocol, "results": tmp_path / "results", "jobs": 1}
    rows = trackbench.stress(fake("Exact"), dataset, attributes="motion_change-2", **options)
    assert rows[["success_auc", "change"]].to_numpy().tolist() == [pytest.approx([20 / 21, 0])]


def test_a_package_adds_a_stress(tmp_path, monkeypatch, request):
    install_package(tmp_path / "site", monkeypatch, "trackbench.stresses", "fog = fog:FOG", PACKAGE)
    stresses.cache_clear()
    request.addfinalizer(stresses.cache_clear)
    dataset, results = write_scenes(tmp_path / "scenes", {"a": 20}), tmp_path / "results"
    rows = trackbench.stress(fake("Exact"), dataset, attributes="fog", results=results, jobs=1)
    assert (rows.change < 0).tolist() == [False, False, True]

    shutil.rmtree(tmp_path / "site/fog-1.0.dist-info")
    stresses.cache_clear()
    assert trackbench.score(results=results).sequences.tolist() == [1]


def test_overwriting_keeps_a_changed_trackers_stresses_beside_its_own_controls(scenes):
    options = {"sequences": "a", "attributes": "motion_change-1", "names": "mine", "jobs": 1}
    trackbench.stress(fake("Exact"), scenes, **options)
    with pytest.raises(trackbench.TrackbenchError, match="--overwrite"):
        trackbench.stress(fake("Exact,shift=3"), scenes, **options)
    rows = trackbench.stress(fake("Exact,shift=3"), scenes, overwrite=True, **options)
    assert rows[["success_auc", "change"]].to_numpy().tolist() == [pytest.approx([11 / 21, 0])]


def test_wrong_calls(scenes):
    with pytest.raises(UsageError, match="Choose from motion_change"):
        trackbench.stress("kcf", scenes, attributes="occlusion-4")
    with pytest.raises(UsageError, match="20 or more"):
        trackbench.stress("kcf", scenes, frames=5)
    with pytest.raises(UsageError, match="stressed already"):
        trackbench.stress("kcf", f"{scenes}@stress")
    with pytest.raises(UsageError, match="takes frames=N"):
        load_dataset(f"{scenes}@stress,level=2")
    assert len(load_dataset(shutil.copytree(scenes, f"{scenes}@stress"))) == 3


def test_level_3_hurts_kcf_on_real_video(real_data, tmp_path):
    harshest = [f"{attribute}-3" for attribute in ATTRIBUTES]
    where = {"data": real_data("otb100/David"), "results": tmp_path, "jobs": 1}
    rows = trackbench.stress("kcf", "otb100", sequences="David", attributes=harshest, **where)
    assert (rows.change < -0.1).tolist() == [True] * 5
