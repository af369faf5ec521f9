"""Operators that read or write at positions that are data."""

import functools
import operator
from dataclasses import dataclass

import torch

from rabbet.torch.aten.pointwise import scaled
from rabbet.torch.aten.registry import aten, maps
from rabbet.torch.values import (
    Operand,
    UnmappedError,
    Value,
    expand,
    op,
    permute,
    reshape,
    shape_of,
    tensor,
    unsqueeze,
    where,
    with_an_axis,
)

_REDUCTIONS = {"sum": "add", "prod": "mul", "amax": "max", "amin": "min", "add": "add", "multiply": "mul"}


def _from_the_start(positions: Value, x: Value, axis: int) -> Value:
    """The engine counts a negative position from the end. This moves it out of range, to be refused."""
    positions = positions.to(torch.int64)
    return where(positions < 0, positions - x.size(axis), positions)


def _nonzero(x: Value) -> Value:
    """A row for each axis."""
    return op("NonZero", x, dtype=torch.int64)


maps(aten.nonzero)(lambda x: permute(_nonzero(x), [1, 0]))
maps(aten.embedding)(lambda table, rows, *_: op("Gather", table, _from_the_start(rows, table, 0)))


@maps(aten.masked_select)
def _masked_select(x: Value, mask: Value) -> Value:
    x = expand(x, shape_of(mask))
    return op("Compress", x, reshape(expand(mask, shape_of(x)), [-1]))


@maps(aten.index_select)
def _index_select(x: Value, axis: int, positions: Value) -> Value:
    x = with_an_axis(x)
    return op("Gather", x, _from_the_start(with_an_axis(positions), x, axis), axis=axis)


@maps(aten.gather)
def _gather(x: Value, axis: int, positions: Value, _sparse_grad: bool) -> Value:
    if 0 in positions.shape:
        return expand(tensor(0), positions.sizes())
    x = with_an_axis(x)
    return op("GatherElements", x, _from_the_start(with_an_axis(positions), x, axis), axis=axis)


@maps(aten.scatter.src, aten.scatter.value, aten.scatter.reduce, aten.scatter.value_reduce)
def _scatter(x: Value, axis: int, positions: Value, source: Operand, reduction: str = "") -> Value:
    if 0 in positions.shape:
        return x
    x, positions = with_an_axis(x), with_an_axis(positions)
    if isinstance(source, Value) and source.rank > 0:
        updates = op("Slice", source, tensor([0] * source.rank), shape_of(positions))
    else:
        updates = expand(tensor(source, x.dtype), positions.sizes())
    checked = _from_the_start(positions, x, axis)
    return op("ScatterElements", x, checked, updates, axis=axis, reduction=_REDUCTIONS.get(reduction, "none"))


maps(aten.scatter_add)(lambda x, axis, positions, source: _scatter(x, axis, positions, source, "sum"))


@maps(aten.scatter_reduce.two)
def _scatter_reduce(x: Value, axis: int, positions: Value, source: Value, how: str, with_self: bool) -> Value:
    if how not in _REDUCTIONS or not with_self:
        raise UnmappedError
    return _scatter(x, axis, positions, source, how)


def scatter_slices(x: Value, axis: int, positions: Value, slices: Value, reduction: str = "none") -> Value:
    """Writes whole slices of x, at a vector of positions along the axis."""
    spread = expand(unsqueeze(positions, *range(1, x.rank - axis % x.rank)), shape_of(slices))
    return op("ScatterElements", x, spread, slices.to(x.dtype), axis=axis, reduction=reduction)


@maps(aten.index_copy)
def _index_copy(x: Value, axis: int, positions: Value, source: Value) -> Value:
    x = with_an_axis(x)
    return scatter_slices(x, axis, _from_the_start(with_an_axis(positions), x, axis), with_an_axis(source))


@maps(aten.index_add)
def _index_add(x: Value, axis: int, positions: Value, source: Value, alpha: Operand) -> Value:
    x, source = with_an_axis(x), with_an_axis(source)
    updates = source & alpha if x.dtype == torch.bool else scaled(source, alpha)
    return scatter_slices(x, axis, _from_the_start(with_an_axis(positions), x, axis), updates, "add")


def _inverse(order: list[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


@dataclass
class _Selection:
    """What a subscript of tensors selects. The engine wants the indexed axes first, and gives them first."""

    positions: dict[int, Value]  # By axis.
    order: list[int]  # Of the indexed tensor's axes, for the engine.
    result_order: list[int]  # Of the engine's axes, for PyTorch.

    @staticmethod
    def of(x: Value, subscript: list[Value | None]) -> "_Selection":
        positions: dict[int, Value] = {}
        axis = rank = 0
        for entry in subscript:
            if entry is not None and entry.dtype in (torch.bool, torch.uint8):
                if entry.rank == 0:
                    raise UnmappedError
                rows = _nonzero(entry)
                positions |= {axis + i: op("Gather", rows, tensor(i)) for i in range(entry.rank)}
                axis, rank = axis + entry.rank, max(rank, 1)
                continue
            if entry is not None:
                positions[axis], rank = entry.to(torch.int64), max(rank, entry.rank)
            axis += 1
        others = [axis for axis in range(x.rank) if axis not in positions]
        # Indexed axes that are adjacent leave their result in their place.
        before = min(positions) if max(positions) - min(positions) < len(positions) else 0
        result_order = [*range(rank, rank + before), *range(rank), *range(rank + before, rank + len(others))]
        return _Selection(positions, [*positions, *others], result_order)

    def coordinates(self) -> Value:
        shape = shape_of(functools.reduce(operator.add, self.positions.values()))
        return op(
            "Concat", *(unsqueeze(expand(each, shape), -1) for each in self.positions.values()), axis=-1
        )


@maps(aten.index.Tensor, aten._unsafe_index.Tensor)
def _index(x: Value, subscript: list[Value | None]) -> Value:
    selection = _Selection.of(x, subscript)
    if len(selection.positions) == 1:
        ((axis, positions),) = selection.positions.items()
        return op("Gather", x, positions, axis=axis)
    return permute(
        op("GatherND", permute(x, selection.order), selection.coordinates()), selection.result_order
    )


@maps(aten.index_put, aten._unsafe_index_put)
def _index_put(x: Value, subscript: list[Value | None], source: Value, accumulates: bool) -> Value:
    mask = subscript[0]
    if mask and mask.dtype == torch.bool and len(subscript) == 1 and source.rank == 0 and not accumulates:
        return where(unsqueeze(mask, *range(mask.rank, x.rank)), source, x)  # With no count to wait for.
    selection = _Selection.of(x, subscript)
    shape = shape_of(_index(x, subscript))
    updates = permute(reshape(expand(source.to(x.dtype), shape), shape), _inverse(selection.result_order))
    arranged = permute(x, selection.order)
    written = op(
        "ScatterND", arranged, selection.coordinates(), updates, reduction="add" if accumulates else "none"
    )
    return permute(written, _inverse(selection.order))
