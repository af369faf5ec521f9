"""Elementwise operators, with PyTorch's promotion of dtypes."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import torch
from torch._prims_common import ELEMENTWISE_TYPE_PROMOTION_KIND, elementwise_dtypes

from rabbet.torch.aten.registry import Function, aten, maps, maps_with_result
from rabbet.torch.values import Number, Operand, Value, arithmetic_dtype, op, tensor, where, widened


def computes(*targets: Any, operands: int = 1) -> Callable[[Function], Function]:
    """Registers a mapping whose first arguments arrive in the dtype that the result is computed in."""

    def register(function: Function) -> Function:
        @maps_with_result(*targets)
        def promoted(result: torch.Tensor, *arguments: Any) -> Any:
            def promote(x: Operand | None) -> Value | None:
                # A 16-bit tensor meets numbers, and tensors without axes, at their full precision.
                if isinstance(x, Value) and x.rank > 0:
                    x = x.to(result.dtype)
                return None if x is None else tensor(x, arithmetic_dtype(result.dtype))

            return function(*map(promote, arguments[:operands]), *arguments[operands:])

        return function

    return register


def _compare(relation: Callable[[Value, Value], Value], a: Operand, b: Operand) -> Value:
    examples = [x.example if isinstance(x, Value) else x for x in (a, b)]
    _, dtype = elementwise_dtypes(*examples, type_promotion_kind=ELEMENTWISE_TYPE_PROMOTION_KIND.DEFAULT)
    return relation(tensor(a, dtype), tensor(b, dtype))


def _on_bits(function: Callable[..., Value], result: torch.Tensor, *operands: Operand) -> Value:
    return function(*(tensor(x, result.dtype) for x in operands))


def _rounded(name: str, x: Value) -> Value:
    return op(name, x) if x.dtype.is_floating_point else x


def differs(a: Value, b: Operand) -> Value:
    return ~a.equals(b)


def scaled(x: Value, factor: Operand) -> Value:
    return x if isinstance(factor, Number) and factor == 1 else x * factor


def truncated(x: Value) -> Value:
    return where(x < 0, op("Ceil", x), op("Floor", x)) if x.dtype.is_floating_point else x


def floor_divide(a: Value, b: Value) -> Value:
    rest = a.apply("Mod", b, fmod=1)
    quotient = (a - rest) / b - (differs(rest, 0) & ((rest < 0) ^ (b < 0)))
    if not a.dtype.is_floating_point:
        return quotient
    # A quotient of zero has the sign that true division gives it.
    return where(b.equals(0), a / b, where(quotient.equals(0), a / b * 0, op("Round", quotient)))


for _name in (
    *("Abs", "Neg", "Reciprocal", "Sqrt", "Exp", "Expm1", "Log", "Log1p", "Erf", "Sigmoid", "Relu", "Mish"),
    *("Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Tanh", "Asinh", "Acosh", "Atanh"),
):
    computes(getattr(aten, _name.lower()))(functools.partial(op, _name))
for _name in ("Floor", "Ceil", "Round"):
    computes(getattr(aten, _name.lower()))(functools.partial(_rounded, _name))
for _name in ("lt", "le", "gt", "ge"):
    maps(getattr(aten, _name))(functools.partial(_compare, getattr(operator, _name)))
maps(aten.eq)(functools.partial(_compare, Value.equals))
maps(aten.ne)(functools.partial(_compare, differs))
for _name, _method in {"and": "and_", "or": "or_", "xor": "xor", "not": "invert"}.items():
    maps_with_result(getattr(aten, f"bitwise_{_name}"), getattr(aten, f"logical_{_name}"))(
        functools.partial(_on_bits, getattr(operator, _method))
    )

computes(aten.add, operands=2)(lambda a, b, alpha: a + scaled(b, alpha))
computes(aten.sub, operands=2)(lambda a, b, alpha: a - scaled(b, alpha))
computes(aten.rsub, operands=2)(lambda a, b, alpha: b - scaled(a, alpha))
computes(aten.mul, operands=2)(operator.mul)
computes(aten.div, operands=2)(operator.truediv)
computes(aten.floor_divide, operands=2)(floor_divide)
computes(aten.remainder, operands=2)(operator.mod)
computes(aten.fmod, operands=2)(lambda a, b: a.apply("Mod", b, fmod=1))
computes(aten.pow, operands=2)(functools.partial(op, "Pow"))
computes(aten.minimum, operands=2)(functools.partial(op, "Min"))
computes(aten.maximum, operands=2)(functools.partial(op, "Max"))
computes(aten.clamp_min, operands=2)(functools.partial(op, "Max"))
computes(aten.clamp_max, operands=2)(functools.partial(op, "Min"))
computes(aten.trunc)(truncated)
computes(aten.sign, aten.sgn)(lambda x: (x > 0).to(x.dtype) - (x < 0))
computes(aten.rsqrt)(lambda x: op("Reciprocal", op("Sqrt", x)))
computes(aten.log2)(lambda x: op("Log", x) / math.log(2))
computes(aten.log10)(lambda x: op("Log", x) / math.log(10))
computes(aten.exp2)(lambda x: op("Pow", tensor(2, x.dtype), x))
computes(aten.silu)(lambda x: x * op("Sigmoid", x))
computes(aten.gelu)(lambda x, approximate: op("Gelu", x, approximate=approximate))
computes(aten.leaky_relu)(lambda x, slope: where(x > 0, x, x * slope))
maps(aten.isnan)(lambda x: differs(x, x))
maps(aten.isinf)(lambda x: op("Abs", widened(x).to(torch.float64)).equals(math.inf))
maps_with_result(aten.where.self)(lambda result, c, a, b: where(c.to(torch.bool), a, b.to(result.dtype)))
maps(aten.masked_fill)(lambda x, mask, value: where(mask, value, x))


@computes(aten.div.Tensor_mode, aten.div.Scalar_mode, operands=2)
def _divide(a: Value, b: Value, rounding: str | None) -> Value:
    if rounding == "floor":
        return floor_divide(a, b)
    return truncated(a / b) if rounding else a / b


@computes(aten.clamp, aten.hardtanh, operands=3)
def _clamp(x: Value, low: Value | None, high: Value | None) -> Value:
    x = x if low is None else op("Max", x, low)
    return x if high is None else op("Min", x, high)


@maps_with_result(aten._to_copy, torch.ops.prims.convert_element_type)
def converted(result: torch.Tensor, x: Value, _dtype: torch.dtype | None = None) -> Value:
    """The engine saturates a float that an integer cannot hold, and PyTorch wraps it."""
    wraps = x.dtype.is_floating_point and result.dtype in (torch.uint8, torch.int8, torch.int16)
    return (x.to(torch.int64) if wraps else x).to(result.dtype)
