"""What the JIT costs around a call: overheads.cpp's figures, and a call from Python beside ONNX Runtime's."""

import json
import statistics
import subprocess
import timeit
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import machine, models
from benchmarks.engines import onnxruntime_session
from benchmarks.workloads import WORKLOADS

_PROGRAM = machine.BUILD / "bin/rabbet_overheads"
_CALLS = 20_000


@dataclass(frozen=True)
class Overhead:
    name: str
    value: float
    unit: str
    most: float | None = None


def _write_add_relu(file: Path) -> None:
    import onnx  # Here, so that it stays out of the engines' peak memory.

    text = """
        <ir_version: 8, opset_import: ["": 17]>
        add_relu (float[n] a, float[n] b) => (float[n] y) { sum = Add(a, b)  y = Relu(sum) }
    """
    onnx.save(onnx.parser.parse_model(text), file)


def _from_cpp(add_relu: Path, rounds: int) -> list[Overhead]:
    flags = ["--benchmark_format=json", f"--benchmark_repetitions={rounds}"]
    runs = json.loads(subprocess.check_output([_PROGRAM, add_relu, WORKLOADS["query"].model(), *flags]))

    def median(name: str, key: str = "real_time") -> float:
        own = [run for run in runs["benchmarks"] if run["name"].startswith(name)]
        return float(statistics.median(run[key] for run in own if run["run_type"] == "iteration"))

    new, recent = (100 * median(name, "added") for name in ("new_shape", "recent_shape"))
    return [
        Overhead("guard check, Add + Relu", median("guard/add_relu"), "ns", 20),
        Overhead("guard check, MiniLM", median("guard/minilm"), "ns", 20),
        Overhead("MiniLM, a new shape over the last call's", new, "%"),
        Overhead("a recent shape over the last call's", recent, "%"),
        Overhead("a new shape over a recent one", new - recent, "%", 2),
        Overhead("Add + Relu from C++", median("call/add_relu"), "ns", 250),
    ]


def _from_python(add_relu: Path, rounds: int) -> list[Overhead]:
    """Each engine is called directly, as the wrappers in engines.py would cost as much as the call."""
    import rabbet

    feed = {name: np.ones(16, np.float32) for name in "ab"}
    calls = [
        partial(rabbet.load(add_relu, threads=1, cache_dir="").run, feed),
        partial(onnxruntime_session(add_relu, threads=1).run, ["y"], feed),
    ]
    _warm_up, *times = (
        [1e9 * timeit.timeit(call, number=_CALLS) / _CALLS for call in calls] for _ in range(1 + rounds)
    )
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    return [
        Overhead("Add + Relu from Python", ours, "ns"),
        Overhead("the same in ONNX Runtime", theirs, "ns"),
        Overhead("Rabbet's time, as a share of that", 100 * ours / theirs, "%", 40),
    ]


def measure_overheads(rounds: int) -> list[Overhead]:
    add_relu = models.cached("add-relu.onnx", _write_add_relu)
    with machine.pinned(1):
        return _from_cpp(add_relu, rounds) + _from_python(add_relu, rounds)
