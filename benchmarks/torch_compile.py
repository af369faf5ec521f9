"""Rabbet beside Inductor, as backends of torch.compile. docs/torch.md describes the method."""

import statistics
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import machine, report
from benchmarks.measure import Settings
from benchmarks.torch_worker import TorchBench
from benchmarks.worker import Worker

_BACKENDS = ("rabbet", "inductor")
_LARGEST_ERROR = 1e-4


@dataclass
class BackendResult:
    error: float
    compiling: float  # Seconds of the calls that compiled.
    after_aot: float
    times: list[float] = field(default_factory=list)


@dataclass
class Comparison:
    model: str
    mode: str
    threads: int
    backends: dict[str, BackendResult]

    def speedups(self) -> list[float]:
        ours, theirs = (self.backends[name].times for name in _BACKENDS)
        return [other / own for own, other in zip(ours, theirs, strict=True)]

    def is_right(self) -> bool:
        return self.backends["rabbet"].error <= _LARGEST_ERROR


def compare(model: str, mode: str, threads: int, settings: Settings, cache: Path | None) -> Comparison:
    print(f"Timing {model}, {mode}, at {threads} thread(s)", file=sys.stderr)
    with machine.pinned(threads), ExitStack() as stack:
        folder = cache or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        bench: Any = partial(
            TorchBench,
            model=model,
            is_frozen=mode == "frozen",
            threads=threads,
            seed=settings.seed,
            cache=folder,
        )
        workers = {name: stack.enter_context(Worker(partial(bench, name))) for name in _BACKENDS}
        results = {name: BackendResult(*worker.call(TorchBench.warm_up)) for name, worker in workers.items()}
        for index in range(1, settings.rounds + 1):
            for name in _BACKENDS[:: 1 if index % 2 else -1]:
                results[name].times.append(workers[name].call(TorchBench.time_stream, index))
    return Comparison(model, mode, threads, results)


def _row(comparison: Comparison) -> report.Row:
    ours, theirs = (comparison.backends[name] for name in _BACKENDS)
    ratios = comparison.speedups()
    return {
        "model": comparison.model,
        "weights": comparison.mode,
        "threads": str(comparison.threads),
        "Rabbet": f"{1e3 * statistics.median(ours.times):.2f} ms",
        "Inductor": f"{1e3 * statistics.median(theirs.times):.2f} ms",
        "speed-up": report.median_and_range(ratios),
        "first calls": f"{ours.compiling:.1f} / {theirs.compiling:.1f} s",
        "after AOTAutograd": f"{ours.after_aot:.2f} / {theirs.after_aot:.1f} s",
        "error": f"{ours.error:.0e}" + ("" if comparison.is_right() else " WRONG"),
    }


def describe(comparisons: list[Comparison]) -> str:
    groups: dict[str, list[float]] = {}
    for each in comparisons:
        groups.setdefault(f"{each.mode} at {each.threads} thread(s)", []).append(
            statistics.median(each.speedups())
        )
    means = (f"{statistics.geometric_mean(ratios):.2f}x {group}" for group, ratios in groups.items())
    return report.sections(
        "The median round. Times of compiling are Rabbet's / Inductor's.",
        report.markdown([_row(each) for each in comparisons]),
        f"Geometric mean: {', '.join(means)}.",
    )
