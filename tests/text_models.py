"""Small models, written in ONNX's text syntax."""

import ml_dtypes
import numpy as np
import onnx
import onnx.parser

import rabbet

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
DTYPES = [np.dtype(name) for name in ["bool", *INTEGERS, "float16", ml_dtypes.bfloat16, "float32", "float64"]]
SMALL_FLOATS = [
    np.dtype(getattr(ml_dtypes, f"float{name}"))
    for name in ["8_e4m3fn", "8_e4m3fnuz", "8_e5m2", "8_e5m2fnuz", "6_e2m3fn", "6_e3m2fn", "4_e2m1fn"]
]
SMALL_INTEGERS = [np.dtype(getattr(ml_dtypes, name)) for name in ["int4", "uint4", "int2", "uint2"]]
SMALL_DTYPES = [*SMALL_FLOATS, np.dtype(ml_dtypes.float8_e8m0fnu), *SMALL_INTEGERS]

ADD = "add (float[n] a, float[n] b) => (float[n] sum) { sum = Add(a, b) }"


def parse(text):
    """A graph, followed by any functions of the domain `local`."""
    return onnx.parser.parse_model('<ir_version: 10, opset_import: ["" : 21, "local" : 1]>' + text)


def with_weights(text, **weights):
    model = parse(text)
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(array, name) for name, array in weights.items()
    )
    return model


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
