"""The machine's limits, as peak.cpp measures them, and the CPUs that a run is held to."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

BUILD = Path(__file__).parents[1] / "build/dev"
_PROGRAM = BUILD / "bin/rabbet_peak"


def hold_to_avx2() -> None:
    """Takes effect in processes started from now on."""
    os.environ["LD_PRELOAD"] = str(BUILD / "benchmarks/libhide_avx512.so")


def fma_peak(threads: int, avx2: bool) -> float:
    """In f32 FLOPs a second."""
    return _measure("fma-avx2" if avx2 else "fma", threads)


def bandwidth(threads: int, size: int) -> float:
    """In bytes a second, reading `size` bytes again and again, from whichever cache holds that many."""
    return _measure("read", threads, size)


def _measure(*arguments: object) -> float:
    return float(subprocess.check_output([_PROGRAM, *map(str, arguments)]))


@contextmanager
def pinned(threads: int) -> Iterator[None]:
    """Holds this process, and those that it starts, to as many CPUs as threads."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:threads])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
