"""A sum over the rows of a product is taken before the product."""

import re

import numpy as np
import pytest

from arrays import normal
from comparisons import assert_close
from oracle import onnx_runtime
from text_models import load, with_weights

LINEAR = "p = Conv(x, w, b)"
POOL = "AveragePool<kernel_shape = [3, 2], strides = [3, 2]>"
CASES = {
    "pooled": f"{LINEAR}  y = {POOL}(p)",
    "residual": f"{LINEAR}  s = Add(x, p)  y = {POOL}(s)",
    "two products": f"{LINEAR}  q = Conv(x, v)  s = Add(p, q)  y = GlobalAveragePool(s)",
    "window": "p = Conv<pads = [1, 1, 1, 1], strides = [2, 2]>(x, wide, b)  y = GlobalAveragePool(p)",
    "gate": f"{LINEAR}  m = GlobalAveragePool(p)  y = Mul(p, m)",
    "across columns": f"{LINEAR}  y = ReduceSum(p, one)",
    "rows of a matrix": "t = Transpose<perm = [0, 2, 3, 1]>(x)  p = MatMul(t, matrix)  y = ReduceSum(p, one)",
}


def graph(case, **changes):
    weights = {"w": normal(32, 32, 1, 1), "v": normal(32, 32, 1, 1), "wide": normal(32, 32, 3, 3)}
    weights |= {"b": normal(32), "matrix": normal(32, 48), "one": np.array([1])}
    return with_weights(f"g (float[n, 32, m, k] x) => (float[] y) {{ {CASES[case]} }}", **weights | changes)


@pytest.mark.parametrize("case", CASES)
def test_the_result_is_the_same(case):
    proto = graph(case)
    model = load(proto)
    for shape in [(2, 32, 7, 9), (1, 32, 3, 2)]:
        feeds = {"x": normal(*shape)}
        assert_close(model.run(feeds).values(), onnx_runtime(proto).run(None, feeds), atol=2e-4)


def test_each_window_is_multiplied_once(monkeypatch, capfd):
    monkeypatch.setenv("RABBET_DUMP", "1")
    load(graph("residual"), cache_dir="").run({"x": normal(2, 32, 7, 9)})
    (shape,) = re.findall(r"float32(\[.*?\]) = contract", capfd.readouterr().err.split("==== rewritten")[1])
    assert "// 3" in shape
    assert "// 2" in shape


def test_an_infinite_weight_still_meets_each_sign():
    w = normal(32, 32, 1, 1)
    w[5, 0] = np.inf
    x = normal(1, 32, 3, 2)
    x[0, 0] = [[1, -2], [3, 4], [5, 6]]
    y = load(graph("pooled", w=w)).run({"x": x})["y"]
    assert np.isnan(y).ravel().nonzero()[0].tolist() == [5]
