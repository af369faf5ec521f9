"""Cases that other engines got wrong. Where an oracle disagrees, these results stand."""

import numpy as np
import pytest

import rabbet
from arrays import floats
from comparisons import assert_close, assert_same
from node_models import Node
from text_models import load, parse


def result(*arguments, **attributes):
    [y] = Node(*arguments, **attributes).run()
    return y


def test_a_product_over_nothing_is_zero():
    assert_same(result("MatMul", floats(4, 0), floats(0, 4)), np.zeros((4, 4), "float32"))


@pytest.mark.parametrize(
    ("name", "identity"),
    [
        ("Sum", 0),
        ("Mean", 0),
        ("Prod", 1),
        ("Max", -np.inf),
        ("Min", np.inf),
        ("L2", 0),
        ("LogSumExp", -np.inf),
    ],
)
def test_an_empty_reduction_gives_its_identity(name, identity):
    assert_same(result(f"Reduce{name}", floats(3, 0), [1]), np.full((3, 1), identity, "float32"))


def test_a_dynamic_size_may_be_one():
    model = load("least (float[n, 4] a, float[2, 4] b) => (float[2, 4] y) { y = Min(a, b) }")
    b = floats(2, 4)
    for a in [floats(2, 4), floats(1, 4)]:
        assert_same(model.run({"a": a, "b": b})["y"], np.minimum(a, b))
    with pytest.raises(rabbet.InvalidInputError, match="do not broadcast"):
        model.run({"a": floats(3, 4), "b": b})


def test_one_name_may_have_two_sizes():
    model = load("both (float[N] a, float[N] b) => (float[] y) { y = Concat<axis = 0>(a, b) }")
    a, b = floats(3), floats(5)
    assert_same(model.run({"a": a, "b": b})["y"], np.concatenate([a, b]))


def test_a_spelled_out_normalisation_still_broadcasts():
    model = load("""normalise (float[1, 1] x, float[2] scale) => (float[] y) <float tiny = {1e-5}> {
        mean = ReduceMean(x)
        centred = Sub(x, mean)
        squares = Mul(centred, centred)
        variance = ReduceMean(squares)
        safe = Add(variance, tiny)
        deviation = Sqrt(safe)
        normal = Div(centred, deviation)
        y = Mul(normal, scale)
    }""")
    assert_same(model.run({"x": floats(1, 1), "scale": floats(2)})["y"], np.zeros((1, 2), "float32"))


def test_padded_zeros_count_in_an_average():
    model = load("""pool (float[1, 1, 2] x) => (float[] y) <int64[6] pads = {0, 0, 1, 0, 0, 1}> {
        padded = Pad(x, pads)
        y = AveragePool<kernel_shape = [2]>(padded)
    }""")
    assert model.run({"x": np.array([[[2, 4]]], "float32")})["y"].tolist() == [[[1, 3, 2]]]


@pytest.mark.parametrize("name", ["ReduceMax", "ReduceMin"])
def test_a_reduction_keeps_a_nan_anywhere(name):
    model = load(Node(name, floats(1, 1), [1]).model)
    for length in [1, 4, 15, 16, 17, 70]:
        rows = np.where(np.eye(length), np.nan, 42).astype("float32")
        assert np.isnan(model.run({"x0": rows})["y0"]).all()
        assert np.isnan(model.run({"x0": np.where(np.isnan(rows), 42, np.float32("nan"))})["y0"]).all() == (
            length > 1
        )


@pytest.mark.parametrize(
    "name", ["Relu", "LeakyRelu", "Elu", "HardSigmoid", "Sigmoid", "Softplus", "Sign", "Gelu"]
)
def test_an_activation_keeps_a_nan(name):
    assert np.isnan(result(name, np.full(20, np.nan, "float32"))).all()


@pytest.mark.parametrize(
    "mask", [np.array([[1, 1], [0, 0]], bool), np.array([[0, 0], [-np.inf] * 2], "float32")]
)
def test_attention_gives_zeros_where_every_key_is_masked(mask):
    y = result("Attention", floats(1, 1, 2, 4), floats(1, 1, 2, 4), np.ones((1, 1, 2, 4), "float32"), mask)
    assert_close([y[0, 0]], [np.array([[1] * 4, [0] * 4], "float32")])


def test_softmax_of_minus_infinity_is_nan():
    assert np.isnan(result("Softmax", np.full((2, 3), -np.inf, "float32"))).all()


def test_softmax_survives_a_huge_scale():
    model = load("""sharp (float[n, m] x) => (float[n, m] y) <float scale = {-1.7e14}> {
        scaled = Mul(x, scale)
        y = Softmax(scaled)
    }""")
    x = floats(5, 37)
    assert_same(model.run({"x": x})["y"], (x == x.min(1, keepdims=True)).astype("float32"))


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize(
    ("name", "divisor", "message"), [("Div", 0, "by zero"), ("Mod", 0, "by zero"), ("Div", -1, "overflows")]
)
def test_a_bad_integer_division_is_an_error(dtype, name, divisor, message):
    with pytest.raises(rabbet.InvalidInputError, match=f"node 'subject'.*{message}"):
        result(name, np.array([4, np.iinfo(dtype).min], dtype), np.array([2, divisor], dtype))


def test_a_bad_index_is_reported_from_any_thread():
    indices = np.zeros(100_000, "int64")
    indices[-3] = 77
    node = Node("Gather", floats(10, 32), indices)
    with pytest.raises(rabbet.InvalidInputError, match=r"node 'subject'.*index 77"):
        load(node.model, threads=2).run(node.feeds)


def test_negative_steps():
    x = np.arange(10)
    assert_same(result("Slice", x, [9], [0], [0], [-1]), x[9:0:-1])
    assert_same(result("Slice", x, [0], [5], [0], [-1]), x[:0])


def test_64_bit_integers_are_exact():
    assert result("Add", np.array([5 * 10**9 + 1]), np.array([3 * 10**9])).tolist() == [8 * 10**9 + 1]
    assert result("Pow", np.array([3]), np.array([39])).tolist() == [3**39]


def test_a_domain_that_is_imported_and_not_used_does_not_matter():
    model = parse("g (float[n] x) => (float[n] y) { y = Neg(x) }")
    model.opset_import.add(domain="ai.onnx.ml", version=5)
    x = floats(3)
    assert_same(load(model).run({"x": x})["y"], -x)


@pytest.mark.parametrize("peak_axis", [0, 1])
def test_a_spelled_out_log_sum_keeps_its_meaning_whichever_maximum_is_taken_off(peak_axis):
    model = load(f"""g (float[n, n] x) => (float[n, 1] y)
        <int64[1] peaks = {{{peak_axis}}}, int64[1] rows = {{1}}> {{
        peak = ReduceMax(x, peaks)
        shifted = Sub(x, peak)
        powers = Exp(shifted)
        total = ReduceSum(powers, rows)
        y = Log(total)
    }}""")
    x = np.array([[0, -20], [-30, -50]], "float32")
    exact = np.log(np.exp(x.astype("float64") - x.max(peak_axis, keepdims=True)).sum(1, keepdims=True))
    assert_close([model.run({"x": x})["y"]], [exact.astype("float32")], atol=0)


def test_a_variance_is_not_lost_beside_a_large_mean():
    x = np.array([[9999, 10001] * 8], "float32")
    assert_close([result("LayerNormalization", x, np.ones(16, "float32"), epsilon=0.0)], [x - 10000])


ANY_LENGTH = [
    Node("Split", floats(1, 2, 40), axis=2, num_outputs=4, outputs=4),
    Node("Slice", floats(1, 2, 40), [1], [2**63 - 1], [2], [2]),
    Node("Pad", floats(1, 2, 40), [0, 0, 3, 0, 0, 2], mode="reflect"),
    Node("Reshape", floats(1, 2, 40), [0, -1]),
    Node("Conv", floats(1, 2, 40), floats(3, 2, 4).tolist(), strides=[3], auto_pad="SAME_UPPER"),
    Node("ConvTranspose", floats(1, 2, 40), floats(2, 3, 4).tolist(), strides=[3], pads=[1, 1]),
    Node("AveragePool", floats(1, 2, 40), kernel_shape=[3], strides=[2], pads=[1, 1], ceil_mode=1),
    Node("Resize", floats(1, 2, 40), None, [1, 1, 1.5], mode="linear"),
    Node("Softmax", floats(1, 2, 40)),
]


@pytest.mark.parametrize("node", ANY_LENGTH, ids=str)
def test_one_compile_serves_every_batch_and_length(node):
    model = load(node.model)
    for batch, length in [(2, 40), (1, 13), (3, 14), (1, 15), (2, 64)]:
        node.feeds["x0"] = floats(batch, 2, length)
        assert_close(model.run(node.feeds).values(), node.run_in_onnx_runtime())
    assert model.stats()["compiles"] == 1
