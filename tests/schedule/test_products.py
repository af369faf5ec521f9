"""Each way in which the factors of a product reach its tiles, on each instruction set, against NumPy."""

import ml_dtypes
import numpy as np
import pytest

from arrays import floats, integers
from comparisons import assert_close
from node_models import Constant, Node
from targets import TARGETS
from text_models import load, with_weights

pytestmark = pytest.mark.usefixtures("target")


@pytest.fixture(params=TARGETS)
def target(request, monkeypatch):
    monkeypatch.setenv("RABBET_TARGET", request.param)


@pytest.mark.parametrize("transposed", [0, 1])
def test_weights_that_come_with_the_call(transposed):
    model = load(
        f"g (float[m, k] x, float[a, b] w) => (float[] y) {{ y = Gemm<transB = {transposed}>(x, w) }}"
    )
    for m, k, n in [(3, 200, 70), (1, 5, 3), (2, 0, 2), (200, 96, 64), (9, 97, 1)]:
        x, w = floats(m, k), floats(k, n)
        y = model.run({"x": x, "w": w.T.copy() if transposed else w})["y"]
        np.testing.assert_allclose(y, x.astype(float) @ w, atol=1e-5)


@pytest.mark.parametrize(("channels", "columns"), [(24, 2), (48, 4), (24, 12), (64, 24), (200, 72), (7, 24)])
def test_few_columns_share_their_vectors_among_terms(channels, columns):
    text = f"g (float[n, {channels}] x) => (float[] y) {{ y = MatMul(x, w) }}"
    x, w = floats(19, channels), floats(channels, columns)
    np.testing.assert_allclose(
        load(with_weights(text, w=w)).run({"x": x})["y"], x.astype(float) @ w, atol=1e-5
    )


@pytest.mark.parametrize("columns", [40, 1000])
def test_one_row_times_a_matrix_that_comes_with_the_call(columns):
    model = load(f"g (float[1, 300] x, float[300, {columns}] w) => (float[] y) {{ y = MatMul(x, w) }}")
    x, w = floats(1, 300), floats(300, columns)
    np.testing.assert_allclose(model.run({"x": x, "w": w})["y"], x.astype(float) @ w, atol=2e-5)


@pytest.mark.parametrize("taps", [1, 3])
def test_filters_that_come_with_the_call(taps):
    node = Node("Conv", floats(2, 20, 7, 9), floats(37, 20, taps, taps), kernel_shape=[taps, taps])
    assert_close(node.run(), node.run_in_onnx_runtime())


@pytest.mark.parametrize("dtype", ["bool", "uint8", "float16", "float32", "int64"])
def test_transposing_by_squares(dtype):
    for shape, order in [((2, 37, 19), [0, 2, 1]), ((16, 3, 32), [2, 1, 0])]:
        x = integers(0, 3, *shape, dtype=dtype)
        assert_close(Node("Transpose", x, perm=order).run(), [x.transpose(order)], 0, 0)


@pytest.mark.parametrize(
    ("left", "right", "depth"), [("uint8", "int8", 400), ("int8", "uint8", 64), ("uint8", "uint8", 7)]
)
@pytest.mark.parametrize("stored", [Constant, np.asarray])
def test_integer_products_never_saturate(left, right, depth, stored):
    def extremes(dtype, *shape):
        return np.where(integers(0, 4, *shape) > 0, np.iinfo(dtype).max, np.iinfo(dtype).min).astype(dtype)

    a, b = extremes(left, 11, depth), extremes(right, depth, 37)
    a_zero, b_zero = integers(0, 99, dtype=left), integers(0, 99, 37, dtype=right)
    expected = (a.astype("int32") - a_zero) @ (b.astype("int32") - b_zero)
    assert_close(Node("MatMulInteger", a, stored(b), np.asarray(a_zero), stored(b_zero)).run(), [expected])


@pytest.mark.parametrize(("channels", "taps"), [(3, 3), (8, 3), (9, 3), (3, 7), (1, 5)])
def test_a_convolution_between_dequantizations_is_done_on_the_codes(channels, taps):
    x = integers(0, 256, 2, channels, 5, 6, dtype="uint8")
    w = integers(-128, 128, 20, channels, taps, taps, dtype="int8")
    text = """g (uint8[n, c, h, v] x, uint8 zero) => (float[] y) <float one = {1}> {
        a = DequantizeLinear(x, one, zero)  b = DequantizeLinear<axis = 0>(w, scales)
        y = Conv<pads = [1, 1, 1, 1]>(a, b) }"""
    scales = floats(20)
    y = load(with_weights(text, w=w, scales=scales)).run({"x": x, "zero": np.uint8(77)})["y"]
    padded = np.pad(x.astype(int) - 77, [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (taps, taps), (2, 3))
    sums = np.einsum("nchwij,ocij->nohw", windows, w)
    np.testing.assert_array_equal(y, sums.astype("float32") * scales[:, None, None])


@pytest.mark.parametrize(("depth", "has_zero_points"), [(256, False), (256, True), (200, True)])
def test_four_bit_weights_in_whole_blocks_stay_small(depth, has_zero_points, cache):
    columns, blocks = 333, -(-depth // 32)
    inputs = [integers(0, 256, columns, blocks, 16, dtype="uint8"), floats(columns, blocks)]
    inputs += [integers(0, 256, columns, -(-blocks // 2), dtype="uint8")] if has_zero_points else []
    node = Node(
        "com.microsoft.MatMulNBits",
        floats(5, depth),
        *map(Constant, inputs),
        K=depth,
        N=columns,
        block_size=32,
    )
    model = load(node.model)
    assert_close(list(model.run(node.feeds).values()), node.run_in_onnx_runtime(), atol=1e-4)
    model.wait()
    stored = sum(file.stat().st_size for file in cache.rglob("*.weights"))
    assert (stored < 2 * depth * columns) == (depth % 32 == 0)


@pytest.mark.parametrize("depth", [64, 33])
def test_bf16_rounds_only_the_factors(depth):
    x, w = floats(7, depth).astype(ml_dtypes.bfloat16).astype("float32"), floats(depth, 40)
    model = with_weights(f"g (float[n, {depth}] x) => (float[] y) {{ y = MatMul(x, w) }}", w=w)
    for precision, weights in [("f32", w), ("bf16", w.astype(ml_dtypes.bfloat16))]:
        loaded = load(model, precision=precision)
        np.testing.assert_allclose(loaded.run({"x": x})["y"], x @ weights.astype(float), atol=1e-5)
        loaded.wait()  # The other precision must not find this code in the cache.
