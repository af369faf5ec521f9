"""Whether an engine's results are right, with ONNX Runtime as the judge."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from benchmarks.engines import load_onnxruntime
from benchmarks.workloads import Run, Tensors, Workload

F64_TOLERANCE = 4
CHECKED_CALLS = 32


@dataclass(frozen=True)
class Accuracy:
    error: float
    """The largest difference from ONNX Runtime, as a share of the largest value of that output."""
    tolerance: float
    f64_ratio: float | None = None
    """Where `error` is over the tolerance: the distance from an f64 run, over ONNX Runtime's distance."""

    @property
    def passed(self) -> bool:
        return self.error <= self.tolerance or (
            self.f64_ratio is not None and self.f64_ratio <= F64_TOLERANCE
        )


def relative_error(pairs: Iterable[tuple[Tensors, Tensors]]) -> float:
    """Compares (actual, expected) outputs over a stream. A wrong shape or a value that is not finite is an
    infinite error."""
    difference: dict[str, float] = {}
    largest: dict[str, float] = {}
    for actual, expected in pairs:
        for name, wanted in expected.items():
            if actual[name].shape != wanted.shape or not np.isfinite([actual[name], wanted]).all():
                return np.inf
            difference[name] = float(np.abs(actual[name] - wanted).max(initial=difference.get(name, 0)))
            largest[name] = float(np.abs(wanted).max(initial=largest.get(name, np.finfo(np.float32).tiny)))
    return max(difference[name] / largest[name] for name in difference)


def reference_calls(workload: Workload, seed: int) -> list[tuple[Tensors, Tensors]]:
    """The feeds and ONNX Runtime's outputs for the start of a stream."""
    reference = load_onnxruntime(workload.model(), threads=1)
    return list(itertools.islice(workload.play(reference.run, workload.stream(seed)), CHECKED_CALLS))


def check(workload: Workload, run: Run, seed: int) -> Accuracy:
    calls = reference_calls(workload, seed)
    error = relative_error((run(feed), expected) for feed, expected in calls)
    if error <= workload.tolerance or error == np.inf:
        return Accuracy(error, workload.tolerance)
    # The model may amplify rounding. An f64 run is slow, so only the worst call gets one.
    feed, expected = max(calls, key=lambda call: relative_error([(run(call[0]), call[1])]))
    exact = run_in_f64((workload.unquantised or workload.model)(), feed)
    ours, theirs = relative_error([(run(feed), exact)]), relative_error([(expected, exact)])
    return Accuracy(error, workload.tolerance, ours / theirs if 0 < theirs < np.inf else np.inf)


def run_in_f64(file: Path, feed: Tensors) -> Tensors:
    model = onnx.load(file)
    for graph in _graphs(model.graph):
        _widen(graph)
    wide = {name: x.astype(np.float64) if x.dtype == np.float32 else x for name, x in feed.items()}
    evaluator = ReferenceEvaluator(model)
    return dict(zip(evaluator.output_names, evaluator.run(None, wide), strict=True))


def _graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from _graphs(attribute.g)


def _widen(graph: onnx.GraphProto) -> None:
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    for attribute in attributes:
        if attribute.name in ("to", "dtype") and attribute.i == onnx.TensorProto.FLOAT:
            attribute.i = onnx.TensorProto.DOUBLE
    for tensor in [*graph.initializer, *(attribute.t for attribute in attributes)]:
        if tensor.data_type == onnx.TensorProto.FLOAT:
            values = onnx.numpy_helper.to_array(tensor).astype(np.float64)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values, tensor.name))
