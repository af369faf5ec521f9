"""The method: check, start, warm up, then alternate the engines over rounds of fresh streams."""

import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import machine, work
from benchmarks.accuracy import Accuracy
from benchmarks.engines import SUBJECT
from benchmarks.worker import Bench, EngineError, Worker
from benchmarks.workloads import Workload

LEAST_SCALING = 0.9
"""Threads whose FMA peak is under this share of as many separate cores' are sharing a core."""
_WARM_STARTS = 3
TRIES_PER_ROUND = 3
_SPIN_SECONDS = 0.05
"""Longer than any engine's idle threads spin."""


@dataclass(frozen=True)
class Settings:
    engines: list[str]
    rounds: int
    seed: int
    avx2: bool


@dataclass
class EngineResult:
    """Times are in seconds. After a failure, the rest is incomplete."""

    failure: str | None = None
    call_times: list[float] = field(default_factory=list)
    """The mean for each round that was kept."""
    cold_start: float | None = None
    warm_start: float | None = None
    peak_memory: int | None = None


@dataclass
class Result:
    workload: str
    threads: int
    least_speedup: float | None
    engines: dict[str, EngineResult]
    accuracy: Accuracy | None = None
    dropped_rounds: int = 0
    fma_peak: float = 0
    bandwidth: float | None = None
    flops: float | None = None
    """Of the mean call, as `limit` is."""
    limit: float | None = None

    def call_times(self) -> dict[str, list[float]]:
        """Of the engines that finished."""
        return {name: e.call_times for name, e in self.engines.items() if e.call_times and not e.failure}

    def speedups(self) -> list[float]:
        """For each round, against the peer that is faster over all rounds."""
        peers = self.call_times()
        own = peers.pop(SUBJECT, None)
        if not own or not peers:
            return []
        return [theirs / ours for theirs, ours in zip(min(peers.values(), key=sum), own, strict=True)]


def measure(workload: Workload, threads: int, settings: Settings) -> Result:
    workload.model()  # Fetched before anything is pinned or timed.
    engines = {name: EngineResult() for name in settings.engines}
    result = Result(workload.name, threads, workload.least_speedup, engines)
    with machine.pinned(threads), TemporaryDirectory() as caches, ExitStack() as processes:

        def start(engine: str, cache: str) -> Worker:
            return Worker(partial(Bench, engine, workload, threads, settings.seed, Path(caches, cache)))

        def start_up(engine: str) -> float:
            with start(engine, engine) as fresh:
                return fresh.call(Bench.startup)

        if SUBJECT in engines:
            with _noting_failure(engines[SUBJECT]), start(SUBJECT, "check") as checker:
                result.accuracy = checker.call(Bench.accuracy)
                if not result.accuracy.passed:
                    raise EngineError(f"wrong results: {result.accuracy}")

        workers = {name: processes.enter_context(start(name, name)) for name in engines}
        for name, engine in _working(engines):
            with _noting_failure(engine):
                engine.cold_start = workers[name].call(Bench.startup)
                workers[name].call(Bench.time_stream, 0)
                engine.warm_start = statistics.median(start_up(name) for _ in range(_WARM_STARTS))

        streams = _run_rounds(workers, result, settings)
        for name, engine in _working(engines):
            with _noting_failure(engine):
                engine.peak_memory = workers[name].call(Bench.peak_memory)
        if streams:
            _set_limit(result, work.count(workload, settings.seed, streams))
    return result


def _run_rounds(workers: dict[str, Worker], result: Result, settings: Settings) -> list[int]:
    """Fills in the call times and the FMA peak. Returns the streams of the rounds that were kept."""
    one_core = max(machine.fma_peak(1, settings.avx2) for _ in range(3))

    def has_own_cores() -> bool:
        peak = machine.fma_peak(result.threads, settings.avx2)
        result.fma_peak = max(result.fma_peak, peak)
        return result.threads == 1 or peak >= LEAST_SCALING * result.threads * one_core

    kept: list[int] = []
    for stream in range(1, 1 + TRIES_PER_ROUND * settings.rounds):
        times = _run_round(workers, result.engines, stream) if has_own_cores() else None
        if times is None or not has_own_cores():
            result.dropped_rounds += 1
            continue
        for name, seconds in times.items():
            result.engines[name].call_times.append(seconds)
        kept.append(stream)
        if len(kept) == settings.rounds:
            break
    return kept


def _run_round(workers: dict[str, Worker], engines: dict[str, EngineResult], stream: int) -> dict[str, float]:
    times = {}
    for name, engine in _working(engines)[:: 1 if stream % 2 else -1]:
        with _noting_failure(engine):
            times[name] = workers[name].call(Bench.time_stream, stream)
        time.sleep(_SPIN_SECONDS)
    return times


def _set_limit(result: Result, calls: list[work.Work]) -> None:
    working_set = max(call.weight_bytes for call in calls)
    result.bandwidth = bandwidth = max(machine.bandwidth(result.threads, working_set) for _ in range(2))
    result.flops = statistics.fmean(call.flops for call in calls)
    result.limit = statistics.fmean(
        max(call.flops / result.fma_peak, call.weight_bytes / bandwidth) for call in calls
    )


def _working(engines: dict[str, EngineResult]) -> list[tuple[str, EngineResult]]:
    return [(name, engine) for name, engine in engines.items() if not engine.failure]


@contextmanager
def _noting_failure(engine: EngineResult) -> Iterator[None]:
    try:
        yield
    except EngineError as error:
        engine.failure = str(error)
