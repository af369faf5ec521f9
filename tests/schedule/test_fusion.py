"""Fusion, by its effects: the kernels that run, and the memory between them."""

import re

import ml_dtypes
import numpy as np
import pytest
from onnx import numpy_helper

from targets import BASELINE
from text_models import load, parse

RNG = np.random.default_rng(0)


def floats(*shape):
    return RNG.standard_normal(shape).astype(np.float32)


def kernels(model):
    """The chain and the kind of each."""
    return re.findall(r"chain (\d+) +(\w+)", model.explain())


def arena_bytes(model):
    return int(re.search(r"arena of (\d+) bytes", model.explain())[1])


def test_elementwise_work_and_views_are_one_kernel():
    model = load("""g (float[n, m] a, float[m, n] b) => (float[n, m] y) {
        t = Transpose(b)  s = Add(a, t)  r = Relu(s)  y = Mul(r, s) }""")
    a, b = floats(5, 37), floats(37, 5)
    np.testing.assert_array_equal(model.run({"a": a, "b": b})["y"], np.maximum(a + b.T, 0) * (a + b.T))
    assert len(kernels(model)) == 1
    assert arena_bytes(model) == 0


def test_a_product_takes_its_consumers_into_its_epilogue():
    model = load("""g (float[n, 16] a, float[16, 64] b, float[64] bias) => (float[n, 64] y) {
        p = MatMul(a, b)  s = Add(p, bias)  y = Tanh(s) }""")
    a, b, bias = floats(9, 16), floats(16, 64), floats(64)
    np.testing.assert_allclose(
        model.run({"a": a, "b": b, "bias": bias})["y"], np.tanh(a @ b + bias), atol=1e-5
    )
    assert [kind for _, kind in kernels(model)] == ["product"]


def test_attention_never_stores_its_scores():
    model = load(
        """g (float[h, n, 32] q, float[h, n, 32] k, float[h, n, 32] v) => (float[h, n, 32] y) {
        t = Transpose<perm=[0, 2, 1]>(k)  s = MatMul(q, t)  p = Softmax(s)  y = MatMul(p, v) }""",
        threads=1,
    )
    q, k, v = (floats(4, 1500, 32) / 2 for _ in range(3))
    weights = np.exp(q @ k.swapaxes(1, 2))
    expected = weights / weights.sum(-1, keepdims=True) @ v
    np.testing.assert_allclose(model.run({"q": q, "k": k, "v": v})["y"], expected, atol=1e-5)
    assert arena_bytes(model) < weights.nbytes / 10


def test_a_long_sum_keeps_its_precision():
    model = load("g (float[n, m] x) => (float[] y) { a = Constant<value_ints=[0]>()  y = ReduceSum(x, a) }")
    x = np.full((1_000_000, 4), 0.1, np.float32)
    np.testing.assert_allclose(model.run({"x": x})["y"], x.sum(0, dtype=float, keepdims=True), rtol=1e-4)


@pytest.mark.parametrize("target", ["", BASELINE])
@pytest.mark.parametrize("columns", [256, 144, 300])
def test_weights_that_fit_bfloat16_give_the_same_bits_as_those_that_just_do_not(columns, target, monkeypatch):
    monkeypatch.setenv("RABBET_TARGET", target)
    narrow = floats(500, columns).astype(ml_dtypes.bfloat16).astype(np.float32)
    wide = narrow.copy()
    wide[-1, -1] = np.pi
    x = floats(7, 500)
    results = []
    for weights in (narrow, wide):
        model = parse("g (float[n, 500] x) => (float[] y) { y = MatMul(x, weights) }")
        model.graph.initializer.append(numpy_helper.from_array(weights, "weights"))
        results.append(load(model).run({"x": x})["y"])
        np.testing.assert_allclose(results[-1], x.astype(float) @ weights, atol=1e-4)
    np.testing.assert_array_equal(results[0][:, :-1], results[1][:, :-1])
