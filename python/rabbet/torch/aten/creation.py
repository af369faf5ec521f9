"""Operators that make a tensor from sizes and numbers. Uninitialised ones get zeros."""

import torch

from rabbet.torch.aten.registry import aten, maps, maps_with_result
from rabbet.torch.values import (
    Operand,
    Size,
    UnmappedError,
    Value,
    expand,
    iota,
    is_float,
    op,
    static,
    tensor,
)


@maps_with_result(aten.full)
def _full(result: torch.Tensor, sizes: list[Size], fill: Operand) -> Value:
    return expand(tensor(fill, result.dtype), sizes)


@maps_with_result(aten.full_like, aten.fill)
def _full_like(result: torch.Tensor, x: Value, fill: Operand) -> Value:
    return _full(result, x.sizes(), fill)


maps_with_result(aten.new_full)(lambda result, _x, sizes, fill: _full(result, sizes, fill))
maps_with_result(aten.scalar_tensor)(lambda result, fill: tensor(fill, result.dtype))
maps(aten.zeros, aten.empty.memory_format)(lambda sizes: expand(tensor(0), sizes))
maps(aten.ones)(lambda sizes: expand(tensor(1), sizes))
maps(aten.zeros_like, aten.empty_like, aten.zero)(lambda x: expand(tensor(0), x.sizes()))
maps(aten.ones_like)(lambda x: expand(tensor(1), x.sizes()))
maps(aten.new_zeros, aten.new_empty)(lambda _x, sizes: expand(tensor(0), sizes))
maps(aten.new_ones)(lambda _x, sizes: expand(tensor(1), sizes))
maps(aten.empty_strided, aten.empty_permuted)(lambda sizes, _layout: expand(tensor(0), sizes))
maps(aten.new_empty_strided)(lambda _x, sizes, _strides: expand(tensor(0), sizes))


@maps_with_result(aten.arange.start, aten.arange.start_step)
def _arange(result: torch.Tensor, start: Operand, end: Operand, step: Operand = 1) -> Value:
    bounds = (start, end, step)
    if not any(map(is_float, bounds)):
        return op("Range", *map(tensor, bounds))
    if not result.dtype.is_floating_point:
        raise UnmappedError
    if (count := static(result.shape[0])) is None:
        return op("Range", *(tensor(x, torch.float64) for x in bounds))
    return iota(count).to(torch.float64) * step + start


maps_with_result(aten.arange.default)(lambda result, end: _arange(result, 0, end))
maps(torch.ops.prims.iota)(lambda count, start, step, *_: iota(count) * step + start)
