"""The passes look beneath the factors of a product, whatever lies there."""

import numpy as np
import pytest

from targets import IS_ARM
from text_models import load, with_weights


def test_a_border_around_a_literal():
    text = """g (float[n, 4] x) => (float[] y) <int64[2] half = {2, 32}> {
        zeros = ConstantOfShape(half)  ones = ConstantOfShape<value = float[1] {1}>(half)
        w = Concat<axis = 0>(zeros, ones)  y = MatMul(x, w) }"""
    assert (load(text, precision="bf16").run({"x": np.ones((3, 4), "float32")})["y"] == 2).all()


@pytest.mark.skipif(IS_ARM, reason="no Arm target pairs products")
def test_weights_that_are_reached_along_many_paths(monkeypatch):
    monkeypatch.setenv("RABBET_TARGET", "avx512-amd")
    steps = " ".join(f"w{i + 1} = Max(w{i}, w{i})" for i in range(40))
    text = f"g (float[n, 1024] x) => (float[] y) {{ {steps}  y = MatMul(x, w40) }}"
    model = load(with_weights(text, w0=np.ones((1024, 512), "float32")))
    np.testing.assert_allclose(model.run({"x": np.ones((8, 1024), "float32")})["y"], 1024, rtol=1e-5)


@pytest.mark.parametrize("precision", ["f32", "bf16"])
def test_a_factor_beneath_a_long_chain_of_views(precision):
    steps = " ".join(f"x{i + 1} = Transpose(x{i})" for i in range(30_000))
    text = f"g (float[n, 16] x0) => (float[] y) {{ {steps}  y = MatMul(x30000, w) }}"
    model = load(with_weights(text, w=np.eye(16, dtype="float32")), precision=precision)
    x = np.arange(48, dtype="float32").reshape(3, 16)
    np.testing.assert_array_equal(model.run({"x0": x})["y"], x)
