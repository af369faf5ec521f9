"""Small models, written in ONNX's text syntax."""

import ml_dtypes
import numpy as np
import onnx
import onnx.parser

import rabbet

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
DTYPES = [np.dtype(name) for name in ["bool", *INTEGERS, "float16", ml_dtypes.bfloat16, "float32", "float64"]]

ADD = "add (float[n] a, float[n] b) => (float[n] sum) { sum = Add(a, b) }"


def parse(text):
    """A graph, followed by any functions of the domain `local`."""
    return onnx.parser.parse_model('<ir_version: 10, opset_import: ["" : 21, "local" : 1]>' + text)


def load(model, **options):
    return rabbet.load((parse(model) if isinstance(model, str) else model).SerializeToString(), **options)


def identity(dtype="float32"):
    """y = x, at any rank."""
    model = parse("identity (float[] x) => (float[] y) { y = Identity(x) }")
    for value in [*model.graph.input, *model.graph.output]:
        value.type.tensor_type.elem_type = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return model


def sample(dtype, shape=(2, 3)):
    """Elements that differ, with both ends of the range of an integer type."""
    array = np.arange(np.prod(shape, dtype=int)).astype(dtype)
    if array.dtype.kind in "iu" and array.size > 1:
        array[:2] = np.iinfo(dtype).min, np.iinfo(dtype).max
    return array.reshape(shape)


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
