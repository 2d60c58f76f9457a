import struct
import threading
import zlib

import cv2
import numpy as np
import pytest
from scenes import square_boxes, square_frame, write_frames, write_video

from trackbench import TrackbenchError
from trackbench.io.frames import ImageFiles, VideoFile, decoded_ahead, image_folder


def test_frames_sort_by_number_whatever_their_format_and_case(tmp_path):
    folder = tmp_path / "caf\u00e9 clips"
    boxes = square_boxes(11)
    for number, box in enumerate(boxes, 1):
        write_frames(folder, [box], "%d" + (".PNG", ".bmp", ".Tif")[number % 3], number)
    for clutter in (".DS_Store", "._1.bmp", "Thumbs.db"):
        (folder / clutter).write_bytes(b"junk")
    frames = image_folder(folder, "clip")
    np.testing.assert_equal(list(frames.stream()), [square_frame(box) for box in boxes])


@pytest.mark.parametrize(
    ("stored", "rgb"),
    [
        (np.full((4, 5), 90, np.uint8), (90, 90, 90)),
        (np.full((4, 5), 90 * 257, np.uint16), (90, 90, 90)),
        (np.full((4, 5, 3), (10 * 257, 20 * 257, 30 * 257), np.uint16), (30, 20, 10)),
        (np.full((4, 5, 4), (10, 20, 30, 255), np.uint8), (30, 20, 10)),
    ],
)
def test_grey_deep_and_alpha_images_become_8_bit_rgb(tmp_path, stored, rgb):
    cv2.imwrite(str(tmp_path / "1.png"), stored)
    frame = ImageFiles([tmp_path / "1.png"]).read(0)
    assert frame.dtype == np.uint8
    np.testing.assert_equal(frame, np.full((4, 5, 3), rgb))


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["1.png", "2.png", "4.png"], "missing between 2.png and 4.png"),
        (["f0.png", "f5.png", "f15.png"], "missing between f5.png and f15.png"),
        (["1.jpg", "1.png", "2.png"], "share a number"),
    ],
)
def test_a_gap_or_a_double_names_the_sequence(tmp_path, names, message):
    for name in names:
        (tmp_path / name).touch()
    with pytest.raises(TrackbenchError, match=f"walk: .*{message}"):
        image_folder(tmp_path, "walk")


@pytest.mark.parametrize("numbers", [(0, 5, 10), (1000, 1033, 1067)])
def test_a_steady_stride_and_time_stamps_are_no_gap(tmp_path, numbers):
    for number in numbers:
        (tmp_path / f"{number}.png").touch()
    assert len(image_folder(tmp_path, "walk")) == 3


@pytest.mark.parametrize("kept", [0.0, 0.6])
def test_an_empty_or_cut_off_jpeg_is_damaged(tmp_path, kept):
    noise = np.random.default_rng(0).integers(0, 255, (200, 200, 3), np.uint8)
    whole = cv2.imencode(".jpg", noise)[1].tobytes()
    (tmp_path / "1.jpg").write_bytes(whole[: int(kept * len(whole))])
    with pytest.raises(TrackbenchError, match=r"1\.jpg is damaged"):
        ImageFiles([tmp_path / "1.jpg"]).read(0)


@pytest.mark.parametrize("side", [9000, 60000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side):
    png = bytearray(cv2.imencode(".png", np.zeros((2, 2), np.uint8))[1])
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "1.png").write_bytes(png)
    with pytest.raises(TrackbenchError, match="limit of 64 megapixels"):
        ImageFiles([tmp_path / "1.png"]).read(0)


def test_a_video_reads_in_any_order(tmp_path):
    boxes = square_boxes(9)
    video = VideoFile(write_video(tmp_path / "vid\u00e9o 1.avi", boxes))
    assert len(video) == video.stated_length == 9
    for index in (3, 4, 8, 0):
        np.testing.assert_equal(video.read(index), square_frame(boxes[index]))


def test_frames_are_decoded_before_they_are_asked_for():
    third_is_decoded = threading.Event()

    def decode():
        yield from (np.zeros(1), np.ones(1))
        third_is_decoded.set()
        raise TrackbenchError("damaged")

    frames = decoded_ahead(decode())
    assert next(frames) == 0
    assert third_is_decoded.wait(30)
    assert next(frames) == 1
    with pytest.raises(TrackbenchError, match="damaged"):
        next(frames)
