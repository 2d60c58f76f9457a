"""Research code that was written for a GPU, and for an older torch."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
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
