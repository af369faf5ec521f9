"""Scans and scatters keep their order where they take vectors, and a concat may nest to any depth."""

import numpy as np
import pytest

from arrays import floats, integers
from comparisons import assert_same
from node_models import Node
from text_models import load


@pytest.mark.parametrize("width", [5, 16, 37])
@pytest.mark.parametrize("dtype", ["float32", "int64", "uint8"])
def test_a_scan_across_rows(width, dtype):
    x = integers(0, 9, 3, 7, width, dtype=dtype)
    assert_same(Node("CumSum", x, 1).run()[0], x.cumsum(1, dtype))


@pytest.mark.parametrize("width", [5, 16, 37])
@pytest.mark.parametrize("reduction", ["none", "add"])
def test_a_scatter_of_rows_that_repeat(width, reduction):
    expected, rows, updates = floats(4, width), integers(0, 4, 20, 1), floats(20, width)
    [y] = Node("ScatterND", expected, rows, updates, reduction=reduction).run()
    for [row], update in zip(rows, updates, strict=True):
        expected[row] = update + (expected[row] if reduction == "add" else 0)
    assert_same(y, expected)


def test_concats_within_concats():
    nodes = "".join(f" x{i + 1} = Concat <axis = 0> (x{i}, x0)" for i in range(1000))
    x = floats(3)
    assert_same(
        load(f"g (float[n] x0) => (float[] x1000) {{ {nodes} }}").run({"x0": x})["x1000"], np.tile(x, 1001)
    )
