import tracemalloc

import numpy as np
import pytest

from trackbench_ant.localisation.regions import SearchRegion, cut
from trackbench_ant.online.augmentation import FIRST_FRAME_VIEWS, render
from trackbench_ant.parameters import Parameters


def frame_with_patch(width, height, x, y, w, h):
    frame = np.zeros((height, width, 3), dtype=np.uint8)
    frame[y : y + h, x : x + w] = 255
    return frame


def bright_centre(image):
    red = image[..., 0].astype(float)
    return np.array([red.sum(axis) @ np.arange(len(red)) / red.sum() for axis in (0, 1)])


@pytest.mark.parametrize("scale", [(0.3, 0.3), (1.0, 2.4), (9.0, 5.0)])
def test_a_point_of_the_region_maps_back_to_the_frame(scale):
    w, h = (round(20 * s) for s in scale)
    frame = frame_with_patch(900, 700, 30, 500, w, h)
    truth = np.array([30 + w / 2, 500 + h / 2])
    region = SearchRegion.around(truth + np.multiply(scale, 12), np.array(scale), 97)

    seen = region.to_frame(bright_centre(cut(frame, region)))

    assert (np.abs(seen - truth) < 0.35 * np.maximum(scale, 0.3)).all()


def test_a_region_outside_the_frame_repeats_the_nearest_pixel():
    frame = frame_with_patch(50, 40, 49, 39, 1, 1)
    image = cut(frame, SearchRegion.around(np.array([500.0, 500.0]), np.ones(2), 65))
    assert image.shape == (65, 65, 3)
    assert (image == 255).all()


def test_stripes_too_fine_for_the_region_come_out_grey():
    frame = np.zeros((400, 400, 3), np.uint8)
    frame[:, ::2] = 255
    image = cut(frame, SearchRegion.around(np.array([200.0, 200.0]), np.array([2.7, 1.0]), 65))
    assert np.abs(image - 127.5).max() < 20  # 127 with no filter


def test_a_huge_region_reads_a_bounded_number_of_pixels():
    frame = np.zeros((2160, 3840, 3), dtype=np.uint8)
    tracemalloc.start()
    SearchRegion.around(np.array([1920.0, 1080.0]), np.array([30.0, 17.0]), 129).pixels(frame)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 0 < peak <= 3 * (3 * 129) ** 2


def test_each_first_frame_view_holds_the_target_where_its_box_says():
    # Smaller than its box, whose corners stay behind when the target alone is moved.
    frame = frame_with_patch(400, 300, 179, 121, 12, 28)
    centre, size = np.array([185.0, 135.0]), np.array([30.0, 70.0])

    views = list(render(frame, centre, size, Parameters()))

    for image, box in views:
        np.testing.assert_allclose(bright_centre(image), box[:2], atol=0.2)
        assert image[..., 0].sum() / 255 / box[2:].prod() == pytest.approx(0.4**2, rel=0.02)
    assert len({image.tobytes() for image, _ in views}) == len(FIRST_FRAME_VIEWS)
