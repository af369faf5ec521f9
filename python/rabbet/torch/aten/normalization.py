"""Softmax and the normalisations. They are spelled out, since the engine's attributes are only float32."""

from collections.abc import Sequence

from rabbet.torch.aten.reductions import reduce
from rabbet.torch.aten.registry import aten, maps
from rabbet.torch.values import Size, Value, expand, op, reshape, tensor, unsqueeze, widened, with_an_axis

maps(aten._softmax)(lambda x, axis, _to_float: op("Softmax", widened(with_an_axis(x)), axis=axis))
maps(aten._log_softmax)(lambda x, axis, _to_float: op("LogSoftmax", widened(with_an_axis(x)), axis=axis))


def standardize(x: Value, axes: Sequence[int], epsilon: float) -> list[Value]:
    """The result, the mean and the inverse of the deviation."""
    mean = reduce("ReduceMean", x, axes)
    centred = x - mean
    inverse = op("Reciprocal", op("Sqrt", reduce("ReduceMean", centred * centred, axes) + epsilon))
    return [centred * inverse, mean, inverse]


def affine(x: Value, weight: Value | None, bias: Value | None, spatial_axes: int = 0) -> Value:
    spatial = range(1, 1 + spatial_axes)
    x = x if weight is None else x * unsqueeze(weight, *spatial)
    return x if bias is None else x + unsqueeze(bias, *spatial)


@maps(aten.native_layer_norm)
def _layer_norm(
    x: Value, shape: list[Size], weight: Value | None, bias: Value | None, epsilon: float
) -> list[Value]:
    y, *statistics = standardize(widened(x), range(-len(shape), 0), epsilon)
    return [affine(y, weight, bias), *statistics]


@maps(aten.native_group_norm)
def _group_norm(
    x: Value,
    weight: Value | None,
    bias: Value | None,
    batch: Size,
    channels: Size,
    _area: Size,
    groups: int,
    epsilon: float,
) -> list[Value]:
    grouped = reshape(widened(x), [batch, groups, tensor(channels) / groups, *x.sizes()[2:]])
    y, *statistics = standardize(grouped, range(2, x.rank + 1), epsilon)
    y = affine(reshape(y, x.sizes()), weight, bias, x.rank - 2)
    return [y, *(reshape(each, [batch, groups]) for each in statistics)]


@maps(aten._native_batch_norm_legit_no_training)
def _batch_norm(
    x: Value,
    weight: Value | None,
    bias: Value | None,
    mean: Value,
    variance: Value,
    _momentum: float,
    epsilon: float,
) -> list[Value]:
    deviation = op("Sqrt", widened(variance) + epsilon)
    factor = tensor(1 if weight is None else weight, deviation.dtype) / deviation
    centred = widened(x) - unsqueeze(mean, *range(1, x.rank - 1))
    nothing = expand(tensor(0), [0])
    return [affine(centred, factor, bias, x.rank - 2), nothing, nothing]
