"""Messages between two processes, whose versions of NumPy may differ."""

from __future__ import annotations

import io
import mmap
import os
import pickle
import tempfile
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Callable

import numpy as np

_PROTOCOL = 4  # the newest that Python 3.7 reads


def memory_file() -> Any:
    """An open file without a name, for a channel's arrays."""
    if hasattr(os, "memfd_create"):  # a temporary file's pages would be written to its disk
        return os.fdopen(os.memfd_create("trackbench"), "rb+", buffering=0)
    return tempfile.TemporaryFile(buffering=0)


class Channel:
    """Pickles go through a socket, and their arrays through a file that both sides map.

    A side sends arrays only once its last ones have been read, so one file serves both.
    """

    def __init__(self, socket: int, shared_file: int) -> None:
        self._connection: Connection[Any, Any] = Connection(socket)
        self.poll, self.close = self._connection.poll, self._connection.close
        self._file = shared_file
        self._memory: Any = b""

    def send(self, message: Any) -> None:
        data = io.BytesIO()
        _Pickler(data, self._view).dump(message)
        self._connection.send_bytes(data.getvalue())

    def receive(self) -> Any:
        """Raises `EOFError` once the other side has gone."""
        return _Unpickler(self._connection.recv_bytes(), self._view).load()

    def _view(self, shape: tuple[int, ...], dtype: str, offset: int) -> Any:
        end = offset + int(np.prod(shape)) * np.dtype(dtype).itemsize
        if end > len(self._memory):
            os.ftruncate(self._file, max(end, os.fstat(self._file).st_size))
            self._memory = mmap.mmap(self._file, 0)
        return np.ndarray(shape, dtype, self._memory, offset)


class _Pickler(pickle.Pickler):
    def __init__(self, data: io.BytesIO, view: Callable[..., Any]) -> None:
        super().__init__(data, _PROTOCOL)
        self._view, self._used = view, 0

    def persistent_id(self, value: Any) -> Any:
        """Stands in for the values whose pickles differ between versions."""
        if isinstance(value, Path):
            return ["path", str(value)]
        if isinstance(value, np.generic):
            return ["scalar", value.item()]
        if not isinstance(value, np.ndarray):
            return None
        place = value.shape, value.dtype.str, self._used
        self._view(*place)[...] = value
        self._used += value.nbytes
        return ["array", place]


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, view: Callable[..., Any]) -> None:
        super().__init__(io.BytesIO(data))
        self._view = view

    def persistent_load(self, stand_in: Any) -> Any:
        kind, value = stand_in
        if kind == "array":
            return self._view(*value).copy()  # a tracker may keep its frames
        return Path(value) if kind == "path" else value
