"""Convolution and pooling."""

import functools
from typing import Any

import torch

from rabbet.torch.aten.reductions import count_along
from rabbet.torch.aten.registry import aten, maps
from rabbet.torch.values import (
    Call,
    UnmappedError,
    Value,
    fixed,
    integers,
    op,
    results_of,
    unsqueeze,
)


def _each_axis(sizes: list[int], rank: int) -> list[int]:
    """One size may stand for all."""
    return list(fixed(sizes)) * (rank // len(sizes))


def _windows(rank: int, strides: list[int], pads: list[int], dilations: list[int]) -> dict[str, Any]:
    return {
        "strides": _each_axis(strides, rank),
        "pads": 2 * _each_axis(pads, rank),
        "dilations": _each_axis(dilations, rank),
    }


@maps(aten.convolution)
def _convolution(
    x: Value,
    weight: Value,
    bias: Value | None,
    strides: list[int],
    pads: list[int],
    dilations: list[int],
    is_transposed: bool,
    output_pads: list[int],
    groups: int,
) -> Value:
    if not x.dtype.is_floating_point or 0 in weight.shape:
        raise UnmappedError
    attributes = {"group": fixed(groups), **_windows(x.rank - 2, strides, pads, dilations)}
    if is_transposed:
        attributes["output_padding"] = _each_axis(output_pads, x.rank - 2)
    return op("ConvTranspose" if is_transposed else "Conv", x, weight, bias, **attributes)


def _pool(name: str, rank: int, x: Value, *dtypes: torch.dtype, **attributes: Any) -> list[Value]:
    """In PyTorch, the batch axis is optional."""
    has_batch = x.rank == rank + 2
    results = results_of(Call(name, [x if has_batch else unsqueeze(x, 0)], attributes), *dtypes)
    return results if has_batch else [op("Squeeze", each, integers([0])) for each in results]


def _max_pool(
    rank: int,
    x: Value,
    kernel: list[int],
    strides: list[int],
    pads: list[int],
    dilations: list[int],
    rounds_up: bool,
) -> list[Value]:
    attributes = {
        "kernel_shape": _each_axis(kernel, rank),
        **_windows(rank, strides or kernel, pads, dilations),
    }
    y, offsets = _pool("MaxPool", rank, x, x.dtype, torch.int64, ceil_mode=rounds_up, **attributes)
    return [y, offsets % count_along(x, range(-rank, 0))]


def _average_pool(
    rank: int,
    x: Value,
    kernel: list[int],
    strides: list[int],
    pads: list[int],
    rounds_up: bool = False,
    counts_padding: bool = True,
    divisor: int | None = None,
) -> Value:
    if divisor is not None or not x.dtype.is_floating_point:
        raise UnmappedError
    attributes = {"kernel_shape": _each_axis(kernel, rank), **_windows(rank, strides or kernel, pads, [1])}
    return _pool(
        "AveragePool", rank, x, x.dtype, ceil_mode=rounds_up, count_include_pad=counts_padding, **attributes
    )[0]


maps(aten.max_pool2d_with_indices)(functools.partial(_max_pool, 2))
maps(aten.max_pool3d_with_indices)(functools.partial(_max_pool, 3))
maps(aten.avg_pool2d)(functools.partial(_average_pool, 2))
maps(aten.avg_pool3d)(functools.partial(_average_pool, 3))
