"""Small models, written in ONNX's text syntax."""

import numpy as np
import onnx
import onnx.parser

import rabbet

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
