"""What AOTAutograd gets back for an ATen graph."""

import itertools
import operator
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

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


def _state_of(weights: Sequence[torch.Tensor]) -> list[tuple[int, int]]:
    """Any change to them shows here, but for one that PyTorch does not count, as through `data`."""
    return [(each.data_ptr(), 0 if each.is_inference() else each._version) for each in weights]


class _Freezing(NamedTuple):
    graph: CompiledGraph
    state: list[tuple[int, int]]
    watchers: list[weakref.ref[torch.Tensor]]


class FrozenGraph:
    """Compiles for the weights that it is called with. Dynamo gives one graph to all instances of a class."""

    def __init__(
        self, module: torch.fx.GraphModule, positions: Sequence[int], options: Mapping[str, Any]
    ) -> None:
        self._boxed_call = True
        self._module, self._positions = module, positions
        # A weight is known to be as it was only during a call. A background compile might find its memory
        # freed, and the disk cache would take the packed form of a new one under the key of the old.
        self._options = {**options, "specialize": False, "cache_dir": ""}
        self._freezings: dict[tuple[int, ...], _Freezing] = {}  # By the weights' identities.

    def __call__(self, arguments: list[Any]) -> Any:
        weights = [arguments[position] for position in self._positions]
        key = tuple(map(id, weights))
        freezing = self._freezings.get(key)
        if freezing is None or freezing.state != _state_of(weights):
            freezing = self._freezings[key] = self._freeze(weights, lambda _: self._freezings.pop(key, None))
        return freezing.graph(arguments)

    def _freeze(self, weights: list[torch.Tensor], forget: Callable[[Any], object]) -> _Freezing:
        inputs = self._module.graph.find_nodes(op="placeholder")
        # `data` holds the elements and not the parameter, which can so die with its module.
        constants = {inputs[at]: each.data for at, each in zip(self._positions, weights, strict=True)}
        graph = CompiledGraph(self._module, constants, self._options)
        return _Freezing(graph, _state_of(weights), [weakref.ref(each, forget) for each in weights])


def graphs() -> list[CompiledGraph]:
    """The compiled graphs that are in use, the oldest first."""
    return list(_ALIVE.values())
