"""The node cases of the installed onnx."""

import warnings

import numpy as np
import onnx
from onnx.backend.test.case.node import collect_testcases

with warnings.catch_warnings(action="ignore"):
    CASES = collect_testcases()


def as_value(x):
    """An input or an output of a case, as a model takes and gives it."""
    if x is None or isinstance(x, list):
        return x and [as_value(item) for item in x]
    array = onnx.numpy_helper.to_array(x) if isinstance(x, onnx.TensorProto) else np.asarray(x)
    return array.astype(object) if array.dtype.kind == "U" else array
