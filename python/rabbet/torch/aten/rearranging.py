"""Operators that copy elements to places that follow from sizes."""

import functools

import torch

from rabbet.torch.aten.indexing import scatter_slices
from rabbet.torch.aten.pointwise import converted
from rabbet.torch.aten.registry import aten, maps, maps_with_result
from rabbet.torch.aten.views import END, sliced
from rabbet.torch.values import (
    Operand,
    Size,
    Value,
    expand,
    integers,
    iota,
    op,
    reshape,
    size_of,
    tensor,
    unsqueeze,
)

maps(aten.clone, aten.lift_fresh_copy)(lambda x: x)
maps(aten.tril)(lambda x, diagonal: op("Trilu", x, tensor(diagonal), upper=0))
maps(aten.triu)(lambda x, diagonal: op("Trilu", x, tensor(diagonal), upper=1))
maps(aten.repeat)(lambda x, counts: op("Tile", unsqueeze(x, *range(len(counts) - x.rank)), integers(counts)))
maps(aten.select_scatter)(
    lambda x, source, axis, index: scatter_slices(x, axis, integers([index]), unsqueeze(source, axis))
)


@maps_with_result(aten.copy)
def _copy(result: torch.Tensor, x: Value, source: Value) -> Value:
    return reshape(expand(converted(result, source), x.sizes()), x.sizes())


@maps_with_result(aten.cat)
def _cat(result: torch.Tensor, parts: list[Value], axis: int) -> Value:
    # An empty vector may stand beside tensors of any rank.
    kept = [part.to(result.dtype) for part in parts if part.shape != [0]]
    return op("Concat", *kept, axis=axis) if kept else parts[0]


@maps(aten.flip)
def _flip(x: Value, axes: list[int]) -> Value:
    for axis in axes if x.rank > 0 else []:
        x = sliced(x, axis, -1, -END, -1)
    return x


@maps(aten.slice_scatter)
def _slice_scatter(
    x: Value, source: Value, axis: int, start: Size | None, _end: Size | None, step: Size
) -> Value:
    head = sliced(x, axis, 0, start or 0)
    first = size_of(head, axis)
    if isinstance(step, Value) or step != 1:
        return scatter_slices(x, axis, first + iota(source.size(axis)) * step, source)
    tail = sliced(x, axis, first + source.size(axis), None)
    return op("Concat", head, source.to(x.dtype), tail, axis=axis)


def _pad(mode: str, x: Value, pads: list[Size], fill: Operand = 0) -> Value:
    """PyTorch lists the two pads of each axis together, from the last axis."""
    if not pads:
        return x
    axes = [-1 - axis for axis in range(len(pads) // 2)]
    return op("Pad", x, integers([*pads[::2], *pads[1::2]]), tensor(fill, x.dtype), integers(axes), mode=mode)


maps(aten.constant_pad_nd)(functools.partial(_pad, "constant"))
