"""The forms of the interface. tests/ops/test_backend_cases.py runs the conformance cases through it."""

import numpy as np
import onnx
import pytest

import rabbet
from arrays import sample
from comparisons import assert_same
from rabbet import onnx_backend
from text_models import ADD, identity, parse

X = sample("float32", (3,))


@pytest.mark.parametrize(
    "inputs", [[X, X], {"b": X, "a": X}, (X, onnx.numpy_helper.from_array(X))], ids=["list", "dict", "proto"]
)
def test_outputs_are_found_by_position_and_by_name(inputs):
    outputs = onnx_backend.prepare(parse(ADD)).run(inputs)
    assert_same(outputs[0], 2 * X)
    assert_same(outputs["sum"], 2 * X)


def test_a_lone_array_is_the_only_input():
    assert_same(onnx_backend.run_model(identity(), X)[0], X)
    with pytest.raises(rabbet.InvalidInputError, match="expected 2 inputs"):
        onnx_backend.run_model(parse(ADD), X)


def test_a_node_runs_at_the_opset_asked_for():
    newest = onnx.helper.make_node("Clip", ["x", "", "max"], ["y"])
    assert_same(onnx_backend.run_node(newest, [X, np.float32(1)])["y"], X.clip(max=1))
    old = onnx.helper.make_node("Clip", ["x"], ["y"], max=1.0)
    assert_same(onnx_backend.run_node(old, [X], opset_version=7)["y"], X.clip(max=1))


def test_only_the_cpu_is_a_device():
    assert onnx_backend.supports_device("CPU")
    assert not onnx_backend.supports_device("CUDA:1")
    with pytest.raises(rabbet.UnsupportedError, match="CUDA"):
        onnx_backend.prepare(parse(ADD), "CUDA")
