"""Expressions in the engine's operators. Making one has no effect until a translator emits it."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray

from rabbet.dtypes import ONNX_NUMBERS

ONNX_TYPES = {getattr(torch, name): number for name, number in ONNX_NUMBERS.items()}

Number: TypeAlias = bool | int | float


class UnmappedError(Exception):
    """The engine has no form of an operator with these arguments, so it runs in PyTorch."""


@dataclass(eq=False, slots=True)
class Call:
    op: str
    inputs: Sequence[Value | None]
    attributes: dict[str, Any]
    outputs: int = 1


@dataclass(eq=False, slots=True)
class Literal:
    array: NDArray[Any]


@dataclass(eq=False, slots=True)
class Value:
    """A tensor, or one of Python's numbers as a tensor without axes.

    In arithmetic, the other operand takes this one's dtype.
    """

    dtype: torch.dtype
    maker: Call | Literal | int  # An integer is a value that the builder has already.
    output: int = 0
    example: Any = None  # What PyTorch traced. Only an ATen operator's arguments have one, and so a shape.

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def shape(self) -> list[int | None]:
        """None stands for a size that varies."""
        return [static(size) for size in getattr(self.example, "shape", ())]

    def size(self, axis: int) -> Size:
        known = static(self.example.shape[axis])
        return size_of(self, axis) if known is None else known

    def sizes(self) -> list[Size]:
        return [self.size(axis) for axis in range(self.rank)]

    def to(self, dtype: torch.dtype) -> Value:
        if dtype == self.dtype:
            return self
        cast = op("Cast", self, dtype=dtype, to=ONNX_TYPES[dtype])
        cast.example = self.example
        return cast

    def apply(self, name: str, other: Operand, **attributes: Any) -> Value:
        return op(name, self, tensor(other, self.dtype), **attributes)

    def __add__(self, other: Operand) -> Value:
        return self.apply("Add", other)

    def __sub__(self, other: Operand) -> Value:
        return self.apply("Sub", other)

    def __mul__(self, other: Operand) -> Value:
        return self.apply("Mul", other)

    def __truediv__(self, other: Operand) -> Value:
        """Integers are rounded towards zero."""
        return self.apply("Div", other)

    def __mod__(self, other: Operand) -> Value:
        return self.apply("Mod", other)

    def __and__(self, other: Operand) -> Value:
        return self.apply("BitwiseAnd", other)

    def __or__(self, other: Operand) -> Value:
        return self.apply("BitwiseOr", other)

    def __xor__(self, other: Operand) -> Value:
        return self.apply("BitwiseXor", other)

    def __lt__(self, other: Operand) -> Value:
        return self.apply("Less", other, dtype=torch.bool)

    def __le__(self, other: Operand) -> Value:
        return self.apply("LessOrEqual", other, dtype=torch.bool)

    def __gt__(self, other: Operand) -> Value:
        return self.apply("Greater", other, dtype=torch.bool)

    def __ge__(self, other: Operand) -> Value:
        return self.apply("GreaterOrEqual", other, dtype=torch.bool)

    def equals(self, other: Operand) -> Value:
        return self.apply("Equal", other, dtype=torch.bool)

    def __invert__(self) -> Value:
        return op("BitwiseNot", self)

    def __neg__(self) -> Value:
        return op("Neg", self)

    __radd__ = __add__
    __rmul__ = __mul__


Operand: TypeAlias = Value | Number
Size: TypeAlias = Value | int


def op(name: str, *inputs: Value | None, dtype: torch.dtype | None = None, **attributes: Any) -> Value:
    """The result of one of the engine's operators. By default it has the first input's dtype."""
    return Value(dtype or next(filter(None, inputs)).dtype, Call(name, inputs, attributes))


def results_of(call: Call, *dtypes: torch.dtype) -> list[Value]:
    call.outputs = len(dtypes)
    return [Value(dtype, call, output) for output, dtype in enumerate(dtypes)]


def static(number: Any) -> Any:
    """A traced integer's value if it is the same in every call, or else None. It adds no guard."""
    return number.node.maybe_as_int() if isinstance(number, torch.SymInt) else number


def is_float(x: Operand) -> bool:
    return x.dtype.is_floating_point if isinstance(x, Value) else type(x) is float


def fixed(argument: Any) -> Any:
    """For what the engine takes as an attribute."""
    if any(isinstance(each, Value) for each in (argument if isinstance(argument, list) else [argument])):
        raise UnmappedError
    return argument


@functools.lru_cache(maxsize=1024)
def _literal(elements: bytes, kind: str, shape: tuple[int, ...], dtype: torch.dtype) -> Value:
    array = np.frombuffer(elements, kind).reshape(shape)
    return Value(getattr(torch, array.dtype.name), Literal(array)).to(dtype)


def tensor(operand: Operand | list[int], dtype: torch.dtype = torch.int64) -> Value:
    if isinstance(operand, Value):
        return operand.to(dtype)
    array = np.array(operand, np.int64 if isinstance(operand, list) else None)
    if array.dtype.kind not in "biuf":
        raise UnmappedError
    return _literal(array.tobytes(), array.dtype.str, array.shape, dtype)


def integers(sizes: Sequence[Size]) -> Value:
    """A list of sizes or axes as one tensor."""
    known = [size for size in sizes if not isinstance(size, Value)]
    if len(known) == len(sizes):
        return tensor(known)
    parts = [reshape(tensor(size), [1]) if isinstance(size, Value) else tensor([size]) for size in sizes]
    return op("Concat", *parts, axis=0)


def shape_of(x: Value) -> Value:
    return op("Shape", x, dtype=torch.int64)


def size_of(x: Value, axis: int) -> Value:
    return op("Gather", shape_of(x), tensor(axis))


def reshape(x: Value, sizes: Sequence[Size] | Value) -> Value:
    return op("Reshape", x, sizes if isinstance(sizes, Value) else integers(sizes), allowzero=1)


def expand(x: Value, sizes: Sequence[Size] | Value) -> Value:
    return op("Expand", x, sizes if isinstance(sizes, Value) else integers(sizes))


def unsqueeze(x: Value, *axes: int) -> Value:
    return op("Unsqueeze", x, integers(axes)) if axes else x


def permute(x: Value, order: Sequence[int]) -> Value:
    return x if list(order) == sorted(order) else op("Transpose", x, perm=list(order))


def where(condition: Value, yes: Operand, no: Value) -> Value:
    return op("Where", condition, tensor(yes, no.dtype), no, dtype=no.dtype)


def iota(count: Size) -> Value:
    return op("Range", tensor(0), tensor(count), tensor(1))


def with_an_axis(x: Value) -> Value:
    """PyTorch lets an operator work along axis 0 of a tensor that has none."""
    if x.rank > 0:
        return x
    return Value(x.dtype, unsqueeze(x, 0).maker, example=torch.empty(1, device="meta"))


def widened(x: Value) -> Value:
    return x.to(arithmetic_dtype(x.dtype))


def arithmetic_dtype(dtype: torch.dtype) -> torch.dtype:
    return {torch.float16: torch.float32, torch.bfloat16: torch.float32, torch.bool: torch.int64}.get(
        dtype, dtype
    )
