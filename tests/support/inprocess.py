import pytest

from trackbench.running.executors.local import DebugExecutor


@pytest.fixture
def in_process(monkeypatch):
    """Jobs run without workers, which is quick, and hears no file being opened."""
    monkeypatch.setattr("trackbench.running.session.LocalExecutor", lambda *_: DebugExecutor())
