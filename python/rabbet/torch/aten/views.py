"""Operators whose results share their argument's memory in PyTorch."""

import itertools
from collections.abc import Sequence

import torch

from rabbet.torch.aten.registry import aten, maps, maps_with_result
from rabbet.torch.values import (
    Size,
    UnmappedError,
    Value,
    expand,
    fixed,
    integers,
    iota,
    op,
    permute,
    reshape,
    static,
    tensor,
    unsqueeze,
)

END = torch.iinfo(torch.int64).max

# These keep every element once, so the view of a dense tensor is dense.
WHOLE_VIEWS = {
    *(aten.view, aten.alias, aten.detach, aten.squeeze, aten.unsqueeze),
    *(aten.t, aten.transpose, aten.permute),
}

maps(aten.alias, aten.detach)(lambda x: x)
maps(aten.unsqueeze)(unsqueeze)
maps(aten.t)(lambda x: permute(x, range(x.rank)[::-1]))
maps(aten.permute)(lambda x, order: permute(x, [axis % x.rank for axis in order]))
maps(aten.select.int)(lambda x, axis, index: op("Gather", x, tensor(index), axis=axis))
maps(aten.expand)(
    lambda x, sizes, _implicit: expand(
        x, [1 if isinstance(size, int) and size < 0 else size for size in sizes]
    )
)


@maps_with_result(aten.view, aten._unsafe_view)
def _view(result: torch.Tensor, x: Value, sizes: list[Size]) -> Value:
    known = map(static, result.shape)
    return reshape(x, [given if size is None else size for given, size in zip(sizes, known, strict=True)])


@maps(aten.transpose.int)
def transpose(x: Value, first: int, second: int) -> Value:
    order = list(range(max(x.rank, 1)))
    order[first], order[second] = order[second], order[first]
    return permute(x, order)


@maps(aten.squeeze, aten.squeeze.dim, aten.squeeze.dims)
def _squeeze(x: Value, axes: int | list[int] | None = None) -> Value:
    asked = range(x.rank) if axes is None else [axes] if isinstance(axes, int) else axes
    ones = [axis for axis in asked if x.rank > 0 and x.shape[axis] == 1]
    return op("Squeeze", x, integers(ones)) if ones else x


@maps(aten.slice)
def sliced(x: Value, axis: int, start: Size | None, end: Size | None, step: Size = 1) -> Value:
    bounds = (0 if start is None else start, END if end is None else end, axis, step)
    return op("Slice", x, *(integers([bound]) for bound in bounds))


@maps(aten.split_with_sizes)
def _split_with_sizes(x: Value, sizes: Sequence[Size], axis: int) -> list[Value]:
    ends = itertools.accumulate(sizes, initial=0)
    return [sliced(x, axis, start, end) for start, end in itertools.pairwise(ends)]


@maps_with_result(aten.split.Tensor)
def _split(result: list[torch.Tensor], x: Value, size: Size, axis: int) -> list[Value]:
    return _split_with_sizes(x, [size] * len(result), axis)


@maps_with_result(aten.unbind.int)
def _unbind(result: list[torch.Tensor], x: Value, axis: int) -> list[Value]:
    return [op("Gather", x, tensor(index), axis=axis) for index in range(len(result))]


@maps(aten.unfold)
def _unfold(x: Value, axis: int, size: Size, step: int) -> Value:
    if x.rank == 0:
        raise UnmappedError
    axis %= x.rank
    starts = op("Range", tensor(0), tensor(x.size(axis)) - size + 1, tensor(fixed(step)))
    windows = op("Gather", x, unsqueeze(starts, 1) + iota(size), axis=axis)
    return permute(windows, [*range(axis + 1), *range(axis + 2, x.rank + 1), axis + 1])
