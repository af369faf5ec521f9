"""Models of one node, and what the tests of the operators do with them."""

import re
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

from text_models import load

MICROSOFT = "com.microsoft"


def documented_operators():
    """The pairs of domain and name in the table of docs/operators.md. The first column is ONNX's."""
    page = (Path(__file__).parents[1] / "docs/operators.md").read_text()
    rows = re.findall(r"^\| (?:`\w+\.cpp`|the \w+) \|(.*)\|(.*)\|$", page, re.MULTILINE)
    return {
        (prefix or domain, name)
        for row in rows
        for domain, cell in zip(["", MICROSOFT], row, strict=True)
        for prefix, name in re.findall(r"(?:([\w.]+)\.)?(\w+)", cell)
    }


def floats(*shape):
    """From NumPy's global generator, which conftest.py seeds for each file and each test."""
    return np.random.uniform(-1, 1, shape).astype("float32")


def integers(low, high, *shape, dtype="int64"):
    return np.random.randint(low, high, shape).astype(dtype)


class Constant:
    """An input that is stored in the model. A plain number or list is one too, as int64 or float32."""

    def __init__(self, value):
        self.array = np.asarray(value)
        if self.array.dtype == "float64" and not isinstance(value, np.ndarray):
            self.array = self.array.astype("float32")


class Node:
    """Arrays among the inputs are fed to the model, with all their sizes open. None leaves one out."""

    def __init__(self, op_type, *inputs, outputs=1, opset=23, **attributes):
        domain, _, name = op_type.rpartition(".")
        names = ["" if value is None else f"x{i}" for i, value in enumerate(inputs)]
        given = {name: value for name, value in zip(names, inputs, strict=True) if name}
        self.feeds = {name: value for name, value in given.items() if isinstance(value, np.ndarray)}
        self.label = "-".join([name, *(f"{key}={value}" for key, value in attributes.items())])
        constants = [
            numpy_helper.from_array((value if isinstance(value, Constant) else Constant(value)).array, name)
            for name, value in given.items()
            if name not in self.feeds
        ]
        results = [f"y{i}" for i in range(outputs)]
        graph = helper.make_graph(
            [helper.make_node(name, names, results, "subject", domain=domain, **attributes)],
            "one node",
            [
                helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), [None] * x.ndim)
                for name, x in self.feeds.items()
            ],
            [helper.make_empty_tensor_value_info(name) for name in results],
            constants,
        )
        imports = [helper.make_opsetid("", opset), helper.make_opsetid(MICROSOFT, 1)]
        self.model = helper.make_model(graph, opset_imports=imports, ir_version=13)

    def __str__(self):
        return self.label

    def run(self):
        return list(load(self.model, threads=1).run(self.feeds).values())

    def run_in_onnx_runtime(self):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(self.model.SerializeToString(), options).run(None, self.feeds)


def assert_close(actual, expected, rtol=1e-5, atol=1e-5):
    """Two lists of arrays, of lists of them, or of None. Only floats of 16 bits or more may differ."""
    for ours, theirs in zip(actual, expected, strict=True):
        if theirs is None:
            assert ours is None
            continue
        if isinstance(theirs, list):
            assert isinstance(ours, list)
            assert_close(ours, theirs, rtol, atol)
            continue
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if ours.dtype.kind in "biuO":
            np.testing.assert_array_equal(ours, theirs)
        elif ours.itemsize == 1:
            np.testing.assert_array_equal(ours.astype("float32"), theirs.astype("float32"))
        else:
            np.testing.assert_allclose(ours.astype("float64"), theirs.astype("float64"), rtol, atol)
