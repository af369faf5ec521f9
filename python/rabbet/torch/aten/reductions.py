"""Reductions, scans and sorting."""

import functools
import math
from collections.abc import Sequence
from typing import TypeAlias

import torch

from rabbet.torch.aten.registry import aten, maps, maps_with_result
from rabbet.torch.values import (
    Call,
    Operand,
    Size,
    UnmappedError,
    Value,
    integers,
    op,
    reshape,
    results_of,
    tensor,
    widened,
    with_an_axis,
)

# None, or an empty list, means all of them.
Axes: TypeAlias = int | Sequence[int] | None


def _listed(x: Value, axes: Axes) -> list[int]:
    if x.rank == 0:
        return []
    return [axes] if isinstance(axes, int) else list(axes or range(x.rank))


def reduce(name: str, x: Value, axes: Sequence[int], keeps: bool = True) -> Value:
    return op(name, x, integers(axes), keepdims=keeps, noop_with_empty_axes=1)


def _reduce(name: str, result: torch.Tensor, x: Value, axes: Axes = None, keeps: bool = False) -> Value:
    return reduce(name, widened(x.to(result.dtype)), _listed(x, axes), keeps)


def count_along(x: Value, axes: Sequence[int]) -> Size:
    return math.prod(x.size(axis) for axis in axes)


maps_with_result(aten.sum, aten.sum.dim_IntList)(functools.partial(_reduce, "ReduceSum"))
maps_with_result(aten.prod, aten.prod.dim_int)(functools.partial(_reduce, "ReduceProd"))
maps_with_result(aten.amax, aten.max.default)(functools.partial(_reduce, "ReduceMax"))
maps_with_result(aten.amin, aten.min.default)(functools.partial(_reduce, "ReduceMin"))
maps_with_result(aten.logsumexp)(functools.partial(_reduce, "ReduceLogSumExp"))


@maps_with_result(aten.mean, aten.mean.dim)
def _mean(result: torch.Tensor, x: Value, axes: Axes = None, keeps: bool = False) -> Value:
    return _reduce("ReduceSum", result, x, axes, keeps) / count_along(x, _listed(x, axes))


def _test(name: str, x: Value, axes: Axes = None, keeps: bool = False) -> Value:
    """Here an empty list means no axes."""
    return reduce(name, x.to(torch.bool), [] if axes == [] else _listed(x, axes), keeps)


maps(aten.any.default, aten.any.dim, aten.any.dims)(functools.partial(_test, "ReduceMax"))
maps(aten.all.default, aten.all.dim, aten.all.dims)(functools.partial(_test, "ReduceMin"))


@maps(aten.var_mean.correction)
def _var_mean(x: Value, axes: Axes, correction: Operand | None, keeps: bool) -> list[Value]:
    listed, wide = _listed(x, axes), widened(x)
    count = tensor(count_along(x, listed), wide.dtype)
    centred = wide - reduce("ReduceSum", wide, listed) / count
    freedom = (count - (1 if correction is None else correction)).apply("Max", 0)
    variance = reduce("ReduceSumSquare", centred, listed, keeps) / freedom
    return [variance, reduce("ReduceSum", wide, listed, keeps) / count]


maps(aten.var.correction)(lambda *arguments: _var_mean(*arguments)[0])


def _position(name: str, x: Value, axis: int | None, keeps: bool) -> Value:
    if axis is None:
        found = op(name, reshape(x, [-1]), dtype=torch.int64)
        return reshape(found, [1] * x.rank if keeps else [])
    return op(name, with_an_axis(x), dtype=torch.int64, axis=axis, keepdims=keeps)


def _extreme(name: str, x: Value, axis: int, keeps: bool) -> list[Value]:
    return [reduce(f"Reduce{name}", x, _listed(x, axis), keeps), _position(f"Arg{name}", x, axis, keeps)]


maps(aten.argmax)(functools.partial(_position, "ArgMax"))
maps(aten.argmin)(functools.partial(_position, "ArgMin"))
maps(aten.max.dim)(functools.partial(_extreme, "Max"))
maps(aten.min.dim)(functools.partial(_extreme, "Min"))


def _scan(name: str, result: torch.Tensor, x: Value, axis: int) -> Value:
    """PyTorch keeps the running total of float32 elements in float64."""
    x = with_an_axis(x).to(result.dtype)
    return op(name, x.to(torch.float64) if x.dtype == torch.float32 else widened(x), tensor(axis))


maps_with_result(aten.cumsum)(functools.partial(_scan, "CumSum"))
maps_with_result(aten.cumprod)(functools.partial(_scan, "CumProd"))


@maps(aten.topk)
def _topk(x: Value, count: Size, axis: int, largest: bool, _sorted: bool = True) -> list[Value]:
    if x.rank == 0:
        raise UnmappedError
    wide = widened(x)
    call = Call("TopK", [wide, integers([count])], {"axis": axis, "largest": largest})
    return results_of(call, wide.dtype, torch.int64)


@maps(aten.sort.default)
def _sort(x: Value, axis: int, descending: bool) -> list[Value]:
    """TopK is stable."""
    x = with_an_axis(x)
    return _topk(x, x.size(axis), axis, descending)


maps(aten.sort.stable)(lambda x, _stable, axis, descending: _sort(x, axis, descending))
