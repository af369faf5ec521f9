import os

import pytest

from package_trees import Compiler, Tree


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    return Compiler(tmp_path_factory.mktemp("libraries"))


@pytest.fixture
def events(tmp_path, monkeypatch):
    """Gives the lines that builds of vendor.c have written as they were opened and closed."""
    file = tmp_path / "events"
    file.touch()
    monkeypatch.setenv("EVENTS", str(file))
    return lambda: file.read_text().splitlines()


def tree_for(prefix, folder, monkeypatch):
    for name in [name for name in os.environ if name.startswith(prefix) and name.endswith("_PATH")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv(f"{prefix}OPP_PATH", str(folder))
    return Tree(folder)


@pytest.fixture
def tree(tmp_path, monkeypatch, events):
    return tree_for("RABBET_", tmp_path / "opp", monkeypatch)


@pytest.fixture
def cann(tmp_path, monkeypatch):
    return tree_for("ASCEND_", tmp_path / "ascend", monkeypatch)
