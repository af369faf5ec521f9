"""The fused operators that nn.MultiheadAttention and nn.TransformerEncoderLayer call for inference."""

import math
from collections.abc import Sequence

import torch

from rabbet.torch.aten.normalization import affine, standardize
from rabbet.torch.aten.reductions import reduce
from rabbet.torch.aten.registry import aten, maps
from rabbet.torch.aten.views import sliced
from rabbet.torch.values import (
    Value,
    expand,
    fixed,
    op,
    permute,
    reshape,
    shape_of,
    tensor,
    unsqueeze,
    where,
    widened,
)

_KEY_PADDING = 1  # The kind of mask that has no axis for the queries.


def _linear(x: Value, weight: Value, bias: Value) -> Value:
    return op("MatMul", widened(x), permute(widened(weight), [1, 0])) + bias


def _attend(
    sources: Sequence[Value],
    width: int,
    heads: int,
    weight: Value,
    bias: Value,
    mask: Value | None,
    kind: int | None,
) -> tuple[Value, Value]:
    """The heads' results side by side, and their probabilities. The mask hides where it is not 0."""
    depth = fixed(width) // fixed(heads)

    def project(x: Value, start: int) -> Value:
        y = _linear(x, sliced(weight, 0, start, start + width), sliced(bias, 0, start, start + width))
        return permute(op("Reshape", y, tensor([0, 0, heads, depth])), [0, 2, 1, 3])

    queries, keys, values = (project(x, i * width) for i, x in enumerate(sources))
    scores = op("MatMul", queries * depth**-0.5, permute(keys, [0, 1, 3, 2]))
    if mask is not None:
        hidden = mask.to(torch.bool)
        scores = where(unsqueeze(hidden, 1, 2) if kind == _KEY_PADDING else hidden, -math.inf, scores)
    probabilities = op("Softmax", scores, axis=-1)
    mixed = permute(op("MatMul", probabilities, values), [0, 2, 1, 3])
    return reshape(mixed, shape_of(sources[0])), probabilities


@maps(aten._native_multi_head_attention)
def _multi_head_attention(
    queries: Value,
    keys: Value,
    values: Value,
    width: int,
    heads: int,
    weight: Value,
    bias: Value,
    out_weight: Value,
    out_bias: Value,
    mask: Value | None,
    gives_probabilities: bool,
    averages: bool,
    kind: int | None,
) -> list[Value]:
    mixed, probabilities = _attend([queries, keys, values], width, heads, weight, bias, mask, kind)
    if not gives_probabilities:
        probabilities = expand(tensor(0), [0])
    elif averages:
        probabilities = reduce("ReduceMean", probabilities, [1], keeps=False)
    return [_linear(mixed, out_weight, out_bias), probabilities]


@maps(aten._transformer_encoder_layer_fwd)
def _encoder_layer(
    x: Value,
    width: int,
    heads: int,
    weight: Value,
    bias: Value,
    out_weight: Value,
    out_bias: Value,
    uses_gelu: bool,
    normalizes_first: bool,
    epsilon: float,
    first_scale: Value,
    first_shift: Value,
    second_scale: Value,
    second_shift: Value,
    up_weight: Value,
    up_bias: Value,
    down_weight: Value,
    down_bias: Value,
    mask: Value | None,
    kind: int | None,
) -> Value:
    def attention(x: Value) -> Value:
        return _linear(_attend([x] * 3, width, heads, weight, bias, mask, kind)[0], out_weight, out_bias)

    def feed_forward(x: Value) -> Value:
        return _linear(
            op("Gelu" if uses_gelu else "Relu", _linear(x, up_weight, up_bias)), down_weight, down_bias
        )

    x = widened(x)
    for block, scale, shift in (
        (attention, first_scale, first_shift),
        (feed_forward, second_scale, second_shift),
    ):
        normal = affine(standardize(x if normalizes_first else x + block(x), [-1], epsilon)[0], scale, shift)
        x = x + block(normal) if normalizes_first else normal
    return x
