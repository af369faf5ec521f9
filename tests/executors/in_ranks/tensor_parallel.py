"""Every rank runs these tests, and compares its split model with a whole one."""

import numpy as np
import onnx
import pytest
from mpi4py import MPI

import rabbet
from arrays import noise, normal
from benchmarks.workloads import WORKLOADS, texts
from random_seeds import seeds
from schedule.random_graph import RandomGraph
from small_decoder import HEAD, decoder
from text_models import load, with_weights

COUNT = MPI.COMM_WORLD.size
SEEDS = seeds(15)


class Pair:
    def __init__(self, model, folder):
        source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
        self.folder = folder
        self.whole = rabbet.load(source, cache_dir=folder / "whole")
        self.split = rabbet.load(source, cache_dir=folder / "split", tensor_parallel=True)

    def check(self, feed):
        expected, actual = self.whole.run(feed), self.split.run(feed)
        assert list(actual) == list(expected)
        for name, array in expected.items():
            np.testing.assert_allclose(
                actual[name], array, atol=1e-5 * max(1, np.abs(array).max()), strict=True
            )
        return actual

    def share_of_weights(self, unsplit_bytes=0):
        """The disk cache holds the weights as they are in memory."""
        self.whole.wait()
        whole, split = (
            sum(file.stat().st_size for file in (self.folder / name).rglob("*.weights")) - unsplit_bytes
            for name in ("whole", "split")
        )
        return split / whole


def test_minilm(tmp_path):
    pair = Pair(WORKLOADS["passage"].model(), tmp_path)
    for batch, length in [(3, 40), (1, 5)]:
        pair.check(texts(np.random.default_rng(0), batch, length))
    assert pair.split.stats()["compiles"] == 1
    assert pair.share_of_weights(unsplit_bytes=4 * 384 * (30522 + 512 + 2)) == pytest.approx(
        1 / COUNT, abs=0.01
    )


@pytest.mark.parametrize(("heads", "key_heads"), [(4, 4), (9, 3)])
def test_a_decoder_with_its_cache(heads, key_heads, tmp_path):
    pair = Pair(decoder(heads, key_heads), tmp_path)
    past = {info.name: np.zeros((2, key_heads, 0, HEAD), "float32") for info in pair.whole.inputs[2:]}
    for seen, new in [(0, 7), (7, 1), (8, 1)]:
        angles = np.float32(np.arange(seen, seen + new)[:, None] / np.arange(1, HEAD + 1))
        outputs = pair.check({"x": noise(2, new, heads * HEAD), "angles": angles, **past})
        past = {name: outputs[name.replace("past", "present")] for name in past}
    assert pair.share_of_weights() == pytest.approx(1 / COUNT, abs=0.03)


@pytest.mark.parametrize(
    "attention",
    [
        """packed = MatMul(x, w)  q, k, v = Split <axis = -1, num_outputs = 3> (packed)
        mixed = com.microsoft.MultiHeadAttention <num_heads = 4, scale = 0.001> (q, k, v)""",
        "mixed = com.microsoft.Attention <num_heads = 4, scale = 0.001> (x, w)",
    ],
    ids=["split", "fused"],
)
def test_queries_keys_and_values_in_one_weight(attention, tmp_path):
    text = f"g (float[b, n, 256] x) => (float[] y) {{ {attention} y = MatMul(mixed, o) }}"
    pair = Pair(with_weights(text, w=normal(256, 768), o=normal(256, 256)), tmp_path)
    pair.check({"x": noise(2, 9, 256)})
    assert pair.share_of_weights() == pytest.approx(1 / COUNT, abs=0.01)


@pytest.mark.parametrize("width", [1, 7, 80])
def test_biases_and_widths_that_do_not_divide(width, tmp_path):
    text = """g (float[n, 5] x) => (float[] y) {
        h = Gemm <transB = 1> (x, up, b)
        r = Softmax(h)
        s = Gemm <alpha = 2.0, beta = 3.0> (r, down, c)
        t = Transpose(last)
        y = MatMul(s, t) }"""
    shapes = {"up": (width, 5), "b": (width,), "down": (width, 6), "c": (6,), "last": (width, 6)}
    weights = {name: normal(*shape) for name, shape in shapes.items()}
    Pair(with_weights(text, **weights), tmp_path).check({"x": noise(4, 5)})


def test_products_in_a_branch(tmp_path):
    text = """g (float[n, 64] x, bool deep) => (float[] y) {
        y = If (deep) <
            then_branch = a () => (float[] z) { h = MatMul(x, up) r = Relu(h) z = MatMul(r, down) },
            else_branch = b () => (float[] same) { same = Identity(x) }> }"""
    pair = Pair(with_weights(text, up=normal(64, 768), down=normal(768, 64)), tmp_path)
    for deep in (True, False):
        pair.check({"x": noise(3, 64), "deep": np.array(deep)})
    assert pair.share_of_weights() < 1 / COUNT + 0.15


@pytest.mark.parametrize("draw", ["r = RandomNormalLike(x)", "r, mask = Dropout(x, half, yes)"])
def test_all_ranks_draw_the_same_numbers(draw):
    text = f"""g (float[n, 32] x) => (float[] r, float[] y) <float half = {{0.5}}, bool yes = {{1}}> {{
        {draw}  y = MatMul(r, w) }}"""
    weights = normal(32, 32)
    outputs = load(with_weights(text, w=weights), tensor_parallel=True).run({"x": noise(3, 32)})
    np.testing.assert_allclose(outputs["y"], outputs["r"] @ weights, atol=1e-4)


class GraphToSplit(RandomGraph):
    """It has more products to split, and more tensors of which only a range is read."""

    add_second_product = add_third_product = RandomGraph.add_weight_product

    def add_range(self, x, shape):
        if isinstance(size := shape[axis := self.axis(shape)], int):
            start = int(self.rng.integers(size))
            shape[axis] = int(self.rng.integers(size - start)) + 1
            self.node(
                "Slice", [x, *(self.ints([value]) for value in (start, start + shape[axis], axis))], shape
            )

    add_second_range = add_range


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_graph(seed, tmp_path):
    graph = GraphToSplit(seed)
    pair = Pair(graph.model(), tmp_path)
    for _ in range(2):
        pair.check(graph.feeds())
