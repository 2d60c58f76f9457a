"""Our side of `python=`: a tracker's `Host` in another Python."""

import os
import shutil
import socket
import subprocess
import sys
import time
import weakref
from contextlib import ExitStack, suppress
from functools import partialmethod
from pathlib import Path
from typing import Any, ClassVar

from trackbench.errors import TrackbenchError, UsageError
from trackbench.loading.portable import bootstrap
from trackbench.loading.portable.channel import Channel, memory_file
from trackbench.loading.portable.listening import RELAYED
from trackbench.loading.portable.tracebacks import ending, trackers_stack

_EXIT_SECONDS = 5
_REFUSALS = {
    bootstrap.TOO_OLD: "is too old: a tracker needs Python 3.7 or later",
    bootstrap.NO_NUMPY: "has no NumPy, which is needed to receive frames. Install it there",
}


class RemoteHost:
    """Has `Host`'s methods. The other process ends when this object is closed or dropped."""

    stack_file: ClassVar[int | None] = None
    """Where a worker's supervisor looks for the stack of a tracker that hangs."""

    def __init__(self, python: str) -> None:
        """`python` is an interpreter, its name on the PATH, or the folder of its environment."""
        self.untimed_seconds = 0.0
        """The seconds spent in handing over, so far."""
        self._python = python
        self._has_answered = False
        program = _interpreter(python)
        resources = ExitStack()
        self.close = weakref.finalize(self, resources.close)
        shared_file = resources.enter_context(memory_file()).fileno()
        self._stacks = self.stack_file or resources.enter_context(memory_file()).fileno()
        near, far = socket.socketpair()
        descriptors = [far.fileno(), shared_file, self._stacks]
        # As in an activated environment, its own programs come first.
        path = os.pathsep.join([str(program.parent), *os.get_exec_path()])
        with near, far, UsageError.instead_of(OSError, f"python={python} cannot be run"):
            self._process = subprocess.Popen(
                [program, bootstrap.__file__, *map(str, descriptors)],
                stdin=subprocess.DEVNULL,
                pass_fds=descriptors,
                env=os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1"},
            )
            self._channel = Channel(near.detach(), shared_file)
        resources.callback(_end, self._process, self._channel)
        sys.audit(RELAYED, "process", str(self._process.pid), "")

    def request(self, *request: Any) -> Any:
        """Call one of the guest's methods, and pass on what the tracker read meanwhile."""
        began = time.perf_counter()
        try:
            self._channel.send(request)
            value, seconds, events = self._channel.receive()
        except (EOFError, ConnectionError):
            raise self._death() from None
        self._has_answered = True
        for event in events:
            sys.audit(RELAYED, *event)
        self.untimed_seconds += time.perf_counter() - began - seconds
        if isinstance(value, TrackbenchError):
            raise value
        return value

    declarations = partialmethod(request, "call", "declarations")
    runtime = partialmethod(request, "call", "runtime")
    start = partialmethod(request, "call", "start")
    step = partialmethod(request, "call", "step")

    def _death(self) -> TrackbenchError:
        status = _end(self._process, self._channel)
        if not self._has_answered and status in _REFUSALS:
            return UsageError(f"python={self._python} {_REFUSALS[status]}.")
        stack = trackers_stack(os.pread(self._stacks, 1 << 20, 0).decode(errors="replace"))
        doubt = "" if self._has_answered or stack else f" Is {self._python} a working Python?"
        return TrackbenchError(f"{ending(status)}{doubt}\n{stack}".strip())


def _interpreter(python: str) -> Path:
    """Links are not followed: a venv's Python is known by where its link lies."""
    path = Path(python).expanduser()
    found = shutil.which(path / "bin/python" if path.is_dir() else os.path.expanduser(python))  # noqa: PTH111
    if not (python and found):
        raise UsageError(
            f"python={python} is no Python. Give the path of one, or of its environment's folder."
        )
    return Path(found).absolute()


def _end(process: "subprocess.Popen[bytes]", channel: Channel) -> int:
    """It gets a moment to flush the tracker's own files."""
    channel.close()
    with suppress(subprocess.TimeoutExpired):
        return process.wait(_EXIT_SECONDS)
    process.kill()
    return process.wait()
