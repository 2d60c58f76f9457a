"""Saying where a tracker failed, without trackbench's own calls."""

from __future__ import annotations

import importlib
import re
import signal
import traceback
from pathlib import Path

from trackbench.errors import TrackbenchError, UsageError

_OURS = f"{Path(__file__).parents[2]}/"


def own_traceback(error: BaseException) -> str:
    """The traceback without the frames of trackbench and of the import machinery."""
    report = traceback.TracebackException.from_exception(error)
    hidden = (_OURS, "<frozen importlib", importlib.__path__[0])
    theirs = [frame for frame in report.stack if not frame.filename.startswith(hidden)]
    if theirs or isinstance(error, SyntaxError):  # which names its own line
        report.stack = traceback.StackSummary.from_list(theirs)
    return "".join(report.format()).rstrip()


def failure_text(error: BaseException) -> str:
    """Our own errors speak for themselves. Any other gets its traceback."""
    return (isinstance(error, TrackbenchError) and str(error)) or own_traceback(error)


def sendable(error: BaseException) -> TrackbenchError:
    """The error in a form that another process can unpickle."""
    return (UsageError if isinstance(error, UsageError) else TrackbenchError)(failure_text(error))


def trackers_stack(dump: str) -> str:
    """From faulthandler's dump, the main thread's calls as a traceback."""
    # The main thread comes last, and since Python 3.14 a C stack follows it.
    threads = [re.findall(r"^  File .*", part, re.MULTILINE) for part in dump.split("\n\n")]
    main: list[str] = next(filter(None, reversed(threads)), [])
    calls = [line for line in main if f'"{_OURS}' not in line and '"<string>"' not in line]
    return "\n".join(["Traceback (most recent call last):", *calls[::-1]]) if calls else ""


def ending(status: int) -> str:
    """How a tracker's process ended, from its exit status."""
    if status >= 0:
        return f"The tracker's process exited with status {status}."
    hint = " The system does this when memory runs out." if -status == signal.SIGKILL else ""
    name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
    return f"The tracker's process was killed by {name}.{hint}"
