"""Errors whose message is written for the user."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class TrackbenchError(Exception):
    """A failure that the command line reports without a traceback, with exit status 1."""

    @classmethod
    @contextmanager
    def instead_of(cls, caught: Any, failure: str) -> Iterator[None]:
        """Raise this error, as "<failure>: <cause>.", if the block raises a `caught` type."""
        try:
            yield
        except caught as error:
            # Where any exception may come, its type is a part of the cause.
            cause = repr(error) if caught is Exception else getattr(error, "strerror", None)
            raise cls(f"{failure}: {cause or str(error).rstrip('.')}.") from error


class DataError(TrackbenchError):
    """A fault of the frames or the boxes given, which counts against no tracker."""


class UsageError(TrackbenchError):
    """A wrong call, such as an unknown option or a value out of range: exit status 2."""
