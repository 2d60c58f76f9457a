import io
import tracemalloc

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.backend_bases import KeyEvent, MouseEvent
from matplotlib.backends.backend_agg import FigureCanvasAgg
from scenes import cli, fake, square_boxes, write_frames, write_video

import trackbench
from trackbench.io.boxfiles import read_boxes
from trackbench.io.frames import VideoFile

EXACT = ["--tracker", fake("Exact")]
BOX = ["--box", "2,5,10,10"]


@pytest.fixture
def clip(tmp_path):
    """Eight frames. The target is gone in the fourth."""
    boxes = square_boxes(8)
    boxes[3] = np.nan
    return write_video(tmp_path / "my clip.avi", boxes)


def test_track_writes_boxes_confidence_and_lost_flags(clip, tmp_path):
    lines = cli("track", clip, *EXACT, *BOX, "--output", tmp_path / "out.mp4").stdout.splitlines()
    assert lines[:5] == [
        "frame,x,y,w,h,confidence,lost",
        "1,2.00,5.00,10.00,10.00,,0",
        "2,3.00,5.00,10.00,10.00,0.9,0",
        "3,4.00,5.00,10.00,10.00,0.9,0",
        "4,4.00,5.00,10.00,10.00,0.1,1",
    ]
    drawn = VideoFile(tmp_path / "out.mp4")
    assert (len(drawn), drawn.rate) == (8, 25)
    red, green, _ = drawn.read(7)[15, 9:19].mean(axis=0)
    assert green > red + 50


def test_a_folder_of_images_the_csv_file_and_python_agree(tmp_path):
    write_frames(tmp_path / "images", square_boxes(11), "%d.png")
    cli("track", tmp_path / "images", *EXACT, *BOX, "--csv", tmp_path / "boxes.csv")
    table = trackbench.track(tmp_path / "images", (2, 5, 10, 10), fake("Exact"))
    np.testing.assert_equal(table[["x", "y", "w", "h"]].to_numpy(), square_boxes(11))
    np.testing.assert_equal(read_boxes(tmp_path / "boxes.csv"), square_boxes(11))


def test_memory_does_not_grow_with_the_video(tmp_path):
    def peak(length):
        video = write_video(tmp_path / f"{length}.avi", square_boxes(length))
        tracemalloc.start()
        cli("track", video, "--tracker", fake("Still"), *BOX, "--csv", tmp_path / "boxes.csv")
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(2)
    assert peak(1500) < peak(50) + 200_000  # all the frames would take 14 MB


def test_a_crash_keeps_the_boxes_so_far(clip):
    result = cli("track", clip, "--tracker", fake("Faulty"), "--box", "2,5,13,10", status=1)
    assert len(pd.read_csv(io.StringIO(result.stdout))) == 4
    assert "failed at frame 5" in result.stderr and "research code" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--box", "1,2,3"], "four numbers"),
        (["--box", "1,2,0,4"], "one pixel wide"),
        (["--box", "64,2,5,5"], "outside the first frame, which is 64 x 48"),
        ([*BOX, "--output", "out.gif"], "must end in one of .mp4"),
        ([], "Pass --box"),
    ],
)
def test_a_wrong_call(clip, arguments, message):
    plt.switch_backend("agg")
    assert message in cli("track", clip, *EXACT, *arguments, status=2).stderr


def test_the_video_is_never_overwritten_and_a_broken_one_is_named(clip):
    before = clip.read_bytes()
    cli("track", clip, *EXACT, *BOX, "--output", clip, status=2)
    assert clip.read_bytes() == before
    clip.write_bytes(b"not a video")
    assert "my clip.avi is damaged" in cli("track", clip, *EXACT, *BOX, status=1).stderr


def test_the_first_box_can_be_dragged(clip, monkeypatch):
    def drag_and_press_enter(block):
        figure = plt.gcf()
        canvas, to_screen = figure.canvas, figure.axes[0].transData.transform
        canvas.draw()
        for name, point in (
            ("button_press", (2, 5)),
            ("motion_notify", (12, 15)),
            ("button_release", (12, 15)),
        ):
            event = MouseEvent(f"{name}_event", canvas, *to_screen(point), button=1)
            canvas.callbacks.process(event.name, event)
        canvas.callbacks.process("key_press_event", KeyEvent("key_press_event", canvas, "enter"))
        assert not plt.get_fignums()

    plt.switch_backend("agg")
    monkeypatch.setattr(FigureCanvasAgg, "required_interactive_framework", "headless")
    monkeypatch.setattr(plt, "show", drag_and_press_enter)
    assert "Tracking --box 2,5,10,10" in cli("track", clip, *EXACT).stderr
