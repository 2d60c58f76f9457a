"""Errors whose message is written for the user."""


class TrackbenchError(Exception):
    """A failure that the command line reports without a traceback, with exit status 1."""


class UsageError(TrackbenchError):
    """A wrong call, such as an unknown option or a value out of range: exit status 2."""
