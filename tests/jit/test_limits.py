"""Graphs and tensors at and past the limits. After a refusal, the model works."""

import numpy as np
import pytest

import rabbet
from text_models import load


def test_concats_nest_to_any_depth():
    nodes = "".join(f" n{i} = Neg(x{i})  x{i + 1} = Concat<axis = 0>(n{i}, x0)" for i in range(5000))
    y = load(f"g (float[n] x0) => (float[] x5000) {{ {nodes} }}").run({"x0": np.float32([1, 2])})["x5000"]
    assert y.tolist() == [1, 2, -1, -2] * 2500 + [1, 2]


@pytest.mark.parametrize("node", ["Reshape", "Expand", "Unsqueeze"])
@pytest.mark.parametrize("rank", [13, 60_000])
def test_too_many_axes(node, rank):
    model = load(f"g (float x, int64[n] list) => (float[] y) {{ y = {node}(x, list) }}")

    def call(count):
        numbers = np.arange(count) if node == "Unsqueeze" else np.ones(count, "int64")
        return model.run({"x": np.float32(1), "list": numbers})["y"]

    with pytest.raises(rabbet.UnsupportedError, match=f"{rank} axes; the limit is 12"):
        call(rank)
    assert call(12).shape == (1,) * 12


@pytest.mark.parametrize(
    ("size", "error", "message"),
    [
        (2**49, rabbet.InvalidInputError, "not a possible shape"),
        (2**40, rabbet.InvalidInputError, "overflows 64 bits"),
        (2**29, rabbet.OutOfMemoryError, f"cannot allocate {2**60} bytes"),
    ],
)
def test_a_tensor_that_no_machine_holds(size, error, message):
    model = load("g (float x, int64[2] shape) => (float[] y) { y = Expand(x, shape) }")
    with pytest.raises(error, match=message):
        model.run({"x": np.float32(1), "shape": np.array([size, size])})
    assert model.run({"x": np.float32(1), "shape": np.array([1, 2])})["y"].tolist() == [[1, 1]]
