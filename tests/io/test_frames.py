import shutil
import struct
import threading
import zlib

import av
import cv2
import numpy as np
import psutil
import pytest
from PIL import Image
from scenes import square_boxes, square_frame, write_frames, write_video

from trackbench import TrackbenchError
from trackbench.errors import DataError
from trackbench.io.frames import ImageFiles, decoded_ahead, image_folder
from trackbench.io.video import VideoFile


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
        *(
            ([f"{pattern.format(n)}.png" for n in (108, 109, 111, 112)], "110 is missing between")
            for pattern in ("{:06}", "12{:04}", "cam01_{:04}", "231101_{}", "20240131{:04}")
        ),
        ([f"{n:06}.png" for n in (50, 100, 150, 250)], "missing between 000150.png"),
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
    with pytest.raises(DataError, match=r"1\.jpg is damaged"):
        ImageFiles([tmp_path / "1.jpg"]).read(0)


@pytest.mark.parametrize("side", [9000, 60000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side):
    write_frames(tmp_path, square_boxes(1), "%d.png", first=0)
    png = bytearray(cv2.imencode(".png", np.zeros((2, 2), np.uint8))[1])
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "1.png").write_bytes(png)
    frames = image_folder(tmp_path, "walk")
    frames.read(0)
    for use in (frames.remarks, lambda: frames.read(1)):
        with pytest.raises(DataError, match="limit of 64 megapixels"):
            use()


def test_a_video_reads_in_any_order(tmp_path):
    boxes = square_boxes(9)
    video = VideoFile(write_video(tmp_path / "vid\u00e9o 1.avi", boxes))
    assert len(video) == 9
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


@pytest.mark.parametrize(
    "stems",
    [
        [str(round(1700000000.9 + i / 30, 3)) for i in range(12)],
        ["t0.5", "t0.75", "t1", "t1.25", "t1.5"],
        ["0,9", "0,95", "1,0"],
        [f"cam1.{i}" for i in range(1, 13)],
        ["cam_125958", "cam_125959", "cam_130000", "cam_130002"],
        ["235958", "235959", "000000", "000001"],
        ["20240131_235959_933", "20240131_235959_967", "20240201_000000_000"],
        ["23-59-59.5", "23-59-59.75", "00-00-00.0"],
        ["at 11.59.59 AM", "at 12.00.00 PM", "at 1.00.00 PM"],
        ["12-00-01", "12-00-02", "12-00-04"],
        ["120000_040", "120000_080", "120000_160"],
        ["20240131125958", "20240131125959", "20240131130000"],
        ["125800", "125900", "130000"],
        ["1258", "1259", "1300"],
        ["1700000000", "1700000001", "1700000003"],
    ],
)
def test_frames_named_by_time_sort_by_it_and_have_no_gap(tmp_path, stems):
    for stem in stems:
        (tmp_path / f"{stem}.png").touch()
    assert [path.stem for path in image_folder(tmp_path, "walk").paths] == stems


@pytest.mark.parametrize(
    ("suffix", "kind", "low", "step"),
    [(".png", np.uint16, 0, 4), (".png", np.uint16, 7000, 1), (".tif", np.float32, 20, 0.01)],
)
def test_deep_frames_keep_their_contrast_by_one_scale(tmp_path, suffix, kind, low, step):
    ramp = np.tile(np.arange(256).repeat(3), (5, 1))
    for number, levels in enumerate((ramp // 2, ramp)):
        image = (low + step * levels).astype(kind)
        image[2, 100] = 60000  # a stuck pixel
        cv2.imwrite(str(tmp_path / f"{number}{suffix}"), image)
    dim, bright = image_folder(tmp_path, "walk").stream()
    assert (dim[0, :, 0].tolist(), bright[0, :, 0].tolist()) == (list(ramp[0] // 2), list(ramp[0]))


def test_a_change_of_size_a_turn_and_a_second_series_are_remarked(tmp_path):
    write_frames(tmp_path, square_boxes(2), "left_%d.png")
    assert image_folder(tmp_path, "walk").remarks() == []
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (64, 48)).save(tmp_path / "right_1.jpg", exif=exif)
    frames = image_folder(tmp_path, "walk")
    size, turn, series = frames.remarks()
    assert "right_1.jpg, from 64 x 48 to 48 x 64" in size
    assert "EXIF" in turn and "more than one way" in series
    assert frames.read(2).shape == (64, 48, 3)


@pytest.mark.parametrize("pattern", ["%d.png", "%d.bmp"])
def test_a_fingerprint_follows_the_frames_and_not_their_place(tmp_path, pattern):
    write_frames(tmp_path / "here", square_boxes(9), pattern)
    shutil.copytree(tmp_path / "here", tmp_path / "there", copy_function=shutil.copyfile)
    here, there = (image_folder(tmp_path / name, name) for name in ("here", "there"))
    assert here.fingerprint() == there.fingerprint()
    write_frames(tmp_path / "there", square_boxes(1), pattern, first=4)
    assert here.fingerprint() != there.fingerprint()


def numbered_frame(index):
    return square_frame(np.array([2.0 * index, 8, 8, 16]))


def number_of(frame):
    return round(np.flatnonzero(frame[16, :, 0] > 128)[0] / 2)


def encode(path, codec="libx264", *, stamps=range(24), rotation=0, **options):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, options={"g": "6"} | options)
        stream.width, stream.height = 64, 48
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        stream.codec_context.thread_count = 1
        if rotation:
            stream.set_display_rotation(rotation)
        packets = []
        for index, stamp in enumerate(stamps):
            frame = av.VideoFrame.from_ndarray(numbered_frame(index))
            frame.pts = stamp
            packets += stream.encode(frame)
        container.mux(packets + stream.encode())
    return path


def spoiled(path, number):
    with av.open(str(path)) as container:
        packet = bytes(list(container.demux(video=0))[number])
    path.write_bytes(path.read_bytes().replace(packet, b"\x7f" * len(packet)))
    return path


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("b-frames.mp4", "libx264", {}),
        ("b-frames.mkv", "libx264", {}),
        ("stamps-in-decoding-order.avi", "libx264", {}),
        ("interlaced.mts", "libx264", {"flags": "+ildct+ilme"}),
        ("interlaced.mpg", "mpeg2video", {"flags": "+ildct+ilme", "bf": "2"}),
    ],
)
def test_any_frame_of_a_video_is_reached_exactly(tmp_path, name, codec, options):
    video = VideoFile(encode(tmp_path / name, codec, **options))
    assert (len(video), video.remarks(), video.faults()) == (24, [], [])
    for start in range(24):
        assert list(map(number_of, video.stream(start))) == list(range(start, 24))
    assert list(map(number_of, video.part(5, 15).backwards(3))) == [8, 7, 6, 5]


def test_steps_forward_need_no_seek_though_other_frames_are_read_between(tmp_path, monkeypatch):
    video, starts = VideoFile(encode(tmp_path / "a.mp4", stamps=range(32))), []
    pictures = video._pictures
    monkeypatch.setattr(video, "_pictures", lambda at, say: starts.append(at) or pictures(at, say))
    indices = [5, 6, 27, 7, 10, 28]
    assert [number_of(video.read(index)) for index in indices] == indices
    assert starts == [5, 27]


def test_videos_that_were_read_do_not_all_stay_open(tmp_path):
    path = encode(tmp_path / "a.mp4")
    videos = [VideoFile(path) for _ in range(20)]
    assert {(video.size, number_of(video.read(3))) for video in videos} == {((64, 48), 3)}
    assert sum(file.path == str(path) for file in psutil.Process().open_files()) <= 4


def test_a_phones_video_is_upright_and_keeps_its_times(tmp_path):
    video = VideoFile(encode(tmp_path / "a.mp4", stamps=[0, 1, 5, 6], rotation=-90))
    assert number_of(np.rot90(video.read(3))) == 3
    assert [video.time_of(index) for index in range(4)] == pytest.approx([0, 0.04, 0.2, 0.24])
    assert video.remarks() == []


@pytest.mark.parametrize(("name", "codec"), [("a.avi", "mjpeg"), ("a.mp4", "libx264")])
@pytest.mark.parametrize("spoil", [3, 15, 23])
def test_a_bad_packet_costs_no_later_frame_its_number(tmp_path, name, codec, spoil):
    video = VideoFile(spoiled(encode(tmp_path / name, codec, bf="0"), spoil))
    numbers = list(map(number_of, video.stream()))
    next_key_frame = spoil // 6 * 6 + 6
    assert numbers[spoil] == spoil - 1
    assert numbers[next_key_frame:] == list(range(next_key_frame, 24))
    assert f"frame {spoil + 1} is damaged" in video.faults()[0]


@pytest.mark.parametrize("spoil", [0, 6])
def test_a_bad_key_frame_costs_only_the_frames_up_to_the_next(tmp_path, spoil):
    video = VideoFile(spoiled(encode(tmp_path / "a.mp4", sc_threshold="0"), spoil))
    assert list(map(number_of, video.stream()))[12:] == list(range(12, 24))


def test_a_trimmed_clip_raises_no_alarm_and_a_cut_off_one_does(tmp_path):
    trimmed = VideoFile(encode(tmp_path / "trimmed.mp4", stamps=range(-4, 20)))
    assert list(map(number_of, trimmed.stream())) == list(range(4, 24))
    assert trimmed.remarks() == trimmed.faults() == []
    whole = encode(tmp_path / "cut.mkv", "mjpeg").read_bytes()
    (tmp_path / "cut.mkv").write_bytes(whole[: len(whole) // 2])
    assert "sooner than it claims" in VideoFile(tmp_path / "cut.mkv").remarks()[0]


def test_deep_grey_video_keeps_its_contrast(tmp_path):
    ramp = np.tile(np.arange(256, dtype=np.uint16), (16, 1))
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 25, width=256, height=16, pix_fmt="gray16le")
        container.mux(stream.encode(av.VideoFrame.from_ndarray(7000 + ramp, "gray16le")))
        container.mux(stream.encode())
    np.testing.assert_equal(VideoFile(tmp_path / "a.mkv").read(0)[..., 1], ramp)
