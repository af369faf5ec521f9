import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from executors.open_mpi import MPIRUN, mpi_variables


@pytest.fixture
def mpirun(tmp_path, monkeypatch):
    """Gives a function that starts a command on some ranks. A job that hangs fails the test."""
    monkeypatch.setenv("RABBET_NUM_THREADS", "1")
    monkeypatch.setenv("RABBET_MPI_TIMEOUT", "180")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")

    def run(ranks, *command, fails=False, flags=(), inside=(), **settings):
        done = subprocess.run(
            [*inside, *MPIRUN, *flags, "-n", str(ranks), *command],
            env=os.environ | mpi_variables(odls_base_sigkill_timeout="0", **settings),
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert "time limit for job execution" not in done.stdout, done.stdout
        assert (done.returncode != 0) == fails, done.stdout
        # On a busy machine, mpirun warns that its agent was quicker than it was.
        return re.sub(r"(?m)^.*plm:rsh: Warning: setpgid.*\n", "", done.stdout)

    return run


@pytest.fixture
def in_ranks(mpirun, tmp_path, monkeypatch):
    """Gives a function that runs a file of in_ranks/ as tests on every rank."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_DEBUG_TEMPROOT", str(tmp_path))

    def run(ranks, file, *selection, **keywords):
        path = Path(__file__).with_name("in_ranks") / file
        flags = ["-q", "-x", "--color=no", "--tb=short", "--capture=sys", "-pno:cacheprovider", *selection]
        output = mpirun(ranks, sys.executable, "-m", "pytest", *flags, path, **keywords)
        assert output.count(" passed") == ranks, output

    return run
