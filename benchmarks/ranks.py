"""Times a model that is split among ranks of one thread, beside the whole model on one of them.

`./dev bench-ranks` starts it on two. The method is that of measure.py.
"""

import argparse
import os
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from mpi4py import MPI

import rabbet
from benchmarks import machine
from benchmarks.measure import LEAST_SCALING, TRIES_PER_ROUND
from benchmarks.report import median_and_range
from benchmarks.workloads import WORKLOADS, Tensors, Workload

WORLD = MPI.COMM_WORLD
CPUS = sorted(os.sched_getaffinity(0))


def _pin() -> None:
    os.sched_setaffinity(0, [CPUS[WORLD.rank]])


@contextmanager
def _first_rank_alone() -> Iterator[bool]:
    """Yields whether this is the one. The others sleep, where MPI would spin."""
    yield WORLD.rank == 0
    meeting = WORLD.Ibarrier()
    while not meeting.Test():
        time.sleep(0.01)


def _fma_peak(threads: int) -> float:
    peak = 0.0
    with _first_rank_alone() as is_first:
        if is_first:
            os.sched_setaffinity(0, CPUS[:threads])
            peak = machine.fma_peak(threads, avx2=False)
            _pin()
    return float(WORLD.bcast(peak))


def _mean_call(model: rabbet.Model, workload: Workload, stream: list[Tensors]) -> float:
    seconds = workload.mean_call(model.run, stream)
    model.wait()
    return seconds


def _largest_error(whole: rabbet.Model, split: rabbet.Model, workload: Workload, seed: int) -> float:
    """As a share of the output's largest value."""
    return max(
        float(np.abs(outputs[name] - expected).max() / np.abs(expected).max())
        for feed, outputs in workload.play(split.run, workload.stream(seed))
        for name, expected in whole.run(feed).items()
    )


def _megabytes_of_weights(cache: Path) -> float:
    return sum(file.stat().st_size for file in cache.rglob("*.weights")) / 1e6


def compare(workload: Workload, rounds: int, seed: int, caches: Path) -> str:
    with _first_rank_alone() as is_first:
        if is_first:
            workload.model()
    whole = rabbet.load(workload.model(), threads=1, cache_dir=caches / "whole")
    split = rabbet.load(workload.model(), threads=1, cache_dir=caches / "split", tensor_parallel=True)
    error = WORLD.allreduce(_largest_error(whole, split, workload, seed), MPI.MAX)
    split.wait()
    held = " and ".join(f"{size:.1f}" for size in WORLD.allgather(_megabytes_of_weights(caches / "split")))
    total = _megabytes_of_weights(caches / "whole")
    report = f"{workload.name}: error {error:.1e}; the ranks hold {held} MB of {total:.1f}"

    least_peak = LEAST_SCALING * WORLD.size * max(_fma_peak(1) for _ in range(3))
    kept: list[tuple[float, float]] = []
    dropped = 0
    while len(kept) < rounds and len(kept) + dropped < TRIES_PER_ROUND * rounds:
        stream = list(workload.stream(seed, 1 + len(kept) + dropped))
        with _first_rank_alone() as is_first:
            alone = _mean_call(whole, workload, stream) if is_first else 0
        before = _fma_peak(WORLD.size)
        together = _mean_call(split, workload, stream)
        if min(before, _fma_peak(WORLD.size)) >= least_peak:
            kept.append((alone, together))
        else:
            dropped += 1
    if not kept:
        return f"{report}\n  no round had a core for each rank"
    ratios = [alone / together for alone, together in kept]
    alone, together = (1e3 * statistics.fmean(times) for times in zip(*kept, strict=True))
    return (
        f"{report}\n  one rank {alone:.2f} ms, {WORLD.size} ranks {together:.2f} ms: "
        f"{median_and_range(ratios)}, {dropped} rounds dropped"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench-ranks", description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=["passage"], metavar="NAME")
    parser.add_argument("--rounds", type=int, default=5, metavar="N")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    arguments = parser.parse_args()
    if len(CPUS) < WORLD.size:
        parser.error(f"{WORLD.size} ranks need as many CPUs, and may use {len(CPUS)}")
    _pin()
    for name in arguments.workloads:
        with TemporaryDirectory() as caches:
            report = compare(WORKLOADS[name], arguments.rounds, arguments.seed, Path(caches))
        if WORLD.rank == 0:
            print(report, flush=True)


if __name__ == "__main__":
    main()
