"""How much work a stream is: the FLOPs of its contractions, done directly, and the weights that they read.

Sizes can depend on data, so they are read from ONNX Runtime's profile of real calls.
"""

import json
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import onnxruntime  # type: ignore[import-untyped]

from benchmarks.workloads import Tensors, Workload

Shape = list[int]


@dataclass
class Work:
    flops: int = 0
    weight_bytes: int = 0


def count(workload: Workload, seed: int, streams: Iterable[int]) -> list[Work]:
    """The work of each call in these streams. Of the calls with the same input shapes, only one is run."""
    with TemporaryDirectory() as scratch:
        options = onnxruntime.SessionOptions()
        # Folds constants, and fuses nothing into ONNX Runtime's own operators.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.add_session_config_entry("session.disable_prepacking", "1")  # It hides a weight's shape.
        options.log_severity_level = 3
        options.enable_profiling = True
        options.profile_file_prefix = f"{scratch}/profile"
        session = onnxruntime.InferenceSession(workload.model(), options)
        names = list(workload.carried.values()) or [session.get_outputs()[0].name]
        outputs: dict[object, Tensors] = {}
        repeats: Counter[object] = Counter()

        def run(feed: Tensors) -> Tensors:
            shapes = frozenset((name, x.shape) for name, x in feed.items())
            if shapes not in outputs:
                computed = dict(zip(names, session.run(names, feed), strict=True))
                outputs[shapes] = computed if workload.carried else {}
            repeats[shapes] += 1
            return outputs[shapes]

        for index in streams:
            for _ in workload.play(run, workload.stream(seed, index)):
                pass
        calls = _read_profile(Path(session.end_profiling()))
    return [work for work, times in zip(calls, repeats.values(), strict=True) for _ in range(times)]


def _read_profile(file: Path) -> list[Work]:
    calls = [Work()]
    for event in json.loads(file.read_text()):
        node = event["args"]
        if event["name"] == "model_run":  # Logged as a call ends.
            calls.append(Work())
        elif node.get("output_type_shape"):
            inputs, outputs = (
                [shape for typed in node[side] for shape in typed.values()]
                for side in ("input_type_shape", "output_type_shape")
            )
            if products := _multiplications(node["op_name"], inputs, outputs[0]):
                calls[-1].flops += 2 * products
                calls[-1].weight_bytes += int(node["parameter_size"])
    return calls[:-1]


def _multiplications(operator: str, inputs: list[Shape], output: Shape) -> int:
    match operator:
        case "MatMul":
            return math.prod(output) * inputs[0][-1]
        case "Gemm":
            return math.prod(inputs[0]) * output[1]
        case "Conv":
            return math.prod(output) * math.prod(inputs[1][1:])
        case "ConvTranspose":
            return math.prod(inputs[0]) * math.prod(inputs[1][1:])
        case "LSTM" | "GRU" | "RNN":
            return math.prod(inputs[0][:2]) * (math.prod(inputs[1]) + math.prod(inputs[2]))
        case _:
            return 0
