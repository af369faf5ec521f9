"""Rewrites that take a shorter way to the same result."""

import math

import numpy as np
import pytest

from arrays import floats
from oracle import onnx_runtime
from text_models import load, with_weights


def test_gelu_is_accurate_on_both_tails():
    model = load("g (float[n] x) => (float[n] y) { y = Gelu(x) }")
    x = np.concatenate([np.linspace(-9, 9, 20000), 10.0 ** np.arange(-30, 39), -(10.0 ** np.arange(39))])
    x = x.astype("float32")
    share = np.array([math.erfc(-float(value) / math.sqrt(2)) / 2 for value in x])
    y = model.run({"x": x})["y"]
    assert abs(y / x.astype(float) - share).max() < 3e-7
    assert not y[x < -6].any()
    special = model.run({"x": np.float32([np.inf, -np.inf, np.nan])})["y"]
    np.testing.assert_array_equal(special, [np.inf, np.nan, np.nan])


@pytest.mark.parametrize("special", [1, np.inf])
@pytest.mark.parametrize("first", [0, 1])
def test_one_hot_rows_pick_rows_of_the_weights(special, first):
    w, classes = floats(5, 20), np.arange(first, first + 5, dtype="float32")
    w[3, 2] = special
    text = """g (float[n, 1] x) => (float[] y) {
        e = Equal(x, classes)  hot = Cast<to = 1>(e)  y = MatMul(hot, w) }"""
    model = load(with_weights(text, w=w, classes=classes))
    x = np.float32([[0], [4], [3], [-1], [5], [2.5], [np.nan], [1e30]])
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(model.run({"x": x})["y"], ((x == classes)[..., None] * w).sum(axis=1))
    assert ("product" in model.explain()) == (special != 1 or first != 0)


@pytest.mark.parametrize(
    "between",
    [
        "b = Relu(a)  c = Conv<pads = [2, 2]>(b, w)",
        "b = LeakyRelu(a)  c = Conv<pads = [4, 4], dilations = [2]>(b, w)",
        "b = Pad(a, pads)  c = Conv(b, w)",
    ],
)
def test_a_fast_convolution_needs_no_copy_of_its_input(between):
    text = f"""g (float[n, 16, t] x) => (float[] y) <int64[6] pads = {{0, 0, 3, 0, 0, 1}}> {{
        a = Conv(x, mix)  {between}  y = Add(a, c) }}"""
    model, feed = with_weights(text, w=floats(16, 16, 5), mix=floats(16, 16, 1)), {"x": floats(2, 16, 37)}
    loaded = load(model)
    expected = onnx_runtime(model).run(None, feed)[0]
    np.testing.assert_allclose(loaded.run(feed)["y"], expected, atol=2e-4)
    # The first product, two transforms, and the products between them.
    assert loaded.explain().count(" chain ") == 4


def test_a_mean_of_whole_numbers_stays_whole():
    model = load("""g (float[n, 49] x, float[49, 1] w) => (float[] y) <float count = {41}> {
        p = MatMul(x, w)  y = Div(p, count) }""")
    x, w = np.arange(500, dtype="float32")[:, None].repeat(49, 1), np.float32(np.arange(49)[:, None] < 41)
    np.testing.assert_array_equal(model.run({"x": x, "w": w})["y"], x[:, :1])
