import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from scenes import cli

from trackbench_ant.network.files import find_stem
from trackbench_ant.runtime.cache import cache_key, cached


@pytest.fixture
def folder(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "trackbench" / "ant"


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-1], lambda b: b[:-1] + b"!"])
def test_a_damaged_file_is_built_again_and_kept(folder, damage):
    cached("key", lambda: b"first")
    (path,) = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert cached("key", lambda: b"second") == cached("key", lambda: b"third") == b"second"


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    folder.parent.write_text("a file is in the way")
    assert cached("key", lambda: b"graph") == b"graph"


def test_writers_at_once_leave_one_whole_file(folder):
    content = bytes(2_000_000)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: cached("key", lambda: content), range(32))) == {content}
    assert len(list(folder.iterdir())) == 1


def test_the_cache_stays_small_and_keeps_what_is_in_use(folder):
    for number in range(120):
        cached(str(number), bytes)
        assert cached("in use", str(number).encode) == b"0"
    assert len(list(folder.iterdir())) == 100


def test_the_key_follows_the_files_bytes_and_torchs_version(monkeypatch, tmp_path):
    path, keys = tmp_path / "weights", []
    for content in ("a", "b", "a"):
        path.write_text(content)
        keys.append(cache_key(path))
    monkeypatch.setattr("trackbench_ant.runtime.cache.version", lambda _: "9.0")
    assert keys[1] != keys[0] == keys[2] != cache_key(path)


def track_in_a_new_process():
    program = (
        "import sys, numpy, trackbench\n"
        f"spec = 'ant,region_pixels=81,target_pixels=32,stem={find_stem(None)}'\n"
        "tracker = trackbench.create_tracker(spec, device='cpu')\n"
        "frame = numpy.random.default_rng(0).integers(0, 255, (90, 90, 3), 'uint8')\n"
        "tracker.init(frame, (30, 30, 30, 30))\n"
        "print('torch' in sys.modules, tracker.update(frame))"
    )
    return subprocess.check_output([sys.executable, "-c", program], text=True)


def test_a_process_loads_torch_only_if_it_has_no_cache_and_always_gives_the_same_box(folder):
    first = track_in_a_new_process()
    recorded = {path: path.stat().st_ino for path in folder.iterdir()}
    assert first.startswith("False Estimate(box=Box")
    assert track_in_a_new_process() == first
    assert {path: path.stat().st_ino for path in folder.iterdir()} == recorded

    shutil.rmtree(folder)
    folder.write_text("a file is in the way")
    assert track_in_a_new_process() == first.replace("False", "True")


def test_recording_adds_nothing_to_a_runs_memory_or_to_the_variables_that_it_read(folder, scenes):
    cli("run", "--tracker", "ant", "--dataset", scenes, "--sequence", "c", "--device", "cpu")
    record = json.loads(Path("results/scenes/ant/c.json").read_text())
    assert "torch" not in record["versions"]
    assert record["peak_memory"] < 300e6
    assert "PATH" not in record["variables"]
