"""A network with ResNet-50's structure, a few narrow blocks and random weights."""

import math

import numpy as np
from onnx import TensorProto, helper, numpy_helper


def small_resnet():
    rng = np.random.default_rng(0)
    nodes, weights = [], []

    def node(op_type, *inputs, **attributes):
        nodes.append(helper.make_node(op_type, inputs, [f"v{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def weight(*shape):
        values = rng.normal(scale=math.sqrt(2 / math.prod(shape[1:])), size=shape)
        weights.append(numpy_helper.from_array(values.astype(np.float32), f"w{len(weights)}"))
        return weights[-1].name

    def conv(x, channels, filters, size, stride=1):
        kernel = weight(filters, channels, size, size)
        return node("Conv", x, kernel, weight(filters), pads=[size // 2] * 4, strides=[stride] * 2)

    def bottleneck(x, channels, width, stride):
        y = node("Relu", conv(x, channels, width, 1))
        y = node("Relu", conv(y, width, width, 3, stride))
        shortcut = x if channels == 4 * width else conv(x, channels, 4 * width, 1, stride)
        return node("Relu", node("Add", conv(y, width, 4 * width, 1), shortcut))

    x = node("Relu", conv("image", 3, 16, 7, stride=2))
    x = node("MaxPool", x, kernel_shape=[3, 3], pads=[1] * 4, strides=[2, 2])
    for channels, width, stride in [(16, 16, 1), (64, 16, 1), (64, 40, 2), (160, 40, 1), (160, 64, 2)]:
        x = bottleneck(x, channels, width, stride)
    features = node("Flatten", node("GlobalAveragePool", x))
    logits = node("Gemm", features, weight(10, 256), weight(10), transB=1)

    inputs = [helper.make_tensor_value_info("image", TensorProto.FLOAT, ["batch", 3, "height", "width"])]
    outputs = [helper.make_tensor_value_info(logits, TensorProto.FLOAT, ["batch", 10])]
    graph = helper.make_graph(nodes, "small_resnet", inputs, outputs, weights)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
