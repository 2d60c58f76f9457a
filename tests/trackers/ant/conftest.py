import cv2
import numpy as np
import pytest
import torch
from skimage import data

from trackbench import Box, create_tracker
from trackbench_ant.network.files import find_stem
from trackbench_ant.network.stem import load_stem


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    torch.set_num_threads(1)
    cv2.setNumThreads(1)


@pytest.fixture(scope="session")
def fast():
    return create_tracker("ant,preset=fast", device="cpu")


@pytest.fixture(scope="session")
def stem():
    return load_stem(find_stem(None))


@pytest.fixture(scope="session")
def scene():
    """`scene(x, y, side)` is a photograph with a face pasted there, and the face's box."""
    background = cv2.resize(data.coffee(), (480, 320), interpolation=cv2.INTER_AREA)
    face = data.astronaut()[30:190, 150:310]

    def draw(x=200, y=130, side=48, hidden=False):
        frame = background.copy()
        if not hidden:
            frame[y : y + side, x : x + side] = cv2.resize(
                face, (side, side), interpolation=cv2.INTER_AREA
            )
        return frame, Box(x, y, side, side)

    return draw


@pytest.fixture(scope="session")
def follow():
    """`follow(tracker, shots)` gives each later frame's estimate and its overlap with the truth."""

    def run(tracker, shots):
        tracker.init(*shots[0])
        estimates = [tracker.update(frame) for frame, _ in shots[1:]]
        found = np.array([estimate.box or (0, 0, 0, 0) for estimate in estimates], dtype=float)
        truth = np.array([box for _, box in shots[1:]], dtype=float)
        ends = np.minimum(found[:, :2] + found[:, 2:], truth[:, :2] + truth[:, 2:])
        common = (ends - np.maximum(found[:, :2], truth[:, :2])).clip(0).prod(axis=1)
        return estimates, common / (found[:, 2:].prod(axis=1) + truth[:, 2:].prod(axis=1) - common)

    return run


@pytest.fixture(scope="session")
def vot_root(scene, tmp_path_factory):
    """A data root with made-up videos: three of VOT, one named as in OTB, and one with masks."""
    root = tmp_path_factory.mktemp("vot")
    for name, step in (("ball", 4), ("fish1", -5), ("car", 2)):
        folder = root / "vot2014" / name
        folder.mkdir(parents=True)
        shots = [scene(200 + step * i, 130 + i) for i in range(6)]
        for number, (frame, _) in enumerate(shots, start=1):
            cv2.imwrite(str(folder / f"{number:08}.jpg"), frame[..., ::-1])
        rows = (",".join(map(str, box)) for _, box in shots)
        (folder / "groundtruth.txt").write_text("\n".join(rows))
        for attribute in ("camera_motion", "illum_change", "motion_change", "size_change"):
            (folder / f"{attribute}.label").write_text("0\n0\n0\n0\n1\n1\n")
    for kind, suffix in (("JPEGImages", "jpg"), ("Annotations", "png")):
        folder = root / "davis2016" / kind / "480p" / "dog"
        folder.mkdir(parents=True)
        for number, (frame, (x, y, w, h)) in enumerate(shots):
            mask = np.zeros(frame.shape[:2], np.uint8)
            mask[y : y + h, x : x + w] = 255
            image = mask if suffix == "png" else frame[..., ::-1]
            cv2.imwrite(str(folder / f"{number:05}.{suffix}"), image)
    return root
