import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated_environment():
    """No test reads the user's settings, or can fall through to a dataset's real address."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRACKBENCH_MIRRORS", "none")
        patch.delenv("TRACKBENCH_DATA", raising=False)
        patch.delenv("TRACKBENCH_RESULTS", raising=False)
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real sequences, reference scores and peer weights beside the checkout."""
    if not (SHARED / "reference").is_dir():
        reason = f"needs the reference data in {SHARED}"
        if os.environ.get("TRACKBENCH_REQUIRE_SHARED") == "1":
            pytest.fail(reason)
        pytest.skip(reason)
    return SHARED


@pytest.fixture(scope="session")
def real_data(shared, tmp_path_factory):
    """`real_data("otb100/Crossing", ...)` unpacks those sequences once and gives the data root."""
    root = tmp_path_factory.mktemp("real-data")
    unpacked = set()

    def unpack(*names):
        missing = sorted(set(names) - unpacked)
        if missing:
            subprocess.run([sys.executable, shared / "data" / "unpack", root, *missing], check=True)
            unpacked.update(missing)
        return root

    return unpack
