import itertools
import os
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from folders import COMMAND
from programs import run_program

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

_TEST_NUMBERS = itertools.count()


def pytest_collectstart():
    np.random.seed(0)


@pytest.fixture(autouse=True)
def _seed():
    """A test draws the same numbers, whichever others run."""
    np.random.seed(0)


@pytest.fixture(autouse=True, scope="session")
def _temporary_cache(tmp_path_factory):
    """For the models that are loaded by fixtures wider than one test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RABBET_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def _python_path(monkeypatch, pytestconfig):
    """A Python that a test starts imports what the test does."""
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, pytestconfig.getini("pythonpath"))))


@pytest.fixture(autouse=True)
def cache(monkeypatch):
    """Each test has a disk cache of its own, so what it compiles does not depend on the tests before it."""
    folder = Path(os.environ["RABBET_CACHE_DIR"]) / str(next(_TEST_NUMBERS))
    monkeypatch.setenv("RABBET_CACHE_DIR", str(folder))
    return folder


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Enters tmp_path, and gives a function that runs `rabbet` there and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    return partial(run_program, COMMAND)
