"""Research code that was written for a GPU, and for an older torch."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from scenes import cli

TRACKER = """
import torch

class Mine:
    def __init__(self, checkpoint):
        device = torch.cuda.current_device()
        saved = torch.load(checkpoint, map_location=lambda storage, _: storage.cuda(device))
        self.x = torch.load(checkpoint)["x"].cuda() + float(saved["best"])
        self.net = torch.nn.Identity().cuda().to("cuda:0")
    def init(self, frame, box):
        self.y = torch.ones(1, device="cuda").to(torch.device("cuda"))
    def update(self, frame):
        return self.net(self.x).item(), self.y.item(), 5, 5
"""


def save_as_from_a_gpu(content, path):
    torch.save(content, "plain.pth")
    with zipfile.ZipFile("plain.pth") as plain, zipfile.ZipFile(path, "w") as moved:
        for name in plain.namelist():
            data = plain.read(name).replace(b"X\x03\x00\x00\x00cpu", b"X\x06\x00\x00\x00cuda:0")
            moved.writestr(name, data.replace(b"numpy._core.", b"numpy.core."))


def test_cuda_code_runs_on_the_cpu_and_safe_loading_stays_on(scenes):
    Path("mine.py").write_text(TRACKER)
    save_as_from_a_gpu({"x": torch.tensor([2.0]), "best": np.float64(0.5)}, "net.pth")
    command = ["run", "--dataset", scenes, "--sequence", "c", "--device", "cpu", "--name", "mine"]
    said = cli(*command, "--tracker", "mine.py:Mine,checkpoint=net.pth").stderr
    assert "mine asks for CUDA, and trackbench has redirected it to the CPU." in said
    assert Path("results/scenes/mine/c.txt").read_text().endswith("2.5,1,5,5\n")
    assert json.loads(Path("results/scenes/mine/c.json").read_text())["cuda_on_cpu"]

    torch.save({"x": pickle.Pickler}, "object.pth")
    said = cli(*command, "--tracker", "mine.py:Mine,checkpoint=object.pth", status=1).stderr
    assert "Weights only load failed" in said and "python=PATH" in said


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_on_a_gpu_it_runs_there_and_a_frames_time_includes_the_work_that_it_queued(scenes):
    Path("queues.py").write_text(
        "import torch\n"
        "class Queues:\n"
        "    def init(self, frame, box): torch.ones(1).cuda()\n"
        "    def update(self, frame):\n"
        "        torch.cuda._sleep(10**8)  # cycles, so at least 30 ms\n"
        "        return 1, 1, 5, 5\n"
    )
    cli("run", "--tracker", "queues.py:Queues", "--name", "q", "--dataset", scenes, "--jobs", 1)
    record = json.loads(Path("results/scenes/q/a.json").read_text())
    assert record["device"].startswith("cuda") and not record["cuda_on_cpu"]
    assert min(record["times"][1:]) > 0.02
