"""Tiny datasets and stored results that tests build, and a way to call the command line."""

import csv
import io
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import psutil
from click.testing import CliRunner

from trackbench.cli import main

FAKES = Path(__file__).with_name("fakes.py")
COMMAND = [sys.executable, "-m", "trackbench"]
SIZE = 64, 48


def fake(spec):
    return f"{FAKES}:{spec}"


def square_boxes(length, width=10):
    """0-based boxes that move right by a pixel a frame."""
    return np.array([[2 + i % 40, 5 + i // 4 % 20, width, 10] for i in range(length)], dtype=float)


def square_frame(box):
    frame = np.zeros((SIZE[1], SIZE[0], 3), np.uint8)
    if np.isfinite(box).all():
        x, y, w, h = box.astype(int)
        frame[y : y + h, x : x + w] = 255
    return frame


def write_frames(folder, boxes, pattern="%04d.png", first=1):
    folder.mkdir(parents=True, exist_ok=True)
    for number, box in enumerate(boxes, first):
        path = folder / (pattern % number)
        path.write_bytes(cv2.imencode(path.suffix.lower(), square_frame(box))[1])


def write_video(path, boxes):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"FFV1"), 25, SIZE)
    for box in boxes:
        writer.write(square_frame(box))
    writer.release()
    return path


def write_boxes(path, boxes):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, boxes, delimiter=",", fmt="%.10g")
    return path


def write_scenes(folder, lengths, *, cursed=None, frames=True):
    """A user's own folder, from each sequence's name and length."""
    for name, length in lengths.items():
        boxes = square_boxes(length, 13 if name == cursed else 10)
        write_boxes(folder / name / "groundtruth.txt", boxes)
        if frames:
            write_frames(folder / name, boxes)
    return folder


def cli(*arguments, status=0):
    """Run a command in this process. It must end with `status`, and without a traceback."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def start(*arguments, **options):
    """Start a command as a process of its own."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes | options)


def wait_until(condition, process=None):
    deadline = time.monotonic() + 120
    while not condition() and (process is None or process.poll() is None):
        assert time.monotonic() < deadline
        time.sleep(0.005)


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def csv_rows(text):
    """The rows of a score table, by tracker and sequence."""
    return {(row["tracker"], row["sequence"]): row for row in csv.DictReader(io.StringIO(text))}


def stored_boxes(results):
    return {str(p.relative_to(results)): p.read_text() for p in sorted(results.rglob("[!.]*.txt"))}


def import_shifted(dataset, results, shifts):
    """Store, for each tracker, the ground truth moved right: by one amount, or one a sequence."""
    for index, (tracker, shift) in enumerate(shifts.items()):
        source = results.parent / f"published-{results.name}" / f"tracker{index}"
        files = sorted(dataset.glob("*/groundtruth.txt"))
        for file, dx in zip(files, np.broadcast_to(shift, len(files)), strict=True):
            boxes = np.loadtxt(file, delimiter=",") + np.array([dx, 0, 0, 0])
            write_boxes(source / f"{file.parent.name}.txt", boxes)
        cli("import", source, "--dataset", dataset, "--results", results, "--tracker", tracker)
    return results


def install_package(site, monkeypatch, group, entry, source):
    """As pip would leave a package of one module. `entry` is as in `rms = module:RMS`."""
    module = entry.split(" = ")[1].split(":")[0]
    (info := site / f"{module}-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {module}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[{group}]\n{entry}\n")
    (site / f"{module}.py").write_text(source)
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=":")
