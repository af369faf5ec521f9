"""Hot sizes are compiled again, and neither that nor the number of threads changes a bit."""

import numpy as np
import pytest

from arrays import noise
from jit.layer import check, feed, layer
from text_models import load


def heat(model, inputs, calls=80):
    for _ in range(calls):
        outputs = model.run(inputs)
    model.wait()
    return outputs


def test_each_signature_that_takes_over_is_specialised():
    model = load(layer())
    for count, rows in enumerate((5, 9), start=1):
        heat(model, feed(rows=rows), calls=200)
        assert f"x.shape[0] = {rows}," in model.explain()
        assert check(model, rows=rows).stats()["specializations"] == count
    assert check(model, rows=6).stats()["compiles"] == 1


def test_a_long_history_does_not_delay_a_specialisation():
    model = load(layer())
    mixed = [feed(rows=rows) for rows in (2, 3, 4)]
    for count, rows in enumerate((5, 9), start=1):
        heat(model, feed(rows=rows), calls=200)
        assert model.stats()["specializations"] == count
        for inputs in mixed * 1000:
            model.run(inputs)
    heat(model, feed(rows=7), calls=200)
    heat(model, feed(rows=8), calls=400)
    assert model.stats()["specializations"] == 4


def test_nothing_is_specialised_if_it_is_turned_off_or_no_size_is_open():
    fixed = load("g (float[4] x) => (float[4] y) { y = Exp(x) }")
    for model, inputs in [(load(layer(), specialize=False), feed()), (fixed, {"x": noise(4)})]:
        heat(model, inputs)
        assert model.stats()["specializations"] == 0


# For each body, the shapes of x and z as functions of one size.
BODIES = {
    "product": ("y = MatMul(x, z)", lambda n: [(n, 3 * n), (3 * n, n + 5)]),
    "attention": (
        "t = Transpose<perm = [0, 2, 1]>(z)  s = MatMul(x, t)  p = Softmax(s)  y = MatMul(p, z)",
        lambda n: [(2, n, 16), (2, n + 3, 16)],
    ),
    "whole sum": ("p = Mul(x, z)  y = ReduceSum(p)", lambda n: [(n, 20 * n)] * 2),
    "column means": ("p = Tanh(x)  y = ReduceMean(p, zero)", lambda n: [(9 * n, n), (1,)]),
    "normalisation": ("y = LayerNormalization(x, z)", lambda n: [(n, 4 * n + 1), (4 * n + 1,)]),
    "convolution": ("y = Conv<pads = [1, 1, 1, 1]>(x, z)", lambda n: [(1, 8, n, 19), (24, 8, 3, 3)]),
    "arithmetic": (
        "a = Mul(x, z)  b = Add(a, x)  c = Erf(b)  y = Div(c, z)",
        lambda n: [(n, 7 * n), (1, 7 * n)],
    ),
    "after a cut": ("m = Greater(x, z)  k = Compress(x, m)  y = ReduceL2(k)", lambda n: [(n * n,), ()]),
}


@pytest.mark.parametrize(("body", "shapes"), BODIES.values(), ids=BODIES)
@pytest.mark.parametrize("size", [1, 3, 150])
def test_the_bits_depend_on_the_inputs_alone(body, shapes, size):
    def inputs(n):
        return {
            name: noise(*shape) + np.float32(i)
            for i, (name, shape) in enumerate(zip("xz", shapes(n), strict=True))
        }

    text = f"g (float[] x, float[] z) => (float[] y) <int64[1] zero = {{0}}> {{ {body} }}"
    model = load(text, threads=1, cache_dir="")
    expected = model.run(inputs(size))["y"].tobytes()

    heat(model, inputs(size))
    assert model.stats()["specializations"] > 0
    assert model.run(inputs(size))["y"].tobytes() == expected

    for threads, first_size in [(2, 40), (3, 2)]:
        other = load(text, threads=threads, cache_dir="")
        other.run(inputs(first_size))
        assert other.run(inputs(size))["y"].tobytes() == expected
