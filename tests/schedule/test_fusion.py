"""Fusion, by its effects: the kernels that run, and the memory between them."""

import ml_dtypes
import numpy as np
import pytest

from arrays import normal
from schedule.explained import arena_bytes, kernels
from targets import BASELINE
from text_models import load, with_weights


def test_elementwise_work_and_views_are_one_kernel():
    model = load("""g (float[n, m] a, float[m, n] b) => (float[n, m] y) {
        t = Transpose(b)  s = Add(a, t)  r = Relu(s)  y = Mul(r, s) }""")
    a, b = normal(5, 37), normal(37, 5)
    np.testing.assert_array_equal(model.run({"a": a, "b": b})["y"], np.maximum(a + b.T, 0) * (a + b.T))
    assert len(kernels(model)) == 1
    assert arena_bytes(model) == 0


def test_a_product_takes_its_consumers_into_its_epilogue():
    model = load("""g (float[n, 16] a, float[16, 64] b, float[64] bias) => (float[n, 64] y) {
        p = MatMul(a, b)  s = Add(p, bias)  y = Tanh(s) }""")
    a, b, bias = normal(9, 16), normal(16, 64), normal(64)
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
    q, k, v = (normal(4, 1500, 32) / 2 for _ in range(3))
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
    narrow = normal(500, columns).astype(ml_dtypes.bfloat16).astype(np.float32)
    wide = narrow.copy()
    wide[-1, -1] = np.pi
    x = normal(7, 500)
    results = []
    for weights in (narrow, wide):
        model = with_weights("g (float[n, 500] x) => (float[] y) { y = MatMul(x, weights) }", weights=weights)
        results.append(load(model).run({"x": x})["y"])
        np.testing.assert_allclose(results[-1], x.astype(float) @ weights, atol=1e-4)
    np.testing.assert_array_equal(results[0][:, :-1], results[1][:, :-1])


def test_a_dense_block_grows_in_one_buffer():
    layers = " ".join(
        f"c{i} = Concat<axis = 1>({', '.join(f'f{k}' for k in range(i + 1))})"
        f"  m{i} = ReduceMax(c{i}, one)  f{i + 1} = Sub(f{i}, m{i})"
        for i in range(1, 9)
    )
    model = load(f"""g (float[n, 16] x) => (float[] y) <int64[1] one = {{1}}> {{
        f0 = Sin(x)  f1 = Cos(f0)  {layers}  y = Mul(c8, c8) }}""")
    x = normal(5, 16)
    features = [np.sin(x), np.cos(np.sin(x))]
    for _ in range(7):
        features.append(features[-1] - np.hstack(features).max(1, keepdims=True))
    np.testing.assert_allclose(model.run({"x": x})["y"], np.hstack(features) ** 2, atol=1e-5)
    assert len(kernels(model)) == 9 + 7 + 1


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(
    "outputs", ["float[] c, float[] d, float[] top", "float[] top, float[] a, float[] c"]
)
def test_a_part_of_a_concat_has_other_users(axis, outputs):
    model = load(f"""g (float[n, m] x) => ({outputs}) <int64[1] two = {{2}}> {{
        a = Sin(x)  b = Cos(a)  c = Concat<axis = {axis}>(b, a, a)  d = Concat<axis = {1 - axis}>(a, b)
        top, where = TopK(a, two) }}""")
    x = normal(3, 19)
    a, b = np.sin(x), np.cos(np.sin(x))
    expected = {"a": a, "c": np.concatenate([b, a, a], axis), "d": np.concatenate([a, b], 1 - axis)}
    expected["top"] = -np.sort(-a)[:, :2]
    for name, actual in model.run({"x": x}).items():
        np.testing.assert_allclose(actual, expected[name], atol=1e-6)


def test_the_arena_is_no_larger_than_what_is_alive_at_once():
    """Two wide tensors are never alive together, and two narrow ones lie between them."""
    model = load("""g (float[n, m] x) => (float[] y)
        <int64 down = {0}, int64 across = {1}, int64[2] eight = {1, 8}> {
        tiled = Tile(x, eight)  wide = CumSum(tiled, down)
        shape = Shape(x)  start = Sub(shape, shape)  part = Slice(wide, start, shape)
        first = CumSum(part, across)  second = CumSum(first, down)
        again = Tile(second, eight)  last = CumSum(again, across)  y = CumSum(last, down) }""")
    x = normal(32, 32)
    expected = np.tile(x.cumsum(0).cumsum(1).cumsum(0), 8).cumsum(1).cumsum(0)
    np.testing.assert_allclose(model.run({"x": x})["y"], expected, atol=1e-5 * abs(expected).max())
    assert arena_bytes(model) == 9 * x.nbytes


@pytest.mark.parametrize(("dilation", "copies"), [(1, 0), (2, 1)])
def test_a_pooling_and_a_convolution_of_one_relu_share_its_border(dilation, copies):
    """Dilated, a window may miss the image, and its maximum is then not 0."""
    model = load(f"""g (float[1, 1, h, w] x) => (float[] top, float[] sum)
        <float[1, 1, 2, 2] ones = {{1, 1, 1, 1}}> {{
        r = Relu(x)  sum = Conv<pads = [1, 1, 1, 1]>(r, ones)
        top = MaxPool<kernel_shape = [2, 2], pads = [1, 1, 1, 1], dilations = {[dilation] * 2}>(r) }}""")
    for x in [normal(1, 1, 5, 7), normal(1, 1, 1, 1)]:
        padded = np.pad(np.maximum(x, 0)[0, 0], 1, constant_values=-np.inf)
        windows = np.lib.stride_tricks.sliding_window_view(padded, (dilation + 1,) * 2)
        expected = windows[..., ::dilation, ::dilation].max((2, 3))
        np.testing.assert_array_equal(model.run({"x": x})["top"][0, 0], expected)
    assert len(kernels(model)) == 7 + 5 * copies
