"""From the nodes of an ATen graph to a graph of the engine."""

import operator
from collections.abc import Container, Mapping, Sequence
from typing import Any

import torch
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import optimization_hint

from rabbet import _native
from rabbet.torch.aten import MAPPINGS
from rabbet.torch.aten.registry import arguments_of, aten
from rabbet.torch.values import ONNX_TYPES, Call, Literal, UnmappedError, Value, expand, reshape, static

_MAX_RANK = 12
_NUMBER_DTYPES = {torch.SymInt: torch.int64, torch.SymFloat: torch.float64, torch.SymBool: torch.bool}
_NUMBER_DTYPES |= {int: torch.int64, float: torch.float64, bool: torch.bool}


def traced(node: Node) -> Any:
    return node.meta.get("val")


def is_number(node: Node) -> bool:
    return type(traced(node)) in _NUMBER_DTYPES


def _can_hold(example: Any) -> bool:
    return (
        isinstance(example, torch.Tensor)
        and (example.device.type, example.layout) == ("cpu", torch.strided)
        and example.dtype in ONNX_TYPES
        and example.ndim <= _MAX_RANK
        and not (example.is_neg() or example.is_nested)
    )


def _dtype_of(example: Any) -> torch.dtype:
    if type(example) in _NUMBER_DTYPES:
        return _NUMBER_DTYPES[type(example)]
    if not _can_hold(example):
        raise UnmappedError
    dtype: torch.dtype = example.dtype
    return dtype


def _declared(shape: Sequence[Any]) -> list[int | str]:
    return [str(size) if static(size) is None else static(size) for size in shape]


def hint(size: int | torch.SymInt) -> int:
    """The size in the traced call. It adds no guard."""
    return int(optimization_hint(size, fallback=2))


def read_sizes_from_tensors(graph: torch.fx.Graph) -> None:
    """Dynamo passes each size that varies as a number too. The engine must see whose size it is."""
    inputs = graph.find_nodes(op="placeholder")
    places: dict[Any, tuple[Node, int]] = {}
    for node in inputs:
        for axis, size in enumerate(traced(node).shape if _can_hold(traced(node)) else ()):
            if isinstance(size, torch.SymInt):
                places.setdefault(size.node.expr, (node, axis))
    for node in inputs:
        if isinstance(traced(node), torch.SymInt) and (place := places.get(traced(node).node.expr)):
            with graph.inserting_after(inputs[-1]):
                size = graph.call_function(aten.sym_size.int, place)
            size.meta["val"] = traced(node)
            node.replace_all_uses_with(size)


class Translator:
    """Builds one model. An argument that it has not translated becomes an input, unless it is a constant."""

    def __init__(
        self,
        label: str,
        constants: Mapping[Node, torch.Tensor],
        inlined: Container[Node] = (),
        copies: bool = False,
    ) -> None:
        """`inlined` are nodes to translate when they are first needed. `copies` is for the constants."""
        self.builder = _native.GraphBuilder(label)
        self.inputs: list[Node] = []
        self.weights: list[torch.Tensor] = []  # The constants that it has used.
        self._constants, self._inlined, self._copies = constants, inlined, copies
        self._values: dict[Node, Any] = {}
        self._emitted: dict[Call | Literal, list[int]] = {}
        self._sizes: dict[Any, Value | int] = {}  # By PyTorch's expression.

    def translate(self, node: Node) -> None:
        """Raises UnmappedError if the engine cannot compute the node."""
        if node.target is operator.getitem:
            whole, position = node.args
            result = self.value_of(whole)[position]
        elif node.target in MAPPINGS:
            for example in traced(node) if isinstance(traced(node), list | tuple) else [traced(node)]:
                _dtype_of(example)
            arguments = torch.fx.map_arg(arguments_of(node), self._argument)
            result = MAPPINGS[node.target](traced(node), *arguments)
        else:
            raise UnmappedError
        self._values[node] = self._as_traced(result, node) if isinstance(result, Value) else result

    def value_of(self, node: Any) -> Any:
        if node not in self._values:
            if node in self._inlined:
                self.translate(node)
            else:
                self._values[node] = self._constant(node) if node in self._constants else self._input(node)
        return self._values[node]

    def emitted(self, value: Value, name: str, example: Any = None) -> Value:
        """Adds the value to the graph now. Errors and explanations give its nodes this name."""
        return Value(value.dtype, self._emit(value, name), example=example)

    def output(self, value: Value, name: str, shape: Sequence[Any]) -> None:
        self.builder.output(self._emit(value, name), name, ONNX_TYPES[value.dtype], _declared(shape))

    def _argument(self, node: Node) -> Any:
        value = self.value_of(node)
        known = static(traced(node)) if isinstance(traced(node), torch.SymInt | int) else None
        return value if known is None else known

    def _as_traced(self, value: Value, node: Node) -> Value:
        example = traced(node)
        value = value.to(_dtype_of(example))
        if isinstance(example, torch.Tensor) and example.ndim == 0:
            value = reshape(value, [])
        return self.emitted(value, node.name, example)

    def _constant(self, node: Node) -> Value:
        constant = self._constants[node]
        self.weights.append(constant)
        return Value(_dtype_of(constant), self.builder.constant(constant, self._copies), example=constant)

    def _input(self, node: Node) -> Value:
        example, dtype = traced(node), _dtype_of(traced(node))
        self.inputs.append(node)
        made = self.builder.input(node.name, ONNX_TYPES[dtype], _declared(getattr(example, "shape", ())))
        value = Value(dtype, made, example=example)
        if None not in value.shape:
            return value
        # This tells the engine which sizes PyTorch knows to be equal.
        sizes = [
            self._sizes.setdefault(size.node.expr, value.size(axis)) if static(size) is None else static(size)
            for axis, size in enumerate(example.shape)
        ]
        return self._as_traced(expand(value, sizes), node)

    def _emit(self, value: Value, name: str) -> int:
        maker = value.maker
        if isinstance(maker, int):
            return maker
        if maker not in self._emitted:
            if isinstance(maker, Literal):
                self._emitted[maker] = [self.builder.constant(maker.array, True)]
            else:
                inputs = [None if each is None else self._emit(each, name) for each in maker.inputs]
                self._emitted[maker] = self.builder.add(
                    maker.op, inputs, maker.attributes, maker.outputs, name
                )
        return self._emitted[maker][value.output]
