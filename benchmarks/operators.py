"""Each operator on its own, beside ONNX Runtime, through Python at one thread."""

import re
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

import rabbet
from benchmarks import machine
from benchmarks.engines import onnxruntime_session
from benchmarks.operator_cases import FAMILIES, Case

SIZES = {"small": 1, "large": 64}
_SECONDS_A_ROUND = 0.004
_DECLARATION = re.compile(r"(\w+)\[([^]]*)] (\w+)(?=,|$)")


@dataclass(frozen=True)
class Timing:
    family: str
    node: str
    size: str
    ours: float
    theirs: float


def _draw(declarations: str, n: int, scale: float = 1) -> dict[str, NDArray[Any]]:
    """An array for each declaration that has no values of its own."""
    rng = np.random.default_rng(0)

    def array(dtype: str, sizes: str) -> NDArray[Any]:
        shape = [n if size == "n" else int(size) for size in sizes.split(", ")]
        if dtype == "float":
            return rng.uniform(scale / 10, scale, shape).astype(np.float32)
        return rng.integers(2 if dtype == "bool" else 8, size=shape).astype(dtype)

    return {name: array(dtype, sizes) for dtype, sizes, name in _DECLARATION.findall(declarations)}


def _model(case: Case) -> bytes:
    header = f'<ir_version: 11, opset_import: ["": {case.opset}, "com.microsoft": 1]>'
    model = onnx.parser.parse_model(f"{header} g ({case.inputs}) => (y) <{case.weights}> {{ {case.node} }}")
    del model.graph.value_info[:]
    drawn = _draw(case.weights, 1, scale=1 / 32)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(drawn[name], name) for name in drawn)
    return bytes(model.SerializeToString())


def _time(call: Callable[[], object]) -> float:
    call()
    start, calls = time.perf_counter(), 0
    while (spent := time.perf_counter() - start) < _SECONDS_A_ROUND:
        call()
        calls += 1
    return spent / calls


def _measure(family: str, case: Case, rounds: int) -> Iterator[Timing]:
    theirs = onnxruntime_session(_model(case), threads=1)
    ours = rabbet.load(_model(case), threads=1, cache_dir="")
    for size, n in SIZES.items():
        feed = _draw(case.inputs, n)
        calls = partial(ours.run, feed), partial(theirs.run, ["y"], feed)
        if family != "random":
            actual, expected = calls[0]()["y"].astype(float), calls[1]()[0].astype(float)
            np.testing.assert_allclose(
                actual, expected, atol=1e-3 * np.abs(expected).max(), err_msg=case.node
            )
        _time(calls[0])
        ours.wait()
        times = zip(*([_time(call) for call in calls] for _ in range(rounds)), strict=True)
        yield Timing(family, case.node, size, *map(statistics.median, times))


def measure_operators(families: Iterable[str], rounds: int) -> list[Timing]:
    with machine.pinned(1):
        return [
            timing
            for family in families
            for case in FAMILIES[family]
            for timing in _measure(family, case, rounds)
        ]
