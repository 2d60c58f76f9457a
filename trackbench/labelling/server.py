"""The page's server. It listens on loopback, and answers only under a secret path."""

import logging
import os
import secrets
import socket
import sys
from pathlib import Path
from subprocess import DEVNULL, Popen
from tempfile import TemporaryDirectory
from threading import Lock, Thread
from typing import Any

from flask import Flask, Response, abort, request
from pydantic import TypeAdapter, ValidationError
from werkzeug.serving import make_server

from trackbench.datasets import open_dataset
from trackbench.datasets.folder import OwnFolder
from trackbench.datasets.labels.layout import ClipFiles
from trackbench.errors import DataError, TrackbenchError, UsageError
from trackbench.io.images import encode_image
from trackbench.labelling.clips import Label, PageClip, clips_in, due_frames
from trackbench.messages import note
from trackbench.tracker import Box, Frame, as_box

_CHANGES = TypeAdapter(dict[int, Label | None])
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class PageServer:
    """Serves the page for some clips. A request names a clip by its index, never by a path.

    Args:
        title: The page's heading.
        clips: The videos to label.
        count: How many labels a target gets after its first box. With 0, the page only picks.
        port: On 127.0.0.1. With 0, any free one is taken.
    """

    def __init__(self, title: str, clips: list[PageClip], count: int, port: int = 0) -> None:
        self._title, self._clips, self._count, self._is_finished = title, clips, count, False
        self._secret, self._saving = secrets.token_hex(16), Lock()
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        with socket.create_server(("127.0.0.1", port)) as bound:
            self._server = make_server("127.0.0.1", port, self._app(), True, fd=bound.fileno())

    def serve(self, *, open_browser: bool = True) -> bool:
        """Answer until the user finishes on the page. Returns False if Ctrl-C came first."""
        port = self._server.port
        address = f"http://127.0.0.1:{port}/{self._secret}/"
        note(f"The page is at {address}")
        if "SSH_CONNECTION" in os.environ:
            note(f"To reach it from your own machine: ssh -L {port}:127.0.0.1:{port} HOST")
        if open_browser:
            # A browser must not write among a command's results, or take over the terminal.
            command = [sys.executable, "-I", "-m", "webbrowser", "-t", address]
            env = os.environ | {"TERM": ""}
            Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, env=env, process_group=0)
        self._server.serve_forever(poll_interval=0.1)
        return self._is_finished

    def _app(self) -> Flask:
        root = f"/{self._secret}"
        app = Flask(__name__, static_url_path=root)
        # Any port will do, since a tunnel has its own. A name that was rebound to us will not.
        app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=2**20)
        app.before_request(self._guard)
        app.after_request(_with_headers)
        app.register_error_handler(TrackbenchError, lambda error: ({"error": str(error)}, 409))
        app.register_error_handler(ValidationError, lambda _: ({"error": "That is no label."}, 400))
        app.add_url_rule(f"{root}/", "page", lambda: app.send_static_file("page.html"))
        app.get(f"{root}/clips")(self._overview)
        app.get(f"{root}/clips/<int:clip>")(self._extent)
        app.get(f"{root}/clips/<int:clip>/frames/<int:index>.<any(png,jpeg):kind>")(self._frame)
        app.patch(f"{root}/clips/<int:clip>/targets/<int(min=1,max=9999):target>")(self._change)
        app.post(f"{root}/finish")(self._finish)
        return app

    def _guard(self) -> None:
        has_secret = secrets.compare_digest(request.path[1:33].encode(), self._secret.encode())
        is_own = request.origin in (None, request.host_url.rstrip("/"))
        if not (has_secret and is_own):
            abort(403, "Open the whole address that trackbench printed.")

    def _clip(self, index: int) -> PageClip:
        return self._clips[index] if index < len(self._clips) else abort(404)

    def _overview(self) -> dict[str, Any]:
        clips = [self._state(clip) for clip in self._clips]
        return {"title": self._title, "count": self._count, "clips": clips}

    def _state(self, clip: PageClip) -> dict[str, Any]:
        targets = {}
        try:
            for target, labels in clip.read().items():
                is_done = len(labels) > self._count  # then its video need not be opened
                due = [] if is_done else due_frames(labels, len(clip.frames), self._count)
                targets[target] = {"labels": labels, "due": due}
        except DataError as error:
            return {"name": clip.name, "targets": {}, "refusal": str(error)}
        return {"name": clip.name, "targets": targets}

    def _extent(self, clip: int) -> dict[str, Any]:
        frames = self._clip(clip).frames
        return {"length": len(frames), "keyFrames": frames.key_frames()}

    def _frame(self, clip: int, index: int, kind: str) -> Response:
        frames = self._clip(clip).frames
        if index >= len(frames):
            abort(404)
        picture = encode_image(frames.read(index), f".{kind}")
        return Response(picture, 200, {"Seconds": str(frames.time_of(index))}, f"image/{kind}")

    def _change(self, clip: int, target: int) -> dict[str, Any]:
        with self._saving:
            self._clip(clip).change(target, _CHANGES.validate_json(request.get_data()))
            return self._state(self._clips[clip])

    def _finish(self) -> Response:
        self._is_finished, response = True, Response(status=204)
        response.call_on_close(Thread(target=self._server.shutdown).start)
        return response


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


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
