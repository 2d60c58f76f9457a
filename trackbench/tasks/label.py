"""Drawing boxes in the browser: a dataset's labels, or the first boxes of `track`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from trackbench.datasets import open_dataset
from trackbench.datasets.folder import OwnFolder
from trackbench.datasets.labels.layout import ClipFiles
from trackbench.errors import UsageError
from trackbench.io.images import encode_image
from trackbench.labelling.clips import PageClip, clips_in
from trackbench.labelling.server import PageServer
from trackbench.messages import note
from trackbench.tracker import Box, Frame, as_box


def labelling_server(folder: str, count: int, port: int) -> PageServer:
    """A server on `port` whose page asks for `count` labels of each target in a user's folder."""
    dataset = open_dataset(folder)
    if not isinstance(dataset, OwnFolder):
        raise UsageError(f"{folder} has its own labels. Give the path of a folder of your videos.")
    if not (clips := clips_in(dataset.folder)):
        raise UsageError(f"{dataset.folder} holds no videos, and no folders of images.")
    return PageServer(dataset.name, clips, count, port)


def pick_boxes(frame: Frame) -> list[Box]:
    """Let the user drag one box or more on an RGB frame, and return them in 0-based pixels."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "1.png").write_bytes(encode_image(frame, ".png"))
        clip = PageClip("target", ClipFiles(folder, [folder]), folder)
        if not PageServer("track", [clip], count=0).serve():
            raise KeyboardInterrupt
        boxes = [as_box(labels[0]) for labels in clip.read().values()]
    if not boxes:
        raise UsageError("No box was dragged. Try again, or pass --box x,y,w,h.")
    note("Tracking " + " ".join("--box {:g},{:g},{:g},{:g}".format(*box) for box in boxes))
    return boxes
