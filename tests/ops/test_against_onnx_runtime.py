"""The combinations of attributes, and the older opsets, that the backend cases leave out."""

from itertools import product

import numpy as np
import pytest

from arrays import floats, integers
from comparisons import assert_close
from node_models import Constant, Node

LAST = np.iinfo("int64").max
FIRST = np.iinfo("int64").min


def arithmetic():
    for exponent in [2.0, 3.0, 0.5, -1.0, -0.5, 1.5, 0.0, 2.3]:
        yield Node("Pow", floats(2, 3) + 2, exponent)
    yield Node("Pow", floats(3), [[2.0]])
    yield Node("Pow", integers(-5, 5, 20), integers(0, 12, 20))
    yield Node("Clip", floats(9), min=-0.3, opset=7)
    yield Node("Mod", integers(-50, 50, 20), np.array([[7], [-7], [-1]]))
    yield Node("Div", integers(-50, 50, 4, 3), np.array([7, -7, 2]))
    yield Node("Sum", floats(2, 1), floats(3), floats(4, 1, 1))
    yield Node("Dropout", floats(3), ratio=0.3, opset=7)


def rearrangements():
    x = floats(4, 5, 6)
    for start, end, step in [
        (1, LAST, 1),
        (-1, FIRST, -1),
        (LAST, -100, -2),
        (FIRST, 99, 4),
        (3, 2, 1),
        (7, 9, 1),
    ]:
        yield Node("Slice", x, [start], [end], [-1], [step])
    yield Node("Slice", x, [0], [LAST], [1], [LAST])
    yield Node("Slice", x, starts=[1, -3], ends=[3, 100], opset=9)
    for mode, pads in product(
        ["constant", "reflect", "edge", "wrap"], [[0, 2, 1, 1, 0, 3], [0, -1, 2, 0, 2, -2]]
    ):
        yield Node("Pad", x, pads, mode=mode)
    yield Node("Pad", floats(2, 3, 40), [0, 1, 17, 0, 0, 20], mode="reflect")
    yield Node("Pad", x, pads=[1, 0, 0, 0, 0, 2], value=1.5, opset=7)
    yield Node("Reshape", x, [0, -1, 2])
    yield Node("Reshape", floats(0, 4, 3), [-1, 3])
    yield Node("Squeeze", floats(1, 3, 1))
    yield Node("Unsqueeze", x, axes=[-1, 0], opset=11)
    yield Node("Split", x, axis=1, split=[2, 0, 3], outputs=3, opset=11)
    yield Node("Expand", floats(3, 1), [2, 1, 4])
    yield Node("Tile", x, [2, 1, 0])
    for indices in [-1, [1, 3], [3, 2, 1], [[0, 1], [2, 3]], [-2, -1], [-1, 0, 1], [0, 3, 1]]:
        yield Node("Gather", x, indices, axis=1)
    yield Node("GatherND", x, integers(-5, 5, 4, 3, 1), batch_dims=1)
    yield Node("ScatterElements", x, integers(-5, 5, 2, 7, 3), floats(2, 7, 3), axis=1, reduction="add")
    yield Node("NonZero", integers(0, 2, 3, 4, 5))
    yield Node("NonZero", np.zeros((2, 3), "float32"))
    yield Node("Compress", x, np.array([True, False, True]), axis=2)
    yield Node("Range", np.array(10), np.array(-3), np.array(-4))
    yield Node("Range", np.array(1, "float32"), np.array(0, "float32"), 0.5)


def reductions():
    x = floats(3, 4, 5)
    for name in ["Softmax", "LogSoftmax", "Hardmax"]:
        yield Node(name, x, opset=11)
    for name in ["ReduceSum", "ReduceMean", "ReduceL2", "ReduceLogSumExp", "ReduceProd"]:
        yield Node(name, x, axes=[-1, 0], keepdims=0, opset=11)
    yield Node("ReduceMean", integers(-9, 9, 3, 4, dtype="int32"), [1])
    yield Node("BatchNormalization", x, *[floats(4, 5) + 2 for _ in range(4)], spatial=0, opset=7)
    yield Node("LayerNormalization", x, floats(5), opset=12)
    yield Node("SimplifiedLayerNormalization", x, floats(5), epsilon=1e-3)
    yield Node("LRN", floats(2, 6, 3, 3), size=5, alpha=0.5)
    yield Node("Gemm", floats(4, 3), floats(5, 4), floats(3, 1), transA=1, transB=1, alpha=2.0, beta=-1.0)
    yield Node("MatMul", floats(2, 1, 3, 4), floats(5, 4, 2))
    yield Node("MatMul", integers(-9, 9, 3, 4), integers(-9, 9, 4))
    yield Node("Det", floats(2, 3, 5, 5))
    yield Node("Einsum", floats(2, 3), floats(3, 4), floats(4, 5), equation="ij,jk,kl->li")
    yield Node("Einsum", floats(2, 1, 3), floats(1, 4, 3), equation="...i,...i")
    yield Node("Einsum", floats(3, 3, 2), floats(4), equation="iiB,a->aB")


def convolutions():
    x = floats(2, 4, 9, 8)
    paddings = [{"pads": [2, 0, 1, 3]}, *({"auto_pad": how} for how in ["VALID", "SAME_UPPER", "SAME_LOWER"])]
    for padding, group in product(paddings, [1, 4]):
        yield Node(
            "Conv",
            x,
            Constant(floats(8, 4 // group, 3, 2)),
            floats(8),
            strides=[2, 3],
            group=group,
            **padding,
        )
        yield Node("ConvTranspose", x, Constant(floats(4, 3, 5, 4)), strides=[2, 3], group=group, **padding)
    yield Node("Conv", x, floats(6, 2, 3, 3), dilations=[2, 3], group=2, pads=[1, 1, 1, 1])
    yield Node("Conv", floats(1, 2, 5, 4, 6), floats(3, 2, 2, 3, 2), pads=[1, 0, 1, 0, 1, 1])
    for stride, dilation, taps in [(1, 1, 3), (2, 2, 3), (3, 2, 2), (4, 1, 2), (8, 1, 16)]:
        yield Node(
            "ConvTranspose", floats(2, 3, 7), Constant(floats(3, 2, taps)), floats(2),
            strides=[stride], dilations=[dilation], pads=[1, 0], output_padding=[stride - 1],
        )  # fmt: skip
    window = {"kernel_shape": [3, 2], "strides": [2, 3]}
    for padding in [
        {"pads": [2, 0, 1, 1]},
        {"pads": [1, 1, 1, 1], "ceil_mode": 1},
        {"auto_pad": "SAME_LOWER"},
    ]:
        for flag in [0, 1]:
            yield Node("MaxPool", floats(2, 3, 10, 7), outputs=2, storage_order=flag, **window, **padding)
            yield Node("AveragePool", floats(2, 3, 10, 7), count_include_pad=flag, **window, **padding)
    yield Node("AveragePool", x, dilations=[2, 2], pads=[1, 1, 1, 1], **window)
    yield Node("MaxPool", integers(-128, 0, 1, 2, 5, dtype="int8"), kernel_shape=[2], pads=[1, 1])


def resampling():
    x = floats(1, 2, 5, 6)
    transformations = [
        "half_pixel",
        "half_pixel_symmetric",
        "pytorch_half_pixel",
        "align_corners",
        "asymmetric",
    ]
    for mode, transformation in product(["nearest", "linear", "cubic"], transformations):
        method = {"mode": mode, "coordinate_transformation_mode": transformation}
        yield Node("Resize", x, None, [1, 1, 2, 0.75], **method)
        yield Node("Resize", x, None, None, [1, 2, 3, 11], **method)
    for rounding in ["round_prefer_ceil", "floor", "ceil"]:
        yield Node("Resize", x, None, [1, 1, 3, 0.5], nearest_mode=rounding)
    yield Node("Resize", floats(1, 1, 10, 10), None, [1, 1, 0.7, 1.3], mode="linear")
    for mode in ["nearest", "linear"]:
        yield Node("Resize", x, [1, 1, 0.7, 1.5], mode=mode, opset=10)
        yield Node("Upsample", x, scales=[1.0, 1.0, 2.0, 3.0], mode=mode, opset=7)
    for mode, padding, corners in product(
        ["nearest", "linear", "cubic"], ["zeros", "border", "reflection"], [0, 1]
    ):
        yield Node(
            "GridSample", x, floats(1, 4, 5, 2) * 3, mode=mode, padding_mode=padding, align_corners=corners
        )
    boxes = np.array([[0, 0, 9, 7], [2.5, 1, 3, 8], [-4, -3, 20, 5]], "float32")
    for mode, opset in product(["avg", "max"], [10, 16]):
        bins = {"output_height": 2, "output_width": 3, "spatial_scale": 0.8}
        yield Node("RoiAlign", floats(2, 3, 8, 9), boxes, np.array([1, 0, 1]), mode=mode, opset=opset, **bins)
    rois = np.hstack([np.array([[1], [0], [1]], "float32"), boxes])
    yield Node("MaxRoiPool", floats(2, 3, 8, 9), rois, pooled_shape=[2, 3], spatial_scale=0.8, opset=21)


def recurrent_layers():
    def layer(name, gates, direction, *more, **attributes):
        count = 2 if direction == "bidirectional" else 1
        weights = [Constant(floats(count, gates * 4, size)) for size in [3, 4]]
        lengths = np.array([5, 2], "int32")
        states = [floats(count, 2, 4) for _ in range(2 if name == "LSTM" else 1)]
        inputs = [floats(5, 2, 3), *weights, floats(count, gates * 8), lengths, *states, *more]
        return Node(name, *inputs, outputs=len(states) + 1, hidden_size=4, direction=direction, **attributes)

    for direction in ["forward", "reverse", "bidirectional"]:
        yield layer("RNN", 1, direction)
        yield layer("GRU", 3, direction)
        yield layer("LSTM", 4, direction)
    yield Node("LSTM", floats(5, 2, 3), floats(1, 16, 3), floats(1, 16, 4), hidden_size=4)
    yield layer("GRU", 3, "bidirectional", linear_before_reset=1, clip=0.7)
    yield layer("LSTM", 4, "bidirectional", floats(2, 12), clip=0.7)
    yield layer("LSTM", 4, "forward", input_forget=1)
    parameters = {"activation_alpha": [0.3, 0.2], "activation_beta": [0.4]}
    yield layer("LSTM", 4, "forward", activations=["HardSigmoid", "LeakyRelu", "Softsign"], **parameters)


def codes(*shape, dtype="uint8"):
    return (
        integers(0, 256, *shape, dtype=dtype) if dtype == "uint8" else integers(-64, 64, *shape, dtype=dtype)
    )


def scales(*shape):
    return np.asarray(floats(*shape) / 400 + 0.005)


def quantized():
    zero = np.array(121, "uint8")
    yield Node("MatMulInteger", codes(2, 3, 9), codes(9, 4, dtype="int8"), zero, codes(4, dtype="int8"))
    weights = [codes(4, 1, 3, 3, dtype="int8"), scales(4), np.zeros(4, "int8")]
    bias = integers(-999, 999, 4, dtype="int32")
    yield Node(
        "QLinearConv", codes(1, 2, 5, 5), 0.02, zero, *weights, 0.05, zero, bias, group=2, pads=[1, 1, 1, 1]
    )


def microsoft_node(name, *inputs, **attributes):
    return Node(f"com.microsoft.{name}", *inputs, **attributes)


def fusions():
    x = floats(2, 3, 8)
    yield microsoft_node("Gelu", x)
    yield microsoft_node("QuickGelu", x)
    yield microsoft_node("BiasGelu", x, floats(8))
    yield microsoft_node("FastGelu", x, floats(8))
    yield microsoft_node("FusedMatMul", x, floats(3, 5, 8), transB=1, transBatchA=1, alpha=0.5)
    yield microsoft_node("SkipLayerNormalization", x, floats(3, 8), floats(8), floats(8), floats(8))
    yield microsoft_node("SkipSimplifiedLayerNormalization", x, floats(2, 3, 8), floats(8), floats(8))
    ids = [integers(0, count, 2, 3, dtype="int32") for count in [9, 2]]
    tables = [Constant(floats(count, 8)) for count in [9, 5, 2]]
    mask = np.array([[1, 1, 0], [1, 0, 0]], "int32")
    yield microsoft_node(
        "EmbedLayerNormalization", *ids, *tables, *[Constant(floats(8)) for _ in range(2)], mask, outputs=3
    )
    for positions, interleaved in [(np.array([2]), 0), (integers(0, 9, 2, 3), 1)]:
        yield microsoft_node(
            "RotaryEmbedding", x, positions, floats(9, 2), floats(9, 2), interleaved=interleaved
        )


def fused_attention():
    x, past = floats(2, 3, 8), floats(2, 2, 4, 4)
    projection = [floats(8, 24), floats(24)]
    for mask in [[3, 1], [3, 2, 1, 0], [[1, 1, 0], [0, 1, 1]], np.tril(np.ones((2, 3, 3)))]:
        yield microsoft_node("Attention", x, *projection, np.array(mask, "int32"), num_heads=2)
    yield microsoft_node(
        "Attention", x, *projection, None, floats(2, 2, 2, 5, 4), num_heads=2, unidirectional=1, outputs=2
    )
    yield microsoft_node(
        "Attention", x, *projection, None, None, floats(1, 2, 3, 3), num_heads=2, qkv_hidden_sizes=[6, 6, 12]
    )
    lengths = np.array([5, 2], "int32")
    yield microsoft_node(
        "MultiHeadAttention", x, floats(2, 5, 8), floats(2, 5, 6), floats(22), lengths, num_heads=2
    )
    yield microsoft_node("MultiHeadAttention", x, past, -past, num_heads=2, scale=0.3)
    yield microsoft_node(
        "MultiHeadAttention",
        x,
        -x,
        x,
        None,
        None,
        None,
        past,
        -past,
        num_heads=2,
        unidirectional=1,
        outputs=3,
    )

    def grouped(count, stored, lengths, *more, **attributes):
        fresh = [floats(len(lengths), count, heads * 16) for heads in [4, 2, 2]]
        caches = [floats(len(lengths), 2, stored, 16) for _ in range(2)]
        totals = [np.array(lengths, "int32") - 1, np.array(max(lengths), "int32")]
        heads = {"num_heads": 4, "kv_num_heads": 2}
        return microsoft_node(
            "GroupQueryAttention", *fresh, *caches, *totals, *more, outputs=3, **heads, **attributes
        )

    yield grouped(3, 0, [3, 3])
    yield grouped(1, 5, [6, 4], softcap=2.0)
    yield grouped(3, 4, [7], floats(9, 8), floats(9, 8), do_rotary=1)
    yield grouped(1, 5, [6], local_window_size=3, smooth_softmax=1)
    yield grouped(1, 5, [6], None, None, None, None, floats(4))


def quantized_fusions():
    x, zero = floats(2, 3, 8), np.array(121, "uint8")
    yield microsoft_node("DynamicQuantizeMatMul", x, Constant(codes(8, 5)), scales(5), codes(5), floats(5))
    yield microsoft_node(
        "MatMulIntegerToFloat", codes(3, 8), codes(8, 5), 0.01, scales(5), zero, codes(5), floats(5)
    )
    yield microsoft_node(
        "QAttention", codes(2, 3, 8), codes(8, 24), floats(24), 0.01, 0.005, None, zero, zero, num_heads=2
    )
    for bits, zero_points in [(4, None), (4, Constant(codes(5, 2))), (4, floats(5, 3)), (8, None), (2, None)]:
        packing = {"K": 40, "N": 5, "block_size": 16, "bits": bits}
        weights = [Constant(codes(5, 3, 2 * bits)), Constant(scales(5, 3)), zero_points]
        yield microsoft_node("MatMulNBits", floats(2, 3, 40), *weights, None, Constant(floats(5)), **packing)
    weights = [Constant(codes(2, size, 16, dtype="int8")) for size in [8, 4]]
    parameters = [scales(2), np.zeros(2, "int8"), scales(2, 16), np.zeros((2, 16), "int8")]
    layer = {"hidden_size": 4, "direction": "bidirectional", "outputs": 3}
    yield microsoft_node("DynamicQuantizeLSTM", x, *weights, floats(2, 32), *[None] * 4, *parameters, **layer)


FAMILIES = [arithmetic, rearrangements, reductions, convolutions, resampling, recurrent_layers, quantized]
FAMILIES += [fusions, fused_attention, quantized_fusions]


@pytest.mark.parametrize("node", [node for family in FAMILIES for node in family()], ids=str)
def test_matches(node):
    assert_close(node.run(), node.run_in_onnx_runtime())
