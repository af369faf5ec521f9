"""Cuts an ATen graph into parts for the engine, and the steps that PyTorch runs between them.

Views and arithmetic on numbers belong to neither side: whoever needs one works it out again from its
arguments. So only whole tensors cross, and a view that leaves the graph aliases as it does in eager mode.
PyTorch's steps keep their order, which random operators and collectives rely on.
"""

import operator
from collections.abc import Mapping
from typing import Any

import torch
from torch._ops import OpOverload
from torch.fx import Node

from rabbet.torch.aten.registry import aten
from rabbet.torch.aten.views import WHOLE_VIEWS
from rabbet.torch.part import Part, storage_order
from rabbet.torch.translation import hint, is_number, traced
from rabbet.torch.values import UnmappedError

ASSERTIONS = {
    aten._assert_scalar,
    aten._assert_async,
    aten.sym_constrain_range,
    aten.sym_constrain_range_for_size,
}
_READERS_OF_MEMORY = {aten.as_strided, aten.as_strided_copy, aten.as_strided_scatter, aten.sym_stride}


def family_of(node: Node) -> Any:
    """The operator without its overload."""
    return getattr(node.target, "overloadpacket", node.target)


def _is_view(node: Node) -> bool:
    return isinstance(node.target, OpOverload) and node.target.is_view


def _is_dense(example: Any) -> bool:
    if not isinstance(example, torch.Tensor):
        return True
    expected = 1
    for axis in reversed(storage_order(example)):
        if hint(example.shape[axis]) > 1 and hint(example.stride(axis)) != expected:
            return 0 in map(hint, example.shape)
        expected *= hint(example.shape[axis])
    return True


class Partition:
    def __init__(self, graph: torch.fx.Graph, constants: Mapping[Node, torch.Tensor]) -> None:
        self.steps: list[Part | Node] = []
        self.owners: dict[Node, Part] = {}
        self._constants = constants
        self._shared: set[Node] = set()  # Views and numbers.
        self._shows_memory = any(family_of(node) in _READERS_OF_MEMORY for node in graph.nodes)
        self._open()
        for node in graph.nodes:
            # Dynamo's guards have checked what _assert_tensor_metadata would.
            if node.op == "call_function" and family_of(node) is not aten._assert_tensor_metadata:
                self._place(node)
        self._close()

    def _open(self) -> None:
        self._part = Part(self._constants, self._shared)
        self._needing_part: set[Node] = set()
        self._after_part: list[Node] = []

    def _close(self) -> None:
        if self._part.nodes:
            self.steps.append(self._part)
        self.steps += self._after_part

    def _place(self, node: Node) -> None:
        source = node.all_input_nodes[0] if node.all_input_nodes else None
        needs_part = not self._needing_part.isdisjoint(node.all_input_nodes)
        if node.target is operator.getitem and source not in self._shared:
            if source in self.owners:
                self.owners[source].translator.translate(node)
                self._give(node, self.owners[source])
        elif family_of(node) in ASSERTIONS and needs_part:
            self._after_part.append(node)
        elif not self._translates(node):
            if needs_part or (isinstance(node.target, OpOverload) and node.target._schema.is_mutable):
                self._close()
                self._open()
            self.steps.append(node)
        elif self._is_shared(node):
            self._shared.add(node)
            if needs_part:
                self._needing_part.add(node)
        else:
            self._give(node, self._part)

    def _give(self, node: Node, part: Part) -> None:
        part.nodes.append(node)
        self.owners[node] = part
        if part is self._part:
            self._needing_part.add(node)

    def _translates(self, node: Node) -> bool:
        # The engine's results have no gaps between their elements.
        is_seen = self._shows_memory or any(user.op == "output" for user in node.users)
        if (
            is_seen
            and not _is_view(node)
            and node.target is not operator.getitem
            and not _is_dense(traced(node))
        ):
            return False
        try:
            self._part.translator.translate(node)
        except UnmappedError:
            return False
        return True

    def _is_shared(self, node: Node) -> bool:
        if not _is_view(node):
            return is_number(node) or node.target is operator.getitem
        # Where nothing else sees the viewed tensor, the view can be a tensor of its own.
        base = node.all_input_nodes[0]
        return not (
            family_of(node) in WHOLE_VIEWS and self.owners.get(base) is self._part and len(base.users) == 1
        )


def stitch(module: torch.fx.GraphModule, partition: Partition) -> torch.fx.GraphModule:
    """A module with the same inputs and outputs that takes the steps. It tells each part its results."""
    graph = torch.fx.Graph()
    copies = {node: graph.node_copy(node) for node in module.graph.find_nodes(op="placeholder")}
    calls: dict[Part, Node] = {}
    root = torch.nn.Module()

    def copy_of(node: Any) -> Node:
        if node in copies:
            return copies[node]
        if part := partition.owners.get(node):
            copies[node] = graph.call_function(operator.getitem, (calls[part], len(part.results)))
            part.results.append(node)
        elif node.op == "get_attr":
            setattr(root, node.name, operator.attrgetter(node.target)(module))
            copies[node] = graph.get_attr(node.name)
        else:
            copies[node] = graph.node_copy(node, copy_of)
        return copies[node]

    for step in partition.steps:
        if isinstance(step, Part):
            arguments = tuple(map(copy_of, step.translator.inputs))
            name = f"part_{len(calls)}"
            setattr(root, name, step)
            calls[step] = graph.call_method("run", (graph.get_attr(name), *arguments))
        else:
            copy_of(step)
    graph.output(torch.fx.map_arg(module.graph.output_node().args[0], copy_of))
    return torch.fx.GraphModule(root, graph)
