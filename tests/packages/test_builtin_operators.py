"""TopK, NonMaxSuppression and Unique against ONNX Runtime, beyond what ONNX's backend cases hold."""

import numpy as np
import pytest

import rabbet
from arrays import DTYPES, floats, integers
from comparisons import assert_close, assert_same
from node_models import Node
from text_models import load


def detections(batches, classes, count):
    return [5 * floats(batches, count, 4), floats(batches, classes, count).round(1)]


def scalar(value):
    return np.array([value], "float32" if isinstance(value, float) else "int64")


CASES = [
    *(
        Node(
            "TopK", integers(0, 9, 3, 200, 4).astype("float32"), scalar(k), outputs=2, axis=1, largest=largest
        )
        for k in (0, 1, 5, 150, 200)
        for largest in (0, 1)
    ),
    Node("TopK", floats(2, 9), outputs=2, opset=9, k=4),
    Node("TopK", floats(0, 9), [3], outputs=2),
    *(
        Node("NonMaxSuppression", *detections(2, 3, 60), *rest, center_point_box=centred)
        for centred in (0, 1)
        for rest in (
            [],
            [scalar(4)],
            [[2**63 - 1], 0.3],
            [scalar(2**63 - 1), scalar(0.2), scalar(0.5)],
            [[-1]],
            [[9], None, 0.0],
            [[9], 0.5, 2.0],
        )
    ),
    Node("NonMaxSuppression", *detections(1, 2, 0), [5]),
    *(
        Node("Unique", integers(0, 2, 9, 2, 2).astype("float32"), outputs=outputs, sorted=is_sorted, **axis)
        for outputs in (1, 4)
        for is_sorted in (0, 1)
        for axis in ({}, {"axis": 0})
    ),
    Node("Unique", integers(0, 2, 2, 12, 1), outputs=4, axis=-2),
    Node("Unique", floats(0), outputs=4),
]


@pytest.mark.parametrize("node", CASES, ids=str)
def test_matches_onnx_runtime(node):
    assert_close(node.run(), node.run_in_onnx_runtime(), 0, 0)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_is_ordered(dtype):
    x = integers(-100, 100, 50).astype(dtype)
    ascending = np.argsort(x.astype("float32") if dtype.name == "bfloat16" else x, kind="stable")
    values, indices = Node("TopK", x, [50], outputs=2, largest=0).run()
    assert_same(indices, ascending)
    assert_same(values, x[ascending])


def test_nan_is_the_largest_and_the_zeros_are_equal():
    x = np.array([0.0, -np.nan, np.inf, -0.0, np.nan, -np.inf], "float32")
    assert Node("TopK", x, [6], outputs=2).run()[1].tolist() == [1, 4, 2, 0, 3, 5]
    assert Node("Unique", x, outputs=4).run()[3].tolist() == [1, 2, 1, 2]


def test_top_k_runs_in_blocks_with_one_compile_for_every_size_and_k():
    model = load(
        "g (float[n, m] x, int64[1] k) => (float[n, j] y, int64[n, j] i) { y, i = TopK(x, k) }", threads=2
    )
    for rows, length, k in [(3, 10, 2), (33, 4000, 7), (1, 1, 1), (50, 900, 800), (4, 5, 0)]:
        x = floats(rows, length)
        assert_same(model.run({"x": x, "k": scalar(k)})["i"], np.argsort(-x, kind="stable")[:, :k])
    assert (model.stats()["compiles"], model.stats()["slices"]) == (1, 1)


def test_an_output_in_the_middle_may_be_left_out():
    model = load('g (int64[n] x) => (int64[m] counts) { y, "", "", counts = Unique(x) }')
    assert model.run({"x": np.array([7, 3, 7])})["counts"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("node", "error", "message"),
    [
        (Node("TopK", floats(3), [4], outputs=2), rabbet.InvalidInputError, "top 4 of 3"),
        (Node("TopK", floats(3), scalar(-1), outputs=2), rabbet.InvalidInputError, "top -1 of 3"),
        (Node("TopK", floats(3), [1.0], outputs=2), rabbet.InvalidInputError, "one int64 as K"),
        (Node("TopK", floats(3), [1], outputs=2, axis=1), rabbet.InvalidInputError, "axis 1 is out of range"),
        (
            Node("TopK", floats(3), [1], outputs=2, axis=0.5),
            rabbet.InvalidModelError,
            "'axis' has the wrong type",
        ),
        (Node("TopK", floats(3), [1], outputs=2, stable=1), rabbet.UnsupportedError, "attribute 'stable'"),
        (Node("TopK", floats(3), [1], outputs=3), rabbet.UnsupportedError, "output 2"),
        (Node("Unique", floats(3), floats(3)), rabbet.UnsupportedError, "input 1"),
        (Node("NonMaxSuppression", floats(1, 3, 4)), rabbet.InvalidModelError, "'scores' is missing"),
        (
            Node("NonMaxSuppression", floats(1, 3, 4), floats(1, 1, 2)),
            rabbet.InvalidInputError,
            r"not \[1, 3, 4\] and \[1, 1, 2\]",
        ),
        (
            Node("NonMaxSuppression", *detections(1, 1, 3), [1], 1.5),
            rabbet.InvalidInputError,
            "'built-in'.* not 1.5",
        ),
        (
            Node("NonMaxSuppression", *detections(1, 1, 3), center_point_box=2),
            rabbet.InvalidModelError,
            "not 2",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_node_is_refused_by_name(node, error, message):
    with pytest.raises(error, match=f"'subject'.*{message}"):
        node.run()
