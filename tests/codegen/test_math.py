"""The error bounds that src/schedule/loop/math.hpp states."""

import math

import numpy as np
import pytest

from text_models import load

FUNCTIONS = {
    "Exp": (np.exp, 2),
    "Log": (np.log, 2),
    "Sin": (np.sin, 2),
    "Cos": (np.cos, 2),
    "Tanh": (np.tanh, 7),
    "Erf": (np.vectorize(math.erf), 5),
}
SPECIALS = np.array([0, -0.0, np.inf, -np.inf, np.nan, 1e-45, 3.4e38, -3.4e38, 88.72, -103.9], np.float32)


@pytest.mark.parametrize("target", ["", "avx2"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_error_bound_holds_over_the_whole_range(name, target, monkeypatch):
    monkeypatch.setenv("RABBET_TARGET", target)
    exact, bound = FUNCTIONS[name]
    spread = np.arange(0, 2**32, 16_411).astype(np.uint32).view(np.float32)
    x = np.concatenate([spread, np.linspace(-12, 12, 200_001, dtype=np.float32), SPECIALS])
    actual = load(f"g (float[n] x) => (float[n] y) {{ y = {name}(x) }}").run({"x": x})["y"]
    with np.errstate(all="ignore"):
        expected = exact(x.astype(np.float64))
        rounded = expected.astype(np.float32)
    finite = np.isfinite(rounded)
    np.testing.assert_array_equal(actual[~finite], rounded[~finite])
    assert (abs(actual[finite] - expected[finite]) / np.spacing(abs(rounded[finite]))).max() <= bound


def test_erf_has_its_last_bit_right_where_gelu_depends_on_it():
    x = np.linspace(-6, -2, 100_001, dtype=np.float32)
    actual = load("g (float[n] x) => (float[n] y) { y = Erf(x) }").run({"x": x})["y"]
    assert abs(actual - FUNCTIONS["Erf"][0](x.astype(np.float64))).max() <= 2**-24
    assert actual.min() == -1
