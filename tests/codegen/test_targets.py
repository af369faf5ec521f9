"""Each kind of kernel on each target, with ragged tails that end at a guard page.

It is what CI runs under emulation, where a compile takes seconds, so one compile serves several sizes.
"""

import ml_dtypes
import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

import rabbet
from arrays import floats, integers
from comparisons import assert_close
from guard_pages import against_a_guard_page, guarded
from targets import IS_ARM, TARGETS
from text_models import load, with_weights

SIZES = [3, 8, 13]


class Case:
    """A graph's text, a function from a size to its inputs, and its weights."""

    def __init__(self, text, feeds, **weights):
        self.proto, self.feeds = with_weights(text, **weights), feeds

    def __str__(self):
        return self.proto.graph.name

    def check(self, target):
        model = load(self.proto, target=target, threads=2, cache_dir="")
        for n in SIZES:
            feeds = guarded(self.feeds(n))
            with np.errstate(all="ignore"):
                expected = ReferenceEvaluator(self.proto).run(None, feeds)
            assert_close(list(model.run(feeds).values()), expected, atol=5e-5)
        assert model.stats()["compiles"] == 1


FLOATS = [
    Case(
        """math (float[n] x) => (float[] a, float[] b, float[] c, float[] d, float[] e, float[] f) {
            a = Exp(x)  b = Log(x)  c = Sin(x)  d = Tanh(x)  e = Erf(x)  f = Max(x, b) }""",
        lambda n: {"x": np.float32([np.nan, np.inf, -np.inf, 0, *9 * floats(n)])},
    ),
    Case(
        """casts (float[n] x, float16[n] h) => (int8[] a, double[] b, float16[] c, bfloat16[] d, bool[] e) {
            a = Cast<to = 3>(x)  b = Cast<to = 11>(h)  c = Cast<to = 10>(x)  d = Cast<to = 16>(x)
            e = Less(c, h) }""",
        lambda n: {"x": 100 * floats(n), "h": floats(n).astype("float16")},
    ),
    Case(
        """reductions (float[n, m] x) => (float[] a, float[] b, int64[] c, float[] d) <int64 one = {1}> {
            a = ReduceSum(x, rows)  b = ReduceMax(x)  c = ArgMin<axis = 1>(x)  d = CumSum(x, one) }""",
        lambda n: {"x": floats(n, 3 * n + 2)},
        rows=np.int64([0]),
    ),
    Case(
        """moves (float[n, m] x, int64[n, m] i) => (float[] a, float[] b, float[] c) {
            a = Transpose(x)  b = GatherElements<axis = 1>(x, i)  c = Pad<mode = "reflect">(x, pads) }""",
        lambda n: {"x": floats(n + 6, n), "i": integers(0, n, n + 6, n)},
        pads=np.int64([0, 1, 2, 2]),
    ),
    Case(
        """products (float[n, 37] x) => (float[] a, float[] b, float[] c) {
            y = MatMul(x, wide)  a = Relu(y)  b = MatMul(x, narrow)
            w = Cast<to = 1>(half)  c = MatMul(x, w) }""",
        lambda n: {"x": floats(n, 37)},
        wide=floats(37, 29),
        narrow=floats(37, 24).astype(ml_dtypes.bfloat16).astype("float32"),
        half=floats(37, 3).astype("float16"),
    ),
    Case(
        """convolutions (float[1, 16, h, w] x) => (float[] a, float[] b) {
            a = Conv<pads = [1, 1, 1, 1]>(x, winograd)
            b = Conv<group = 16, strides = [2, 2]>(x, depthwise) }""",
        lambda n: {"x": floats(1, 16, n + 5, n + 6)},
        winograd=floats(19, 16, 3, 3) / 8,
        depthwise=floats(16, 1, 3, 3),
    ),
    Case(
        """attention (float[2, n, 10] q, float[2, m, 10] k, float[2, m, 7] v) => (float[] y) {
            t = Transpose<perm = [0, 2, 1]>(k)  s = MatMul(q, t)  p = Softmax(s)  y = MatMul(p, v) }""",
        lambda n: {"q": floats(2, n, 10), "k": floats(2, n + 2, 10), "v": floats(2, n + 2, 7)},
    ),
]

BYTES = Case(
    "bytes (uint8[n, 42] x) => (int32[] y) { y = MatMulInteger(x, w) }",
    lambda n: {"x": integers(0, 256, n, 42, dtype="uint8")},
    w=integers(-128, 128, 42, 21, dtype="int8"),
)


@pytest.mark.parametrize("case", FLOATS, ids=str)
@pytest.mark.parametrize("target", [target for target in TARGETS if "-" not in target])
def test_kernels_on_each_width_of_vector(target, case):
    case.check(target)


@pytest.mark.parametrize("target", TARGETS)
def test_each_dot_product_of_bytes(target):
    BYTES.check(target)


def test_a_guard_misses_and_a_bad_index_is_caught():
    model = load("g (float[] x, int64[n] i) => (float[] y) { y = Gather(x, i) }", cache_dir="")
    for x in [floats(5), floats(9), floats(5, 3)]:
        x, i = against_a_guard_page(x), integers(-5, 5, 7)
        np.testing.assert_array_equal(model.run({"x": x, "i": i})["y"], x[i])
        i[-1] = len(x)
        with pytest.raises(rabbet.InvalidInputError, match=f"index {len(x)}"):
            model.run({"x": x, "i": i})
    assert model.stats()["guard_misses"] == 1


def test_a_target_of_another_architecture_is_refused():
    target, architecture = ("avx2", "x86_64") if IS_ARM else ("neon", "aarch64")
    with pytest.raises(rabbet.UnsupportedError, match=f"'{target}'.*a build of Rabbet for {architecture}"):
        load(BYTES.proto, target=target)
