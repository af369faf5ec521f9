"""A sample of what `./dev math` checks in full."""

import numpy as np
import pytest

from codegen.math_errors import BOUNDS, TARGETS, errors, exact, model_of
from node_models import Node

SPECIALS = np.array([0, -0.0, np.inf, -np.inf, np.nan, 1e-45, 3.4e38, -3.4e38, 88.72, -103.9], np.float32)
# Found in full.
WORST = np.float32([5.1997986, 1.2724477, 2830.0586, 1.03586963e09, 8.438959, 0.013806623, 1.0122285])


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", BOUNDS)
def test_the_error_bound_holds_over_the_whole_range(name, target):
    spread = np.arange(0, 2**32, 16_411).astype(np.uint32).view(np.float32)
    x = np.concatenate([spread, np.linspace(-12, 12, 200_001, dtype=np.float32), SPECIALS, WORST])
    assert errors(model_of(name, target).run({"x": x})["y"], exact(name, x)).max() <= BOUNDS[name]


def test_errors_are_counted_in_units_in_the_last_place():
    actual = np.float32([1 + 2**-22, 2**-149, np.inf, np.nan, np.nan, 1, np.inf, 3e38])
    expected = np.float64([1, 0, 1e39, np.nan, 1, np.nan, 1, np.inf])
    assert list(errors(actual, expected)) == [2, 1, 0, 0, np.inf, np.inf, np.inf, np.inf]


def test_erf_has_its_last_bit_right_where_gelu_depends_on_it():
    x = np.linspace(-6, -2, 100_001, dtype=np.float32)
    actual = model_of("Erf", "").run({"x": x})["y"]
    assert abs(actual - exact("Erf", x)).max() <= 2**-24
    assert actual.min() == -1


def test_a_remainder_is_exact():
    rng = np.random.default_rng(0)
    spread = rng.integers(2**32, size=(2, 50_000), dtype=np.uint32).view(np.float32)
    near = np.float32(rng.standard_normal((2, 50_000)) * 2.0 ** rng.integers(-16, 16, (2, 50_000)))
    x, y = np.hstack([spread, near, np.reshape(np.meshgrid(SPECIALS, SPECIALS), (2, -1))])
    [actual] = Node("Mod", x, y, fmod=1).run()
    with np.errstate(all="ignore"):
        expected = np.fmod(x, y)
    np.testing.assert_array_equal(actual, expected)
    assert (np.signbit(actual) == np.signbit(expected))[~np.isnan(expected)].all()
