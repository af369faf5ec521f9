"""A node that breaks a rule gives an error that names it and says what was expected."""

import numpy as np
import pytest

import rabbet
from arrays import floats, integers
from node_models import Node

MATRIX = floats(2, 3)
IMAGE = floats(1, 4, 5, 5)
FILTERS = floats(2, 4, 3, 3)

INVALID = [
    (Node("Add", MATRIX), "input 1 is missing"),
    (Node("Add", MATRIX, integers(0, 2, 3)), "float32 and int64"),
    (Node("Add", MATRIX, floats(4)), "[2, 3] and [4] do not broadcast"),
    (Node("Sigmoid", integers(0, 2, 3)), "expected floats"),
    (Node("LeakyRelu", MATRIX, alpha="small"), "expected a float in the attribute 'alpha', not a string"),
    (Node("Gelu", MATRIX, approximate="fast"), "expected one of none, tanh"),
    (Node("Softmax", MATRIX, axis=2), "the axis 2 is out of range for rank 2"),
    (Node("ReduceSum", MATRIX, [1, -1]), "repeated"),
    (Node("ArgMax", floats(0, 3)), "empty"),
    (Node("Reshape", MATRIX, [4, -1]), "cannot reshape [2, 3] to [4, -1]"),
    (Node("Reshape", MATRIX, [-1, -1]), "cannot reshape"),
    (Node("Reshape", MATRIX, [-2, -3]), "cannot reshape"),
    (Node("Reshape", MATRIX, [2**62, 2**62]), "overflows"),
    (Node("Transpose", MATRIX, perm=[0]), "no order"),
    (Node("Squeeze", MATRIX, [0]), "cannot squeeze axis 0 of [2, 3]"),
    (Node("Concat", MATRIX, floats(3, 2), axis=0), "cannot join"),
    (Node("Concat", MATRIX), "'axis' is missing"),
    (Node("Expand", MATRIX, [-1, 3]), "not a possible shape"),
    (Node("Tile", MATRIX, [2]), "repeats of shape [2]"),
    (Node("DepthToSpace", IMAGE, blocksize=0), "positive 'blocksize'"),
    (Node("Slice", MATRIX, [0], [1], [0], [0]), "a step is 0"),
    (Node("Slice", MATRIX, [0, 0], [1]), "differ in length"),
    (Node("Split", MATRIX, [4, -1], axis=1, outputs=2), "cannot split"),
    (Node("Split", MATRIX, axis=1, outputs=2, opset=13), "cannot split"),
    (Node("Pad", MATRIX, [1, 1]), "expected 4 pads"),
    (Node("Pad", MATRIX, [0, -2, 0, -2]), "cannot pad"),
    (Node("Pad", floats(0), [1, 1], mode="edge"), "cannot pad"),
    (Node("Range", 0, 5, 0), "delta is 0"),
    (Node("Range", 0.0, 5.0, 0.0), "delta is 0"),
    (Node("Gather", MATRIX, 2), "the index 2 is out of range for an axis of size 2"),
    (Node("Gather", MATRIX, [0, 1, 2]), "the index 2 is out of range"),
    (Node("Gather", MATRIX, -(2**63)), "out of range"),
    (Node("GatherElements", MATRIX, integers(0, 2, 2, 4)), "reach past"),
    (Node("GatherND", MATRIX, integers(0, 2, 1, 3)), "do not fit"),
    (Node("ScatterND", MATRIX, [[0]], floats(1, 4)), "updates of shape [1, 3], not [1, 4]"),
    (Node("Compress", MATRIX, np.array([False, False, True]), axis=0), "out of range"),
    (Node("MatMul", MATRIX, MATRIX), "cannot multiply [2, 3] by [2, 3]"),
    (Node("Gemm", MATRIX, floats(3, 4), floats(5)), "cannot broadcast"),
    (Node("Einsum", MATRIX, equation="ijk->i"), "does not describe"),
    (Node("Einsum", MATRIX, equation="ij->k"), "not a possible result"),
    (Node("Conv", IMAGE, FILTERS, strides=[0, 1]), "at least 1 in 'strides'"),
    (Node("Conv", IMAGE, FILTERS, pads=[1, 1]), "expected 4 numbers"),
    (Node("Conv", IMAGE, FILTERS, group=2), "do not fit"),
    (Node("Conv", IMAGE, FILTERS, dilations=[3, 1]), "does not fit an axis of size 5"),
    (Node("Conv", IMAGE, FILTERS, floats(3)), "bias of shape [2], not [3]"),
    (Node("Conv", MATRIX, MATRIX), "rank 3 or more"),
    (Node("ConvTranspose", IMAGE, FILTERS), "do not fit"),
    (Node("MaxPool", IMAGE, kernel_shape=[2]), "expected 2 numbers"),
    (Node("MaxUnpool", IMAGE, np.full(IMAGE.shape, 144), kernel_shape=[2, 2]), "out of range"),
    (Node("GroupNormalization", IMAGE, floats(4), floats(4), num_groups=3), "does not divide"),
    (Node("Resize", IMAGE, None, [2.0, 2.0]), "expected 4 scales"),
    (Node("Resize", IMAGE, None, [1, 1, np.nan, 1]), "not a possible scale"),
    (Node("Resize", IMAGE), "either scales or sizes"),
    (Node("Resize", floats(0), None, None, [3]), "cannot resize"),
    (Node("LSTM", floats(5, 2, 3), floats(1, 16, 2), floats(1, 16, 4)), "W of shape [1, 16, 3]"),
    (Node("RNN", floats(5, 1, 3), floats(1, 4, 3), floats(1, 4, 4), None, [6]), "the length 6"),
    (Node("Attention", IMAGE, floats(1, 3, 5, 5), floats(1, 3, 5, 5)), "does not divide"),
]

UNSUPPORTED = [
    (Node("Relu", MATRIX, slope=2.0), "the attribute 'slope'"),
    (Node("Relu", MATRIX, MATRIX), "input 1"),
    (Node("Relu", MATRIX, outputs=2), "output 1"),
    (Node("Add", floats(2, 2), floats(2), broadcast=1, axis=0, opset=6), "the attribute 'axis'"),
    (Node("Cast", MATRIX, to=14), "the element type 14"),
    (Node("Unsqueeze", MATRIX, list(range(11))), "13 axes"),
]


def message_of(node, errors):
    with pytest.raises(errors, match="node 'subject'") as caught:
        node.run()
    return str(caught.value)


@pytest.mark.parametrize(("node", "message"), INVALID, ids=str)
def test_invalid(node, message):
    assert message in message_of(node, (rabbet.InvalidModelError, rabbet.InvalidInputError))


@pytest.mark.parametrize(("node", "message"), UNSUPPORTED, ids=str)
def test_unsupported(node, message):
    assert message in message_of(node, rabbet.UnsupportedError)
