"""Leaving out the zeros of a ReLU must change no result."""

import ml_dtypes
import numpy as np
import pytest

from arrays import noise
from oracle import onnx_runtime
from targets import BASELINE
from text_models import load, with_weights

pytestmark = pytest.mark.parametrize("target", [None, BASELINE])


def product(w, then="y = Identity(p)", **options):
    text = f"""g (float[n, {len(w)}] x) => (float[] y) <int64 seven = {{7}}> {{
        r = Relu(x)  p = MatMul(r, w)  {then} }}"""
    model = load(with_weights(text, w=w), **options)
    return lambda x: model.run({"x": x})["y"]


@pytest.mark.parametrize(("depth", "columns"), [(64, 64), (96, 80), (160, 100), (1024, 300), (48, 129)])
def test_rows_of_every_density(depth, columns, target, monkeypatch, capfd):
    monkeypatch.setenv("RABBET_DUMP", "1")
    w = noise(depth, columns)
    run = product(w, target=target, cache_dir="")
    for rows in [0, 1, 2, 3, 7, 200]:
        for shift in [-9, -1.5, 0, 9]:
            x = noise(rows, depth) + shift
            np.testing.assert_allclose(run(x), np.maximum(x, 0).astype(float) @ w, atol=2e-6 * depth)
    assert "past zeros" in capfd.readouterr().err


def test_a_row_does_not_depend_on_its_neighbours(target):
    w, x = noise(256, 256), noise(50, 256) + np.linspace(-2, 3, 50, dtype="float32")[:, None]
    run = product(w, target=target, threads=3)
    np.testing.assert_array_equal(run(x), np.concatenate([run(row[None]) for row in x]))


@pytest.mark.parametrize("special", [np.nan, np.inf])
@pytest.mark.parametrize("where", ["x", "w"])
def test_what_is_not_finite_comes_out_where_the_formula_puts_it(special, where, target):
    factors = {"x": noise(9, 128), "w": noise(128, 128)}
    factors[where][5, 70] = special
    with np.errstate(invalid="ignore"):
        expected = (np.maximum(factors["x"], 0)[:, :, None] * factors["w"]).sum(axis=1)
    np.testing.assert_allclose(product(factors["w"], target=target)(factors["x"]), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("then", "expected"),
    [("y = Gather<axis = 1>(p, seven)", lambda p: p[:, 7]), ("y = Transpose(p)", np.transpose)],
)
def test_views_of_the_result_and_narrow_weights(then, expected, target):
    w, x = noise(256, 384).astype(ml_dtypes.bfloat16).astype("float32"), noise(19, 256)
    actual = product(w, then, target=target)(x)
    np.testing.assert_allclose(actual, expected(np.maximum(x, 0).astype(float) @ w), atol=1e-4)


@pytest.mark.parametrize(("channels", "taps", "stride"), [(32, 1, 1), (96, 3, 2), (512, 3, 1), (64, 2, 1)])
@pytest.mark.parametrize("before", ["a = Conv(x, v)", "a = Tile(x, times)"])
def test_convolutions(channels, taps, stride, before, target):
    text = f"""g (float[n, 1, h, k] x) => (float[] y) <int64[4] times = {{1, {channels}, 1, 1}}> {{
        {before}  r = Relu(a)  y = Conv<pads = [1, 1, 1, 1], strides = [{stride}, {stride}]>(r, w) }}"""
    proto = with_weights(text, v=noise(channels, 1, 1, 1), w=noise(80, channels, taps, taps))
    model, oracle = load(proto, target=target), onnx_runtime(proto)
    for shape in [(2, 1, 7, 9), (1, 1, 1, 1)]:
        feed = {"x": noise(*shape)}
        (expected,) = oracle.run(None, feed)
        np.testing.assert_allclose(model.run(feed)["y"], expected, atol=1e-5 * abs(expected).max())
