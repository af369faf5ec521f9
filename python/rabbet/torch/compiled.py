"""What AOTAutograd gets back for an ATen graph."""

import itertools
import operator
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.fx import Node

from rabbet import _native
from rabbet.torch.part import Part
from rabbet.torch.partition import ASSERTIONS, Partition, family_of, stitch
from rabbet.torch.translation import is_number

_NUMBERS = itertools.count()
_ALIVE: weakref.WeakValueDictionary[int, "CompiledGraph"] = weakref.WeakValueDictionary()


class CompiledGraph:
    """One of the graphs that Dynamo has captured, or the backward pass of one."""

    def __init__(
        self, module: torch.fx.GraphModule, weights: Mapping[Node, torch.Tensor], options: Mapping[str, Any]
    ) -> None:
        self._boxed_call = True  # AOTAutograd then passes the arguments as one list.
        attributes = {
            node: operator.attrgetter(node.target)(module) for node in module.graph.find_nodes(op="get_attr")
        }
        constants = {node: value for node, value in attributes.items() if isinstance(value, torch.Tensor)}
        partition = Partition(module.graph, {**constants, **weights})
        self._forward = stitch(module, partition).forward
        self._parts = [step for step in partition.steps if isinstance(step, Part)]
        for part in self._parts:
            part.build(options)
        self._steps = partition.steps
        if self.fallbacks:
            _native.log_info(f"runs in PyTorch: {', '.join(self.fallbacks)}")
        _ALIVE[next(_NUMBERS)] = self

    @property
    def models(self) -> list[_native.Model]:
        """The compiled parts, in order."""
        return [part.model for part in self._parts]

    @property
    def fallbacks(self) -> list[str]:
        """The operators on tensors that run in PyTorch."""
        nodes = [step for step in self._steps if isinstance(step, Node)]
        nodes += [node for part in self._parts if part.uses_pytorch for node in part.nodes]
        return sorted(
            {str(node.target) for node in nodes if not is_number(node) and family_of(node) not in ASSERTIONS}
        )

    def __call__(self, arguments: list[Any]) -> Any:
        return self._forward(*arguments)


class FrozenGraph:
    """Compiles for the weights that it is called with. Dynamo gives one graph to all instances of a class."""

    def __init__(
        self, module: torch.fx.GraphModule, positions: Sequence[int], options: Mapping[str, Any]
    ) -> None:
        self._boxed_call = True
        self._module, self._positions, self._options = module, positions, options
        self._graphs: dict[tuple[int, ...], CompiledGraph] = {}  # By the weights' identities.
        self._watchers: dict[tuple[int, ...], list[weakref.ref[torch.Tensor]]] = {}

    def __call__(self, arguments: list[Any]) -> Any:
        key = tuple(map(id, map(arguments.__getitem__, self._positions)))
        return (self._graphs.get(key) or self._compile(key, arguments))(arguments)

    def _compile(self, key: tuple[int, ...], arguments: list[Any]) -> CompiledGraph:
        def forget(_weight: object) -> None:
            self._graphs.pop(key, None)
            self._watchers.pop(key, None)

        inputs = self._module.graph.find_nodes(op="placeholder")
        # `data` holds the elements and not the parameter, which can so die with its module.
        weights = {inputs[position]: arguments[position].data for position in self._positions}
        self._watchers[key] = [weakref.ref(arguments[position], forget) for position in self._positions]
        # A weight that changed before a later compile would reach the cache under the key of the old one.
        self._graphs[key] = CompiledGraph(self._module, weights, {**self._options, "cache_dir": ""})
        return self._graphs[key]


def graphs() -> list[CompiledGraph]:
    """The compiled graphs that are in use, the oldest first."""
    return list(_ALIVE.values())
