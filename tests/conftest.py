"""What every test may use: the ``needs_pcalg`` marker and the ``shared_data`` fixture."""

import os
import signal
from pathlib import Path

import pytest

from pcalg_joint.errors import EngineError
from pcalg_joint.rsession.session import start


def pytest_configure(config):
    # A job started in the background ignores Ctrl-C, which some tests send.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    config.addinivalue_line("markers", "needs_pcalg: runs R's pcalg; skipped without it, except in CI")


def pytest_runtest_setup(item):
    if item.get_closest_marker("needs_pcalg"):
        try:
            start()
        except EngineError as missing:
            give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            give_up(str(missing))


@pytest.fixture(scope="session")
def shared_data():
    """The folder with sachs/ and ovarian/, which the project may not redistribute."""
    folder = os.environ.get("PCALG_JOINT_DATA")
    if not folder:
        pytest.skip("set PCALG_JOINT_DATA to the folder that holds sachs/ and ovarian/")
    return Path(folder)
