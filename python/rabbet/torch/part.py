"""A run of nodes that the engine computes in one call."""

import weakref
from collections.abc import Container, Mapping
from typing import Any

import torch
from torch.fx import Node

import rabbet
from rabbet import _native
from rabbet.torch.translation import Translator, hint, traced
from rabbet.torch.values import permute

# By the address of their largest weight, which they keep alive.
_HOLDERS: weakref.WeakValueDictionary[int, "Part"] = weakref.WeakValueDictionary()


def storage_order(example: torch.Tensor) -> list[int]:
    """The axes, from the outermost in memory."""
    keys = [
        (-hint(stride), -hint(size)) for stride, size in zip(example.stride(), example.shape, strict=True)
    ]
    return sorted(range(example.ndim), key=keys.__getitem__)


class Part:
    """Nodes are added, then the results are named, and then it is built and can run."""

    def __init__(self, constants: Mapping[Node, torch.Tensor], inlined: Container[Node]) -> None:
        self.translator = Translator("a graph of torch.compile", constants, inlined)
        self.nodes: list[Node] = []
        self.results: list[Node] = []
        self.uses_pytorch = False
        self._constants = constants

    def build(self, options: Mapping[str, Any]) -> None:
        """Each result is laid out as eager mode would have it."""
        orders = [storage_order(traced(node)) for node in self.results]
        for node, order in zip(self.results, orders, strict=True):
            stored = permute(self.translator.value_of(node), order)
            self.translator.output(stored, node.name, [traced(node).shape[axis] for axis in order])
        self._load(options)
        self._function = _native.TorchFunction(self.model, torch.Tensor, orders)
        self._inputs = self.translator.inputs
        del self.translator

    def _load(self, options: Mapping[str, Any]) -> None:
        """Dynamo captures a module again for other sizes. Its weights are then packed already."""
        builder = self.translator.builder
        largest = max(self.translator.weights, key=torch.Tensor.numel, default=None)
        if largest is not None and (holder := _HOLDERS.get(largest.data_ptr())):
            builder.share_weights_with(holder.model)
        self.model: _native.Model = rabbet.load(builder, **options)
        if largest is not None:
            _HOLDERS.setdefault(largest.data_ptr(), self)

    def run(self, *arguments: Any) -> list[Any]:
        if self.uses_pytorch:
            return self._in_pytorch(arguments)
        try:
            return self._function(arguments)
        except rabbet.Error as error:
            refusal = str(error)
        # The nodes have no effects, so they can run again. A bad index then raises what eager mode raises.
        results = self._in_pytorch(arguments)
        self.uses_pytorch = True
        _native.log_warning(f"a compiled part runs in PyTorch from now on, after this error: {refusal}")
        return results

    def _in_pytorch(self, arguments: tuple[Any, ...]) -> list[Any]:
        values = {**self._constants, **dict(zip(self._inputs, arguments, strict=True))}

        def evaluate(node: Any) -> Any:
            if node not in values:
                args, kwargs = torch.fx.map_arg((node.args, node.kwargs), evaluate)
                values[node] = node.target(*args, **kwargs)
            return values[node]

        for node in self.nodes:
            evaluate(node)
        return [values[node] for node in self.results]
