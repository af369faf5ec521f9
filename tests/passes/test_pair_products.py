"""Paired products must be as good as plain ones, however the factors are scaled."""

import ml_dtypes
import numpy as np
import pytest

from comparisons import assert_close
from node_models import Constant, Node
from targets import IS_ARM
from text_models import load, with_weights

pytestmark = pytest.mark.skipif(IS_ARM, reason="no Arm target pairs products")
RNG = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def _target(monkeypatch):
    monkeypatch.setenv("RABBET_TARGET", "avx512-amd")


def normal(*shape):
    return RNG.standard_normal(shape).astype("float32")


def powers_of_ten(most, *shape):
    return (10.0 ** RNG.uniform(-most, most, shape)).astype("float32")


def product(w, then="y = Identity(p)", **options):
    text = f"""g (float[n, {len(w)}] x) => (float[] y) <int64 seven = {{7}}, int64[3] cube = {{0, -1, 2}}> {{
        p = MatMul(x, w)  {then} }}"""
    model = load(with_weights(text, w=w), **options)
    return lambda x: model.run({"x": x})["y"]


@pytest.mark.parametrize(("depth", "columns"), [(768, 720), (700, 800), (2048, 256)])
@pytest.mark.parametrize("inputs", ["centred", "positive", "outliers"])
def test_the_error_is_like_that_of_a_plain_sum(depth, columns, inputs):
    terms = powers_of_ten(0.7, depth)
    w = normal(depth, columns) * terms[:, None] * powers_of_ten(0.3, columns)
    x = normal(23, depth) * {"outliers": 1 + 300 * (RNG.random((23, depth)) < 0.01)}.get(inputs, 1)
    x = ((abs(x) if inputs == "positive" else x) / terms * powers_of_ten(28, 23, 1)).astype("float32")
    exact = x.astype(float) @ w
    size = np.sqrt(x.astype(float) ** 2 @ w.astype(float) ** 2)
    paired, plain = product(w)(x), product(w, target="avx512")(x)
    assert (paired != plain).any()
    assert np.std((paired - exact) / size) < 2.5 * np.std((plain - exact) / size)
    assert abs((paired - exact) / size).max() < 1e-5


@pytest.mark.parametrize("side", ["inputs", "weights"])
def test_two_large_terms_may_fall_into_one_pair(side):
    """Their product passes through the sum. Each row or column has two such terms, some distance apart."""
    w, x = normal(2048, 768), normal(768, 2048)
    for i, terms in enumerate(x if side == "inputs" else w.T):
        terms[[i, i + (1, 683)[i % 2]]] = 300
    exact = x.astype(float) @ w
    assert abs(product(w)(x) - exact).max() < 1.5e-5 * exact.std()


def test_nan_infinity_and_zero_come_out_where_the_formula_puts_them():
    w, clean = normal(701, 768), normal(12, 701)
    w[:, 5] = w[9] = 0
    x = clean.copy()
    x[0] = 0
    for row, term in enumerate([0, 1, 2, 9, 500, 700], start=1):
        x[row, term] = np.inf
    x[7, [3, 600]] = np.inf, -np.inf
    x[8, 100] = np.nan
    run = product(w)
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(run(x)[:9], (x[:9, :, None] * w).sum(axis=1))
    np.testing.assert_array_equal(run(x)[9:], run(clean)[9:])
    assert not run(clean)[:, 5].any()


@pytest.mark.parametrize("kind", ["banded", "infinite"])
def test_weights_that_would_suffer_are_left_alone(kind):
    w = normal(768, 768)
    if kind == "banded":
        w = np.tril(np.triu(w, -3), 3)
    else:
        w[3, 4] = np.inf
    x = normal(9, 768) * powers_of_ten(6, 768)
    np.testing.assert_array_equal(product(w)(x), product(w, target="avx512")(x))


@pytest.mark.parametrize(
    ("then", "expected"),
    [
        ("y = Gather<axis = 1>(p, seven)", lambda p: p[:, 7]),
        ("y = Transpose(p)", np.transpose),
        ("c = Reshape(p, cube)  y = Transpose<perm = [2, 0, 1]>(c)", lambda p: [p[:, ::2], p[:, 1::2]]),
    ],
)
def test_views_of_the_result(then, expected):
    w, x = normal(700, 768).astype(ml_dtypes.bfloat16).astype("float32"), normal(9, 700)
    np.testing.assert_allclose(product(w, then)(x), expected(x.astype(float) @ w), atol=2e-4)


def test_threads_change_no_bit():
    w, x = normal(700, 768), normal(131, 700)
    np.testing.assert_array_equal(product(w, threads=3)(x), product(w, threads=1)(x))


@pytest.mark.parametrize(("strides", "group"), [([2, 2], 1), ([2, 1], 2)])
def test_convolutions(strides, group):
    w = Constant(normal(320, 200, 3, 3) / 40)
    node = Node("Conv", normal(2, 200 * group, 9, 7), w, strides=strides, group=group, pads=[1] * 4)
    assert_close(node.run(), node.run_in_onnx_runtime(), atol=1e-4)
