"""Nodes that stand for each family of operators. In a shape, `n` is 1 (small) or 64 (large)."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    node: str
    """In ONNX's text syntax. Its outputs are y and z."""
    inputs: str
    """Such as "float[n, 64] x". Integers are drawn from 0 to 7."""
    weights: str = ""
    """Likewise, or with their values."""
    opset: int = 21


_ROWS = "float[n, 16, 256] x"
_PAIR = f"{_ROWS}, float[n, 16, 256] v"
_IMAGES = "float[n, 32, 16, 16] x"
_HEADS = "float[n, 4, 32, 32] q, float[n, 4, 32, 32] k, float[n, 4, 32, 32] v"
_CHANNEL_WEIGHTS = "float[32] scale, float[32] bias"
_CODING = "float scale = {0.02}, uint8 zero = {4}"
_STEPS = "float[16, n, 64] x"


def _on_rows(*nodes: str, weights: str = "") -> list[Case]:
    return [Case(f"y = {node}", _ROWS, weights) for node in nodes]


def _on_images(*nodes: str, weights: str = "") -> list[Case]:
    return [Case(f"y = {node}", _IMAGES, weights) for node in nodes]


def _reductions(*names: str) -> list[Case]:
    return [
        Case(f"y = {name}(x, axes)", _ROWS, f"int64[1] axes = {{{axis}}}")
        for name in names
        for axis in (1, 2)
    ]


FAMILIES: dict[str, list[Case]] = {
    "activations": _on_rows(
        *(f"{name}(x)" for name in ("Relu", "Sigmoid", "Gelu", "Elu", "Softplus", "Mish", "HardSwish"))
    ),
    "arithmetic": [
        *_on_rows(
            *(f"{name}(x)" for name in ("Exp", "Log", "Sqrt", "Tanh", "Erf", "Sin", "Tan", "Atan", "Asinh"))
        ),
        *(Case(f"y = {name}(x, v)", _PAIR) for name in ("Add", "Div", "Pow", "Max", "Less", "Mod<fmod = 1>")),
        Case("y = Div(x, three)", "int64[n, 16, 256] x", "int64 three = {3}"),
        Case("y = Where(c, x, v)", f"bool[n, 16, 256] c, {_PAIR}"),
    ],
    "attention": [
        Case("y = Attention(q, k, v)", _HEADS, opset=23),
        Case("y = Attention<is_causal = 1>(q, k, v)", _HEADS, opset=23),
        Case("y = com.microsoft.MultiHeadAttention<num_heads = 4>(x, x, v)", _PAIR),
    ],
    "casts": _on_rows(*(f"Cast<to = {dtype}>(x)" for dtype in (2, 6, 7, 10, 11))),
    "convolution": [
        *_on_images(
            "Conv<pads = [1, 1, 1, 1]>(x, w)",
            "Conv<strides = [2, 2]>(x, w)",
            "ConvTranspose<strides = [2, 2]>(x, w)",
            weights="float[32, 32, 3, 3] w",
        ),
        *_on_images("Conv(x, w)", weights="float[32, 32, 1, 1] w"),
        *_on_images("Conv<group = 32, pads = [1, 1, 1, 1]>(x, w)", weights="float[32, 1, 3, 3] w"),
    ],
    "einsum": [
        Case(f'y = Einsum<equation = "{equation}">(x, v)', _PAIR)
        for equation in ("bik,bjk->bij", "bik,bik->bi")
    ],
    "generators": [
        Case(
            "y = OneHot(x, depth, values)", "int64[n, 256] x", "int64 depth = {16}, float[2] values = {0, 1}"
        ),
        Case("s = Shape(x)  y = ConstantOfShape(s)", _ROWS),
    ],
    "indexing": [
        Case("y = Gather(table, i)", "int64[n, 16] i", "float[1000, 256] table"),
        Case("y = Gather<axis = 2>(x, i)", f"{_ROWS}, int64[64] i"),
        Case("y = GatherElements<axis = 2>(x, i)", f"{_ROWS}, int64[n, 16, 256] i"),
        Case("y = GatherND(table, i)", "int64[n, 16, 2] i", "float[8, 8, 256] table"),
        Case('y = ScatterElements<axis = 2, reduction = "add">(x, i, v)', f"{_PAIR}, int64[n, 16, 256] i"),
        Case("y = ScatterND(table, i, x)", f"{_ROWS}, int64[n, 16, 1] i", "float[8, 256] table"),
        Case("y = NonZero(c)", "bool[n, 4096] c"),
        Case("y = Compress(x, c)", "float[n, 64] x, bool[64] c"),
    ],
    "layout": [
        *_on_rows(
            "Transpose<perm = [0, 2, 1]>(x)", "Transpose<perm = [1, 0, 2]>(x)", "Concat<axis = 2>(x, x)"
        ),
        *_on_rows("Tile(x, repeats)", weights="int64[3] repeats = {1, 2, 2}"),
        *_on_images("DepthToSpace<blocksize = 2>(x)", "SpaceToDepth<blocksize = 2>(x)"),
    ],
    "losses": [Case("y = SoftmaxCrossEntropyLoss(x, labels)", "float[n, 4096] x, int64[n] labels")],
    "normalization": [
        *_on_rows("Softmax(x)", "Softmax<axis = 1>(x)", "LogSoftmax(x)", "LpNormalization(x)"),
        *(
            Case(f"y = {kind}Normalization(x, scale)", _ROWS, "float[256] scale", opset=23)
            for kind in ("Layer", "RMS")
        ),
        *_on_images(
            "BatchNormalization(x, scale, bias, bias, scale)",
            "InstanceNormalization(x, scale, bias)",
            "GroupNormalization<num_groups = 8>(x, scale, bias)",
            weights=_CHANNEL_WEIGHTS,
        ),
        *_on_images("LRN<size = 5>(x)"),
    ],
    "pooling": _on_images(
        "MaxPool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>(x)",
        "AveragePool<kernel_shape = [2, 2], strides = [2, 2]>(x)",
        "AveragePool<kernel_shape = [3, 3], pads = [1, 1, 1, 1]>(x)",
        "GlobalAveragePool(x)",
    ),
    "products": [
        Case("y = MatMul(x, w)", _ROWS, "float[256, 256] w"),
        Case("y = MatMul(x, w)", f"{_ROWS}, float[256, 256] w"),
        Case("y = Gemm<transB = 1>(x, w)", "float[n, 512] x, float[512, 512] w"),
        Case("y = MatMul(x, w)", "float[n, 512] x, float[512, 512] w"),
        Case("y = MatMul(q, k)", "float[n, 4, 32, 32] q, float[n, 4, 32, 32] k"),
    ],
    "quantization": [
        Case("y = QuantizeLinear(x, scale, zero)", _ROWS, _CODING),
        Case("y = DequantizeLinear(x, scale, zero)", "uint8[n, 16, 256] x", _CODING),
        Case("y, s, z = DynamicQuantizeLinear(x)", _ROWS),
        Case("y = MatMulInteger(x, w, zero)", "uint8[n, 16, 256] x", "int8[256, 256] w, uint8 zero = {4}"),
        Case(
            "y = QLinearConv<pads = [1, 1, 1, 1]>(x, scale, zero, w, scale, none, scale, zero)",
            "uint8[n, 32, 16, 16] x",
            f"int8[32, 32, 3, 3] w, int8 none = {{0}}, {_CODING}",
        ),
    ],
    "random": _on_rows("RandomNormalLike(x)", "RandomUniformLike(x)"),
    "recurrent": [
        Case("y = LSTM<hidden_size = 64>(x, w, r)", _STEPS, "float[1, 256, 64] w, float[1, 256, 64] r"),
        Case("y = GRU<hidden_size = 64>(x, w, r)", _STEPS, "float[1, 192, 64] w, float[1, 192, 64] r"),
    ],
    "reductions": [
        *_reductions("ReduceSum", "ReduceMax", "ReduceLogSumExp"),
        *_on_rows("ReduceMean(x)", "ArgMax<axis = 1>(x)", "ArgMax<axis = 2>(x)"),
        *(Case("y = CumSum(x, axis)", _ROWS, f"int64 axis = {{{axis}}}") for axis in (1, 2)),
    ],
    "resize": _on_images(
        *(f'Resize<mode = "{mode}">(x, , scales)' for mode in ("nearest", "linear", "cubic")),
        weights="float[4] scales = {1, 1, 2, 2}",
    ),
    "rotary": [
        Case(
            "y = RotaryEmbedding(q, table, table, i)",
            "float[n, 4, 32, 64] q, int64[n, 32] i",
            "float[64, 32] table",
            opset=23,
        )
    ],
    "sampling": [
        Case("y = GridSample(x, grid)", f"{_IMAGES}, float[n, 16, 16, 2] grid"),
        Case(
            "y = RoiAlign<output_height = 7, output_width = 7, sampling_ratio = 2>(x, boxes, i)",
            "float[8, 32, 16, 16] x, float[n, 4] boxes, int64[n] i",
        ),
    ],
    "selection": [
        Case("y, z = TopK(x, k)", _ROWS, "int64[1] k = {8}"),
        Case("y = Unique(x)", "float[n, 256] x"),
        Case(
            "y = NonMaxSuppression(boxes, scores, most, overlap)",
            "float[n, 128, 4] boxes, float[n, 1, 128] scores",
            "int64 most = {20}, float overlap = {0.5}",
        ),
    ],
    "signal": [
        Case("y = DFT(x)", "float[n, 1024, 1] x"),
        Case("y = STFT(x, step, window)", "float[n, 2000, 1] x", "int64 step = {160}, float[400] window"),
    ],
    "slicing": [
        *_on_images(
            "Pad(x, pads)",
            'Pad<mode = "reflect">(x, pads)',
            weights="int64[8] pads = {0, 0, 1, 1, 0, 0, 1, 1}",
        ),
        *(
            Case(
                "y = Slice(x, one, end, axis, step)",
                _ROWS,
                "int64[1] one = {1}, int64[1] end = {255}, int64[1] axis = {2}, "
                f"int64[1] step = {{{step}}}",
            )
            for step in (1, 2)
        ),
        Case("y, z = Split<axis = 2, num_outputs = 2>(x)", _ROWS),
        *_on_rows("Trilu(x)"),
    ],
}
