"""Errors whose message is written for the user."""


class TrackbenchError(Exception):
    """A failure that the command line reports without a traceback, with exit status 1."""


class DataError(TrackbenchError):
    """A fault of the frames or the boxes given, which counts against no tracker."""


class UsageError(TrackbenchError):
    """A wrong call, such as an unknown option or a value out of range: exit status 2."""
