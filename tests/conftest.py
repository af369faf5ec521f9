import subprocess
from pathlib import Path

import pytest

COMMAND = Path(__file__).parents[1] / "build/dev/bin/rabbet"


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Enters tmp_path, and gives a function that runs `rabbet` there and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        done = subprocess.run([COMMAND, *arguments], capture_output=True, text=True, errors="replace")
        assert done.returncode == status, done.stderr
        return done

    return run
