"""Large matrix products as workloads: a model of one MatMul whose right operand is a weight."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchmarks import models
from benchmarks.workloads import Tensors, Workload, noise

_STREAM_FLOPS = 50e9


def _write_model(depth: int, columns: int, file: Path) -> None:
    import onnx  # Here, so that it stays out of the engines' peak memory.

    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 17]>
        product (float[rows, {depth}] x) => (float[rows, {columns}] y) {{ y = MatMul(x, w) }}
    """)
    weight = noise(np.random.default_rng(0), depth, columns)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weight, "w"))
    onnx.save(model, file)


def _draw(rows: int, depth: int, columns: int, rng: Generator) -> Iterator[Tensors]:
    feed: Tensors = {"x": noise(rng, rows, depth)}
    for _ in range(round(_STREAM_FLOPS / (2 * rows * depth * columns))):
        yield feed


def _product(rows: int, depth: int, columns: int) -> Workload:
    model = partial(models.cached, f"matmul-{depth}x{columns}.onnx", partial(_write_model, depth, columns))
    return Workload(f"{rows}x{depth}x{columns}", model, partial(_draw, rows, depth, columns))


PRODUCTS = [
    _product(2048, 384, 1536),
    _product(2048, 1536, 384),
    _product(1024, 1024, 1024),
    _product(2048, 2048, 2048),
    _product(512, 4096, 4096),
]
