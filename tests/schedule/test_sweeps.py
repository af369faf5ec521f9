"""Large images go through several layers a band at a time."""

import numpy as np
import pytest

from arrays import normal
from comparisons import assert_close
from guard_pages import guarded
from oracle import onnx_runtime
from random_seeds import seeds
from schedule.explained import arena_bytes
from schedule.random_network import RandomNetwork
from text_models import load, with_weights


class NarrowNetwork(RandomNetwork):
    """With few weights, and with layers that move lines about."""

    channels = (1, 3, 8, 16, 24)

    def first_shape(self):
        return ["n", self.pick(self.channels), "m", "k"]

    def steps(self):
        return [*super().steps(), self.layer, self.enlarge, self.flip, self.turn]

    def feeds(self):
        sizes = self.pick([(1, 311, 170), (3, 97, 190), (1, 5, 9000), (40, 33, 37)])
        sizes = dict(zip("nmk", sizes, strict=True))
        return {name: self.floats([sizes.get(s, s) for s in shape]) for name, shape in self.inputs.items()}

    def enlarge(self, x, shape):
        if not any(node.op_type == "ConvTranspose" for node in self.nodes):
            weights = self.weights([shape[1], 8, 2, self.pick([2, 3])], shape[1])
            self.node("ConvTranspose", [x, weights], [shape[0], 8, None, None], strides=[2, 1])

    def flip(self, x, shape):
        self.node("Slice", [x, *(self.ints([i]) for i in (-1, -(2**31), self.pick([0, 2, 3]), -1))], shape)

    def turn(self, x, shape):
        self.node("Transpose", [x], [shape[i] for i in (0, 1, 3, 2)], perm=[0, 1, 3, 2])


@pytest.mark.parametrize("seed", seeds(12))
def test_bands_change_no_result(seed):
    graph = NarrowNetwork(seed)
    proto, feeds = graph.model(), guarded(graph.feeds())
    actual = load(proto, threads=1).run(feeds)
    for ours, expected in zip(
        actual.values(), onnx_runtime(proto, optimizes=False).run(None, feeds), strict=True
    ):
        np.testing.assert_allclose(ours, expected, atol=1e-4 * max(1, abs(expected).max()), strict=True)
    # More threads take wider bands.
    np.testing.assert_equal(load(proto, threads=3).run(feeds), actual)


def layers(count):
    body = "".join(
        f"h{i + 1} = MaxPool<kernel_shape = [3, 3], pads = [1, 1, 1, 1]>(h{i})  " for i in range(count)
    )
    text = f"""g (float[n, 2, m, k] x) => (float[] y) {{
        h0 = Conv(x, first)  {body}  y = Conv(h{count}, last) }}"""
    return load(with_weights(text, first=normal(32, 2, 1, 1), last=normal(1, 32, 1, 1)), threads=1)


@pytest.mark.parametrize("shape", [(1, 2, 800, 400), (50, 2, 80, 80)])
def test_only_a_strip_of_each_layer_is_in_memory(shape):
    model, x = layers(3), normal(*shape)
    model.run({"x": x})
    assert arena_bytes(model) < 16 * x.nbytes / 8


def test_a_deep_network_needs_no_memory_for_each_layer():
    model, x = layers(100), normal(1, 2, 8, 2000)
    model.run({"x": x})
    assert arena_bytes(model) < 20 * 16 * x.nbytes


def test_a_band_waits_for_the_last_channels_of_its_last_pixel():
    """A tile takes many channels at a step, and here they come from two layers."""
    text = """g (float[n, 3, m, k] x) => (float[] y) {
        a = Conv(x, wide)  b = Conv(x, narrow)  c = Relu(a)  d = Relu(b)  both = Concat<axis = 1>(c, d)
        y = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(both, last) }"""
    proto = with_weights(
        text, wide=normal(48, 3, 1, 1), narrow=normal(16, 3, 1, 1), last=normal(64, 64, 3, 3)
    )
    model, oracle = load(proto, threads=1), onnx_runtime(proto)
    for width in range(200, 224):
        feeds = {"x": normal(1, 3, 61, width)}
        assert_close(model.run(feeds).values(), oracle.run(None, feeds), atol=1e-3)
