"""Arithmetic on Python's numbers. On sizes, the engine's tracer makes symbolic integers of it again."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import statically_known_true

from rabbet.torch.aten.pointwise import differs, floor_divide
from rabbet.torch.aten.registry import aten, maps
from rabbet.torch.values import Operand, Value, is_float, op, reshape, tensor, where


def _alike(*operands: Operand) -> list[Value]:
    dtype = torch.float64 if any(map(is_float, operands)) else torch.int64
    return [tensor(x, dtype) for x in operands]


def _on_numbers(function: Callable[..., Value], *operands: Operand) -> Value:
    return function(*_alike(*operands))


def _is_size(x: Any) -> bool:
    traced = x.example if isinstance(x, Value) else x
    return isinstance(traced, int | torch.SymInt) and statically_known_true(traced >= 0)


_FUNCTIONS: dict[Any, Callable[..., Value]] = {
    **{
        each: each
        for each in (operator.add, operator.sub, operator.mul, operator.mod, operator.neg, operator.and_)
    },
    **{each: each for each in (operator.or_, operator.lt, operator.le, operator.gt, operator.ge)},
    operator.eq: Value.equals,
    operator.ne: differs,
    operator.truediv: lambda a, b: a.to(torch.float64) / b,
    operator.pow: functools.partial(op, "Pow"),
    operator.abs: functools.partial(op, "Abs"),
    math.floor: lambda x: op("Floor", x.to(torch.float64)),
    math.ceil: lambda x: op("Ceil", x.to(torch.float64)),
    math.trunc: lambda x: x,
    torch.sym_int: lambda x: x,
    torch.sym_float: lambda x: x,
    torch.sym_not: lambda x: x.equals(0),
    torch.sym_min: functools.partial(op, "Min"),
    torch.sym_max: functools.partial(op, "Max"),
    torch.sym_ite: lambda condition, yes, no: where(condition.to(torch.bool), yes, no),
    torch._sym_sqrt: lambda x: op("Sqrt", x.to(torch.float64)),
}
for _target, _function in _FUNCTIONS.items():
    maps(_target)(functools.partial(_on_numbers, _function))

maps(torch.sym_sum)(lambda terms: op("Sum", *_alike(*terms)))
maps(aten.sym_size.int)(lambda x, axis: tensor(x.size(axis)))
maps(aten.sym_numel.default)(lambda x: op("Size", x, dtype=torch.int64))
maps(aten._local_scalar_dense, aten.item)(lambda x: reshape(x, []))


@maps(operator.floordiv)
def _floordiv(a: Operand, b: Operand) -> Value:
    """The plain quotient of sizes is one that the tracer can simplify."""
    return _on_numbers(operator.truediv if _is_size(a) and _is_size(b) else floor_divide, a, b)
