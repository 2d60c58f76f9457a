"""From a spec to a tracker: typed options, seeding, and other toolkits' conventions."""

import enum
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Literal, Optional

import numpy as np
import pytest
from scenes import cli, fake, square_boxes, write_boxes, write_frames

import trackbench
from trackbench import Box, TrackbenchError, Tracker, UsageError, create_tracker
from trackbench.loading.portable.apis import Data
from trackbench.loading.registry import Factory
from trackbench.loading.specs import Spec

RED = np.full((40, 60, 3), (255, 0, 0), np.uint8)
NO_TYPE = object()


class Speed(enum.Enum):
    FAST = 1
    SLOW = 2


class Echo:
    """Keeps what it is given, and answers with the first box."""

    def init(self, frame, box):
        self.pixel, self.box = frame[0, 0].tolist(), box

    def update(self, frame):
        return self.box


class Pysot:
    init = Echo.init

    def track(self, image):
        return {"bbox": self.box, "best_score": np.float32(0.5)}


class Pytracking:
    def __init__(self, dataset_name):
        self.dataset_name, self.infos = dataset_name, []

    def initialize(self, image, info):
        self.pixel, self.box = image[0, 0].tolist(), info["init_bbox"]
        return {"note": "first"}

    def track(self, image, info=None):
        self.infos.append(info)
        return {"target_bbox": self.box, "object_presence_score": np.array([0.5])}


def built(builder, settings="", dataset="", origin=0):
    spec, data = Spec.parse(f"it{settings}"), Data(dataset, origin)
    return Factory(spec, builder).build(data)


@pytest.fixture
def workshop(tmp_path, monkeypatch):
    """`workshop({path: text})` writes files into a working folder, whose imports are forgotten."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)

    before = set(sys.modules)
    yield write
    for name in set(sys.modules) - before:
        if name.partition(".")[0] in ("lib", "pytracking", "forked", "mine"):
            del sys.modules[name]


@pytest.mark.parametrize(
    ("annotation", "default", "text", "value"),
    [
        (bool | None, None, "false", False),
        ("Optional[bool]", None, "No", False),
        (Optional[int], 3, "none", None),  # noqa: UP045
        (float, 1, "0.5", 0.5),
        ("float", 1, "2", 2.0),
        (int | float, 1, "2", 2),
        (str | int, "auto", "4", 4),
        (bool | int, False, "1", 1),
        (Literal["auto"] | float, "auto", "0.5", 0.5),
        (str, "a", "007", "007"),
        (str | None, None, "false", "false"),
        ("Path | None", None, "w.bin", Path("w.bin")),
        (Speed, Speed.FAST, "slow", Speed.SLOW),
        (tuple[int, float], (1, 1.0), "(2, 3)", (2, 3.0)),
        (list[float], [1.0], "1,2", [1.0, 2.0]),
        ("OnlyForCheckers", 0.5, "2", 2.0),
        (NO_TYPE, None, "false", False),
        (NO_TYPE, None, "3", 3),
        (NO_TYPE, None, "net.pth", "net.pth"),
        (NO_TYPE, 1, "0.5", 0.5),
        (NO_TYPE, (1, 2), "3,4", (3, 4)),
    ],
)
def test_an_option_takes_its_annotated_type(annotation, default, text, value):
    def make(setting=default):
        tracker = Echo()
        tracker.setting = setting
        return tracker

    make.__annotations__ = {} if annotation is NO_TYPE else {"setting": annotation}
    assert repr(built(make, f",setting={text}").inner.setting) == repr(value)
    assert built(make).inner.setting == default


@pytest.mark.parametrize(
    ("annotation", "text"), [(int, "0.5"), (bool | None, "maybe"), (tuple[int, int], "1,2,3")]
)
def test_a_value_of_another_type_is_refused(annotation, text):
    def make(setting): ...

    make.__annotations__ = {"setting": annotation}
    with pytest.raises(UsageError, match=f"setting={text} is not a valid"):
        built(make, f",setting={text}")


def test_what_is_drawn_on_import_comes_from_the_seed(workshop):
    """In a new process, where torch is first imported by the tracker. A stub keeps this quick."""
    workshop(
        {
            "torch/__init__.py": "def manual_seed(value):\n    global seed\n    seed = value",
            "mine.py": "import random, numpy, torch\nfrom fakes import Still\n"
            "print(random.random(), numpy.random.rand(), torch.seed)",
        }
    )
    code = f"import sys, trackbench; sys.path.append({str(Path(fake('')).parent)!r}); "
    code += "trackbench.create_tracker('mine.py:Still', seed=1)"
    drawn = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert list(map(float, drawn)) == pytest.approx([0.134364, 0.417022, 1], abs=1e-6)


def test_a_wrapped_class_declares_its_weights_training_and_device():
    class Declares(Echo):
        weight_files, trained_on = "net.bin", ["vot2014/ball"]

        def __init__(self, device="cpu"):
            self.device = device

    tracker = create_tracker(Declares, device="mps")
    assert (tracker.weight_files, tracker.trained_on) == (
        (Path.cwd() / "net.bin",),
        {"vot2014/ball"},
    )
    assert tracker.device == "mps"
    with pytest.raises(UsageError, match="device must be"):
        create_tracker(Declares, device="gpu")


@pytest.mark.parametrize(
    ("builder", "settings", "dataset", "pixel", "given", "answer"),
    [
        (Echo, "", "otb100", [255, 0, 0], [2, 5, 10, 8], (2, 5, 10, 8)),
        (Echo, ",colour=bgr", "otb100", [0, 0, 255], [2, 5, 10, 8], (2, 5, 10, 8)),
        (Echo, ",color=BGR,origin=dataset", "otb100", [0, 0, 255], [3, 6, 10, 8], (2, 5, 10, 8)),
        (Echo, ",origin=dataset", "got10k", [255, 0, 0], [2, 5, 10, 8], (2, 5, 10, 8)),
        (Pysot, "", "otb100", [0, 0, 255], [3.5, 6.5, 10, 8], (2.5, 5.5, 10, 8)),
        (Pysot, "", "vot2018", [0, 0, 255], [2, 5, 11, 9], (2, 5, 11, 9)),
        (Pytracking, "", "otb100", [255, 0, 0], [3, 6, 10, 8], (2, 5, 10, 8)),
        (Pytracking, ",origin=0", "otb100", [255, 0, 0], [2, 5, 10, 8], (2, 5, 10, 8)),
    ],
)
def test_each_gets_its_toolkits_colours_and_origin(
    builder, settings, dataset, pixel, given, answer
):
    tracker = built(builder, settings, dataset=dataset, origin=int(dataset == "otb100"))
    tracker.init(RED, (2, 5, 10, 8))
    assert (tracker.inner.pixel, list(tracker.inner.box)) == (pixel, given)
    assert tracker.update(RED) == (answer, None if builder is Echo else 0.5, None)
    assert ("BGR" in tracker.convention) == (pixel[0] == 0)


def test_our_own_kind_of_class_takes_a_tuple_and_can_ask_for_bgr():
    class Ours(Tracker):
        def init(self, frame, box):
            self.box = Box(box.x, box.y, frame[0, 0, 0] + 1.0, 1)

        update = Echo.update

    for settings, width in (("", 256), (",colour=bgr", 1)):
        tracker = built(Ours, settings)
        tracker.init(RED, (2, 5, 10, 8))
        assert getattr(tracker, "inner", tracker).box == (2, 5, width, 1)


def test_pytrackings_info_and_its_word_for_lost():
    tracker = built(Pytracking, dataset="otb100")
    tracker.init(RED, (2, 5, 10, 8))
    tracker.update(RED)
    tracker.inner.box = [-1, -1, -1, -1]
    assert tracker.update(RED).box is None
    first, second = tracker.inner.infos
    assert first == {"previous_output": {"note": "first"}, "class": None}
    assert second["previous_output"]["target_bbox"] == [2, 5, 10, 8]
    assert tracker.inner.dataset_name == "otb"
    assert built(Pytracking, ",dataset_name=lasot").inner.dataset_name == "lasot"


def test_a_function_builds_the_tracker():
    def make(weights: Path, seed):
        tracker = Pysot()
        tracker.given = weights, seed
        return tracker

    assert create_tracker(partial(make, Path("a")), seed=3).inner.given == (Path("a"), 3)
    with pytest.raises(UsageError, match=r"make needs weights=\.\.\. .* name a function"):
        create_tracker(make)
    with pytest.raises(UsageError, match="must return a tracker object"):
        create_tracker(lambda: None)
    with pytest.raises(UsageError, match="dict is not a tracker"):
        create_tracker(lambda: {})


def test_a_wrong_kind_of_answer_is_named():
    tracker = create_tracker(type("Odd", (Pysot,), {"track": lambda self, image: {"box": 1}}))
    tracker.init(RED, (2, 5, 10, 8))
    with pytest.raises(TrackbenchError, match="not a dict with 'bbox'"):
        tracker.update(RED)


STEPPER = """
class Stepper:
    def __init__(self, params{more}):
        self.params = params
    def initialize(self, image, info):
        self.box = info["init_bbox"]
    def track(self, image, info=None):
        return {{"target_bbox": [self.box[0] + self.params.step, *self.box[1:]]}}
def get_tracker_class():
    return Stepper
"""
PARAMETERS = "import types\ndef parameters({}):\n    return types.SimpleNamespace(step={})"


@pytest.mark.parametrize(
    "files",
    [
        {
            "repo/lib/test/tracker/step.py": STEPPER.format(more=", dataset_name"),
            "repo/lib/test/parameter/step.py": PARAMETERS.format("name", "len(name)"),
        },
        {
            "repo/pytracking/tracker/step/__init__.py": STEPPER.format(more=""),
            "repo/pytracking/parameter/step/four.py": PARAMETERS.format("", 4),
        },
    ],
)
def test_a_repository_needs_only_its_tracker_and_parameter_names(workshop, files):
    workshop(files)
    tracker = create_tracker("pytracking,tracker=step,parameters=four,repo=repo")
    tracker.init(RED, (2, 5, 10, 8))
    assert tracker.update(RED).box == (6, 5, 10, 8)
    with pytest.raises(UsageError, match=r"tracker=stop is not in .* It has: step\."):
        create_tracker("pytracking,tracker=stop,parameters=four,repo=repo")
    with pytest.raises(UsageError, match="Set repo=DIR"):
        create_tracker("pytracking,tracker=step,parameters=four")


def test_a_fork_of_pysot_needs_only_its_config_and_snapshot(workshop):
    workshop(
        {
            "config.yaml": "3",
            "model.pth": "4",
            "forked/core/config.py": "class cfg:\n CUDA = True\n"
            " def merge_from_file(path):\n  with open(path) as file: cfg.x = int(file.read())",
            "forked/models/model_builder.py": "from torch.nn import Module as ModelBuilder",
            "forked/utils/model_load.py": "def load_pretrain(model, path):\n"
            " with open(path) as file: model.y = int(file.read())\n return model",
            "forked/tracker/tracker_builder.py": "from forked.core.config import cfg\n"
            "class build_tracker:\n def __init__(self, model): self.model = model\n"
            " def init(self, image, box): assert not cfg.CUDA and not self.model.training\n"
            " def track(self, image): return {'bbox': [cfg.x, self.model.y, 5, 5]}",
        }
    )
    tracker = create_tracker("pysot,config=config.yaml,snapshot=model.pth", device="cpu")
    tracker.init(RED, (2, 5, 10, 8))
    assert tracker.update(RED).box == (3, 4, 5, 5)


def test_a_run_gives_the_datasets_origin_and_says_so(workshop):
    workshop({"mine.py": STEPPER.format(more="").replace("+ self.params.step", "* 2")})
    boxes = square_boxes(4) + np.array([1, 1, 0, 0])
    write_frames(Path("data/otb100/Crossing/img"), square_boxes(120))
    write_boxes(Path("data/otb100/Crossing/groundtruth_rect.txt"), np.resize(boxes, (120, 4)))
    arguments = ["--name", "it", "--dataset", "otb100", "--data", "data", "--sequence", "Crossing"]
    said = cli("run", "--tracker", "mine.py:Stepper,params=0", *arguments).stderr
    assert said.count("pytracking's API: RGB frames, and boxes counted from the dataset's") == 1
    assert trackbench.read_boxes(Path("results/otb100/it/Crossing.txt"))[1].tolist() == [
        6,
        6,
        10,
        10,
    ]


SQUARE = np.zeros((40, 60), bool)
SQUARE[5:15, 2:12] = True


@pytest.mark.parametrize(
    ("dataset", "keys", "area"),
    [("davis2016", "mask polygon", 100), ("vot2018", "mask polygon", 9), ("", "polygon", 9)],
)
def test_pysots_mask_is_the_answer_and_against_rotated_truth_its_polygon(dataset, keys, area):
    regions = {"mask": np.where(SQUARE, 0.35, 0.25), "polygon": [2, 5, 4, 5, 4, 7, 2, 7]}

    class SiamMask(Pysot):
        def track(self, image):
            return super().track(image) | {key: regions[key] for key in keys.split()}

    tracker = built(SiamMask, dataset=dataset)
    tracker.init(RED, (2, 5, 10, 8))
    assert tracker.update(RED).mask.sum() == area


@pytest.mark.parametrize("segments", [False, True])
def test_pytracking_gets_the_sentence_and_a_segmenter_the_mask(segments):
    class Segmenter:
        def predicts_segmentation_mask(self):
            return segments

        def initialize(self, image, info):
            self.info = info

        def track(self, image, info):
            return {"segmentation": info["previous_output"]["segmentation_raw"]}

    spec = Spec.parse("it")
    data = Data("lasot", 0, "kite")
    tracker = Factory(spec, Segmenter, device="cpu").build(data)
    tracker.init(RED, (2, 5, 10, 10), mask=SQUARE, text="a red kite")
    info = tracker.inner.info
    assert (info["init_nlp"], info["language"], info["class"]) == (*["a red kite"] * 2, "kite")
    assert ("init_mask" in info) == segments
    if segments:
        np.testing.assert_equal(tracker.update(RED).mask, SQUARE)


def test_further_options_reach_the_parameters_and_their_attributes(workshop):
    workshop(
        {
            "lib/test/tracker/step.py": STEPPER.format(more=""),
            "lib/test/parameter/step.py": PARAMETERS.format("name, env_num", "env_num"),
        }
    )
    spec = "pytracking,tracker=step,parameters=any"
    assert create_tracker(f"{spec},env_num=3").inner.params.step == 3
    assert create_tracker(f"{spec},env_num=3,step=0.5").inner.params.step == 0.5
    with pytest.raises(UsageError, match="needs env_num="):
        create_tracker(spec)
    with pytest.raises(UsageError, match="have 'stpe'"):
        create_tracker(f"{spec},env_num=3,stpe=1")


def test_an_import_that_fails_suggests_another_python(workshop):
    workshop({"mine.py": "from collections import Mapping"})
    with pytest.raises(TrackbenchError, match=r"(?s)cannot import name 'Mapping'.*python=PATH"):
        create_tracker("mine.py:Mine")
