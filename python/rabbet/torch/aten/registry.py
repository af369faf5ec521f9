"""The table of mappings.

A mapping takes all of its operator's arguments by position, in the schema's order, without those that only
describe the result. Tensors and numbers that vary arrive as values. What it returns is cast to the traced
result's dtype, and loses its axis of size 1 if the traced result has none.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import torch
from torch._ops import OpOverload, OpOverloadPacket

Function = TypeVar("Function", bound=Callable[..., Any])

aten: Any = torch.ops.aten

# Each takes the traced result, and then the arguments.
MAPPINGS: dict[Any, Callable[..., Any]] = {}

_PLAIN_OVERLOADS = {"default", "Tensor", "Scalar", "Tensor_Tensor", "Tensor_Scalar", "Scalar_Tensor"}
_OF_THE_RESULT = {"dtype", "layout", "device", "pin_memory", "memory_format", "non_blocking"}


def _overloads(targets: tuple[Any, ...]) -> Iterator[Any]:
    for target in targets:
        if isinstance(target, OpOverloadPacket):
            yield from (getattr(target, name) for name in _PLAIN_OVERLOADS.intersection(target.overloads()))
        else:
            yield target


def maps_with_result(*targets: Any) -> Callable[[Function], Function]:
    """Registers a mapping that takes the traced result first. `aten.add` means its plain overloads."""

    def register(function: Function) -> Function:
        MAPPINGS.update(dict.fromkeys(_overloads(targets), function))
        return function

    return register


def maps(*targets: Any) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        maps_with_result(*targets)(lambda _result, *arguments: function(*arguments))
        return function

    return register


def arguments_of(node: torch.fx.Node) -> list[Any]:
    if not isinstance(node.target, OpOverload):
        return list(node.args)
    return [
        node.args[position] if position < len(node.args) else node.kwargs.get(each.name, each.default_value)
        for position, each in enumerate(node.target._schema.arguments)
        if node.target.namespace != "aten" or each.name not in _OF_THE_RESULT
    ]
