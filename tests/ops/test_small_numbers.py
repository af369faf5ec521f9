"""Floats of 8 bits or fewer and integers of 4 or 2, at every bit pattern and rounding boundary."""

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

import rabbet
from arrays import SMALL_DTYPES, SMALL_FLOATS, SMALL_INTEGERS, floats, integers
from comparisons import assert_close
from node_models import Constant, Node
from text_models import load

E8M0 = np.dtype(ml_dtypes.float8_e8m0fnu)


def number_of(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def every_value(dtype):
    info = ml_dtypes.iinfo if dtype in SMALL_INTEGERS else ml_dtypes.finfo
    return np.arange(2 ** info(dtype).bits).astype("uint8").view(dtype)


def cast(x, dtype, **attributes):
    [y] = Node("Cast", x, to=number_of(dtype), opset=28, **attributes).run()
    assert y.dtype == dtype
    return y


def assert_same_numbers(actual, expected):
    actual, expected = actual.astype("float64"), expected.astype("float64")
    np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(*(np.signbit(x[~np.isnan(x)]) for x in (actual, expected)))


def around_the_boundaries(dtype, wide):
    """Each value and each midpoint, with their neighbours."""
    values = np.unique(abs(every_value(dtype).astype(wide)))
    values = values[np.isfinite(values)]
    values = np.append(values, 2 * values[-1] - values[-2])
    points = np.concatenate([values, (values[1:] + values[:-1]) / 2, [1e30, np.inf]]).astype(wide)
    sizes = np.concatenate([points, np.nextafter(points, 0), np.nextafter(points, np.inf)])
    return np.concatenate([sizes, -sizes])


@pytest.mark.parametrize("dtype", SMALL_DTYPES, ids=str)
def test_every_bit_pattern_is_decoded(dtype):
    x = every_value(dtype)
    assert_same_numbers(cast(x, "float32"), x)
    assert_same_numbers(cast(Constant(x), "float64"), x)


@pytest.mark.parametrize("dtype", SMALL_FLOATS, ids=str)
def test_rounding_is_to_the_nearest_even(dtype):
    x = around_the_boundaries(dtype, "float32")
    largest = float(ml_dtypes.finfo(dtype).max)
    assert_same_numbers(cast(x, dtype), x.clip(-largest, largest).astype(dtype))
    x = np.append(x, np.float32(["nan", "-nan"]))
    assert_same_numbers(cast(x, dtype, saturate=0), x.astype(dtype))


def test_a_double_is_rounded_once():
    x = np.array([1.0625, 1.0625 + 1e-12])
    assert cast(x, ml_dtypes.float8_e4m3fn).tolist() == [1, 1.125]


@pytest.mark.parametrize(
    ("mode", "saturate", "expected"),
    [
        ("up", 1, [2**-127, 2**-127, 1, 2, 2, 2, 2**127, 2**127, np.nan]),
        ("down", 1, [2**-127, 2**-127, 1, 1, 1, 1, 2**127, 2**127, np.nan]),
        ("nearest", 0, [np.nan, 2**-127, 1, 1, 2, 2, np.nan, np.nan, np.nan]),
    ],
)
def test_a_bare_exponent(mode, saturate, expected):
    x = np.float32([0, 2**-127, 1, 1.4, 1.5, 1.9, 3e38, np.inf, np.nan])
    assert_same_numbers(cast(x, E8M0, round_mode=mode, saturate=saturate), np.array(expected, "float64"))


@pytest.mark.parametrize("dtype", SMALL_INTEGERS, ids=str)
def test_an_integer_keeps_its_low_bits(dtype):
    x = np.arange(-40, 40)
    assert cast(x, dtype).tobytes() == x.astype(dtype).tobytes()


@pytest.mark.parametrize("raw", [True, False])
@pytest.mark.parametrize("dtype", SMALL_DTYPES, ids=str)
def test_a_file_packs_them_and_the_last_byte_may_have_room(dtype, raw):
    w = every_value(dtype)[1:4]
    node = Node("Identity", Constant(w))
    if not raw:
        node.model.graph.initializer[0].CopyFrom(helper.make_tensor("x0", number_of(dtype), [3], w))
    assert_close(node.run(), [w])

    node.model.graph.initializer[0].dims[0] = 9
    with pytest.raises(rabbet.InvalidModelError, match=r"it holds \d bytes"):
        node.run()


@pytest.mark.parametrize("dtype", [SMALL_FLOATS[0], SMALL_INTEGERS[0]], ids=str)
def test_they_move_like_any_element(dtype):
    x = np.resize(every_value(dtype), (5, 37))
    assert_close(Node("Transpose", x[:, ::-2]).run(), [x[:, ::-2].T])
    assert_close(Node("Pad", x, [1, 0, 0, 2], opset=25).run(), [np.pad(x, [(1, 0), (0, 2)])])
    assert_close(Node("Concat", x, Constant(x), axis=1).run(), [np.concatenate([x, x], 1)])
    assert_close(Node("Gather", x, np.array([4, 0])).run(), [x[[4, 0]]])
    value = numpy_helper.from_array(x[0, 3:4])
    assert_close(Node("ConstantOfShape", np.array([20]), value=value).run(), [x[0, 3:4].repeat(20)])


@pytest.mark.parametrize("dtype", [*SMALL_FLOATS, *SMALL_INTEGERS], ids=str)
def test_quantising_in_blocks_and_back(dtype):
    x = floats(3, 70) * 20
    scale = floats(3, 5) + 2
    zero = integers(0, 2, 3, 5).astype(dtype) if dtype in SMALL_INTEGERS else np.zeros((3, 5), dtype)
    for name in ["QuantizeLinear", "DequantizeLinear"]:
        node = Node(name, x, scale, zero, axis=1, block_size=16, opset=28)
        [x] = node.run()
        assert_close([x], ReferenceEvaluator(node.model).run(None, node.feeds))


def test_weights_of_4_bits_with_bare_exponents_as_scales():
    codes = np.resize(every_value(SMALL_FLOATS[-1]), (64, 7))
    scales = np.resize(np.float32([0.25, 1, 8]), (2, 7))
    node = Node(
        "DequantizeLinear",
        Constant(codes),
        Constant(scales.astype(E8M0)),
        axis=0,
        block_size=32,
        output_dtype=TensorProto.FLOAT,
        opset=24,
    )
    assert_close(node.run(), [codes.astype("float32") * scales.repeat(32, 0)])


@pytest.mark.parametrize("name", ["Add", "MatMul", "Less"])
def test_there_is_no_arithmetic_on_them(name):
    x = np.zeros((2, 2), SMALL_FLOATS[0])
    with pytest.raises(rabbet.Error, match="float8_e4m3fn"):
        Node(name, x, x).run()


GGUF_BLOCKS = {
    "q1_0": (128, 18),
    "q2_0": (64, 18),
    "q4_0": (32, 18),
    "q4_1": (32, 20),
    "q5_0": (32, 22),
    "q5_1": (32, 24),
    "q8_0": (32, 34),
    "q8_1": (32, 36),
    "q2_k": (256, 84),
    "q3_k": (256, 110),
    "q4_k": (256, 144),
    "q5_k": (256, 176),
    "q6_k": (256, 210),
    "q8_k": (256, 292),
    "iq4_nl": (32, 18),
    "iq4_xs": (256, 136),
    "tq1_0": (256, 54),
    "tq2_0": (256, 66),
    "mxfp4": (32, 17),
    "nvfp4": (64, 36),
}


@pytest.mark.parametrize("name", GGUF_BLOCKS)
def test_random_blocks_of_gguf(name):
    elements, size = GGUF_BLOCKS[name]
    blocks = integers(0, 256, 256, size, dtype="uint8")
    blocks[:, 0] = np.arange(256)
    node = Node(
        "DequantizePacked", blocks.ravel(), format=f"gguf:{name}", shape=[128, 2 * elements], opset=29
    )
    with np.errstate(all="ignore"):
        expected = ReferenceEvaluator(node.model).run(None, node.feeds)
    assert_close(load(node.model).run(node.feeds).values(), expected, rtol=1e-6, atol=0)
