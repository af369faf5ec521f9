"""The three engines behind one interface, each fully optimised.

An engine is named as its module is, and is imported only by a process that uses it.
"""

import itertools
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.workloads import Run, Tensors

SUBJECT = "rabbet"


@dataclass(frozen=True)
class Session:
    run: Run
    """Its outputs stay valid through the next call, but no longer."""
    wait: Callable[[], None] = lambda: None


def load_rabbet(model: Path, threads: int, cache: Path, precision: str = "f32") -> Session:
    import rabbet

    os.environ["RABBET_CACHE_DIR"] = str(cache)
    loaded = rabbet.load(model, threads=threads, precision=precision)
    return Session(loaded.run, loaded.wait)


def onnxruntime_session(model: Path | bytes, threads: int) -> Any:
    import onnxruntime  # type: ignore[import-untyped]

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def load_onnxruntime(
    model: Path, threads: int, _cache: Path | None = None, precision: str = "f32"
) -> Session:
    if precision != "f32":
        raise ValueError(f"it has no {precision} mode on x86")
    session = onnxruntime_session(model, threads)
    names = [output.name for output in session.get_outputs()]
    return Session(lambda feed: dict(zip(names, session.run(names, feed), strict=True)))


def load_openvino(model: Path, threads: int, cache: Path, precision: str = "f32") -> Session:
    import openvino  # type: ignore[import-untyped]

    properties = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": precision,
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,  # Or else it rounds the inputs of 4-bit products to int8.
        "INFERENCE_NUM_THREADS": threads,
        "CACHE_DIR": str(cache),
    }
    compiled = openvino.Core().compile_model(model, "CPU", properties)
    names = [output.any_name for output in compiled.outputs]
    # With two requests in turn nothing is copied: one's outputs can be the other's inputs.
    requests = itertools.cycle([compiled.create_infer_request() for _ in range(2)])

    def run(feed: Tensors) -> Tensors:
        outputs = next(requests).infer(feed, share_inputs=True, share_outputs=True)
        return dict(zip(names, outputs.to_tuple(), strict=True))

    return Session(run)


ENGINES: dict[str, Callable[[Path, int, Path, str], Session]] = {
    SUBJECT: load_rabbet,
    "onnxruntime": load_onnxruntime,
    "openvino": load_openvino,
}
