"""A small anchor-free detector with its post-processing in the graph."""

import numpy as np

from comparisons import assert_same
from oracle import onnx_runtime
from text_models import load, with_weights

DETECTOR = """
detector (float[1, 3, h, w] image) => (float[n, 4] boxes, float[n] scores, int64[n] labels)
<int64[1] zero = {0}, int64[1] one = {1}, int64[1] most = {50}, int64[1] per_class = {10},
 int64 second = {1}, int64 third = {2}, int64 fourth = {3}, int64 start = {0}, float stride = {8},
 float overlap = {0.4}, float least = {0.6}, int64[3] by_cell = {1, 7, -1}, int64[3] parts = {2, 2, 3},
 int64[3] grid = {1, 1, -1}>
{
    c1 = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(image, w1)
    r1 = Relu(c1)
    c2 = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(r1, w2)
    r2 = Relu(c2)
    head = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(r2, w3)
    cells = Reshape(head, by_cell)
    offsets, log_sizes, logits = Split<axis = 1>(cells, parts)

    shape = Shape(head)
    rows = Gather(shape, third)
    columns = Gather(shape, fourth)
    count = Mul(rows, columns)
    cell = Range(start, count, second)
    column = Mod(cell, columns)
    row = Div(cell, columns)
    xs = Reshape(column, grid)
    ys = Reshape(row, grid)
    positions = Concat<axis = 1>(xs, ys)
    corners = Cast<to = 1>(positions)
    centres = Add(corners, offsets)
    sizes = Exp(log_sizes)
    in_cells = Concat<axis = 1>(centres, sizes)
    in_pixels = Mul(in_cells, stride)
    all_boxes = Transpose<perm = [0, 2, 1]>(in_pixels)
    all_scores = Sigmoid(logits)

    best = ReduceMax<keepdims = 0>(all_scores, one)
    k = Min(count, most)
    top_scores, top_rows = TopK(best, k)
    top = Squeeze(top_rows, zero)
    candidates = Gather<axis = 1>(all_boxes, top)
    candidate_scores = Gather<axis = 2>(all_scores, top)

    kept = NonMaxSuppression<center_point_box = 1>(candidates, candidate_scores, per_class, overlap, least)
    labels = Gather<axis = 1>(kept, second)
    which = Gather<axis = 1>(kept, third)
    first_image = Squeeze(candidates, zero)
    boxes = Gather(first_image, which)
    scores = GatherND(candidate_scores, kept)
}
"""


def test_matches_onnx_runtime_at_every_size_without_compiling_again():
    random = np.random.default_rng(0)
    weights = {
        name: random.normal(0, (9 * inputs) ** -0.5, (outputs, inputs, 3, 3)).astype("float32")
        for name, outputs, inputs in [("w1", 8, 3), ("w2", 16, 8), ("w3", 7, 16)]
    }
    detector = with_weights(DETECTOR, **weights)
    model = load(detector)
    session = onnx_runtime(detector)

    counts = set()
    for height, width, contrast in [
        (96, 128, 1),
        (33, 47, 1),
        (200, 64, 2),
        (8, 8, 1),
        (64, 64, 0),
        (17, 90, 1),
    ]:
        feeds = {"image": random.normal(0, contrast, (1, 3, height, width)).astype("float32")}
        boxes, scores, labels = session.run(None, feeds)
        outputs = model.run(feeds)
        assert_same(outputs["labels"], labels)
        np.testing.assert_allclose(outputs["boxes"], boxes, rtol=1e-4, atol=1e-4)
        np.testing.assert_allclose(outputs["scores"], scores, rtol=1e-4)
        counts.add(len(labels))
    assert 0 in counts
    assert len(counts) > 3
    assert (model.stats()["slices"], model.stats()["compiles"]) == (2, 2)
