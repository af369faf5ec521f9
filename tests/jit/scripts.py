"""Runs a script in a new Python."""

import os
import subprocess
import sys
import textwrap

PROLOGUE = """
import os, pathlib, resource, signal, threading, rabbet
from jit.layer import check, feed
from jit.own_process import helpers, in_a_child, leave_free, resident_mib
"""


def start(script, within=()):
    return subprocess.Popen(
        [*within, sys.executable, "-c", PROLOGUE + textwrap.dedent(script)],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process, status=0):
    """Its standard output and error. The limit turns a deadlock into a failure."""
    try:
        output, errors = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == status, errors
    return output, errors


def run(script, within=()):
    """The words that it prints. Rabbet must log nothing."""
    output, errors = finish(start(script, within))
    assert "rabbet" not in errors
    return output.split()
