"""Results as Markdown tables and as JSON."""

import dataclasses
import json
import statistics
import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING

from benchmarks.engines import SUBJECT
from benchmarks.measure import EngineResult, Result, Settings
from benchmarks.overheads import Overhead

if TYPE_CHECKING:
    from benchmarks.operators import Timing

Row = dict[str, str]
_NOTHING = "-"


def workloads(results: list[Result]) -> str:
    return sections(
        "Mean time of a call. A speed-up is against the faster peer: the median round, and the range.",
        _table(results, _time_row),
        _geometric_means(results),
        "Start-up with a cold cache / with a warm cache / peak memory of the process.",
        _table(results, lambda result: {name: _footprint(e) for name, e in result.engines.items()}),
        _notes(results),
    )


def matmul(results: list[Result]) -> str:
    return sections(
        "GFLOP/s of rows x depth x columns in the median round, and their share of the measured FMA peak.",
        _table(results, _peak_row),
        _notes(results),
    )


def overheads(figures: list[Overhead]) -> str:
    def row(figure: Overhead) -> Row:
        most = _NOTHING if figure.most is None else f"{figure.most:g} {figure.unit}"
        return {"overhead": figure.name, "measured": f"{figure.value:.1f} {figure.unit}", "most": most}

    return sections("The median round, on one CPU.", markdown([row(figure) for figure in figures]))


def operators(timings: "list[Timing]") -> str:
    def speedup(family: str, size: str) -> str:
        ratios = [t.theirs / t.ours for t in timings if (t.family, t.size) == (family, size)]
        return f"{statistics.geometric_mean(ratios):.1f}x ({min(ratios):.1f}-{max(ratios):.1f})"

    families = dict.fromkeys(timing.family for timing in timings)
    sizes = dict.fromkeys(timing.size for timing in timings)
    losses = [
        f"- {t.node}, {t.size}: {_duration(t.ours)} against {_duration(t.theirs)}"
        for t in timings
        if t.ours > t.theirs
    ]
    return sections(
        "Speed-up over ONNX Runtime: the geometric mean of a family's cases, and the range.",
        markdown(
            [{"family": family} | {size: speedup(family, size) for size in sizes} for family in families]
        ),
        "\n".join(losses),
    )


def as_json(results: list[Result], settings: Settings) -> str:
    rows = [dataclasses.asdict(result) | {"speedups": result.speedups()} for result in results]
    return json.dumps({"settings": dataclasses.asdict(settings), "results": rows}, indent=2)


def _time_row(result: Result) -> Row:
    ratios = result.speedups()
    return _per_engine(result, lambda times: _duration(statistics.fmean(times))) | {
        "limit": _duration(result.limit),
        "speed-up": median_and_range(ratios) if ratios else _NOTHING,
        "least": f"{result.least_speedup:g}x",
        "error": f"{result.accuracy.error:.0e}" if result.accuracy else _NOTHING,
    }


def _peak_row(result: Result) -> Row:
    def share(times: list[float]) -> str:
        rate = (result.flops or 0) / statistics.median(times)
        return f"{rate / 1e9:.0f} ({rate / result.fma_peak:.0%})"

    return _per_engine(result, share) | {"peak": f"{result.fma_peak / 1e9:.0f}"}


def _per_engine(result: Result, cell: Callable[[list[float]], str]) -> Row:
    blank = {name: "fails" if engine.failure else _NOTHING for name, engine in result.engines.items()}
    return blank | {name: cell(times) for name, times in result.call_times().items()}


def _footprint(engine: EngineResult) -> str:
    if engine.peak_memory is None:
        return _NOTHING
    return f"{_duration(engine.cold_start)} / {_duration(engine.warm_start)} / {engine.peak_memory >> 20} MiB"


def _geometric_means(results: list[Result]) -> str:
    lines = []
    for threads in sorted({result.threads for result in results}):
        runs = [result.speedups() for result in results if result.threads == threads]
        if medians := [statistics.median(ratios) for ratios in runs if ratios]:
            mean = statistics.geometric_mean(medians)
            over = f"{len(medians)} of {len(runs)} workloads"
            lines.append(f"Geometric mean at {threads} thread(s), over {over}: {mean:.2f}x")
    return "\n".join(lines)


def _notes(results: list[Result]) -> str:
    notes = []
    for result in results:
        where = f"{result.workload} at {result.threads} thread(s)"
        if result.dropped_rounds:
            notes.append(f"{where}: {result.dropped_rounds} round(s) dropped, as the CPUs shared a core.")
        if result.accuracy and result.accuracy.f64_ratio is not None:
            ratio = result.accuracy.f64_ratio
            notes.append(f"{where}: {SUBJECT} is {ratio:.1f}x as far from an f64 run as ONNX Runtime is.")
        for name, engine in result.engines.items():
            if engine.failure:
                notes.append(f"{result.workload}: {name} fails. {textwrap.shorten(engine.failure, 400)}")
    return "\n".join(f"- {note}" for note in dict.fromkeys(notes))


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return _NOTHING
    if seconds < 0:
        return "below 0"
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "us")
    return f"{seconds * scale:.3g} {unit}"


def _table(results: list[Result], make_row: Callable[[Result], Row]) -> str:
    return markdown([{"workload": r.workload, "threads": str(r.threads)} | make_row(r) for r in results])


def median_and_range(ratios: list[float]) -> str:
    return f"{statistics.median(ratios):.2f}x ({min(ratios):.2f}-{max(ratios):.2f})"


def markdown(rows: list[Row]) -> str:
    widths = {title: max(len(title), *(len(row[title]) for row in rows)) for title in rows[0]}
    header = [{title: title for title in widths}, {title: "-" * width for title, width in widths.items()}]
    return "\n".join(
        "| " + " | ".join(row[title].ljust(width) for title, width in widths.items()) + " |"
        for row in header + rows
    )


def sections(*sections: str) -> str:
    return "\n\n".join(filter(None, sections))
