"""A program of torch.export as one graph of the engine. No PyTorch runs beside it."""

import torch
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx import Node
from torch.utils import _pytree

from rabbet import _native
from rabbet.errors import UnsupportedError
from rabbet.torch.aten import MAPPINGS
from rabbet.torch.aten.registry import aten
from rabbet.torch.decompositions import decompositions
from rabbet.torch.partition import family_of
from rabbet.torch.translation import Translator, traced
from rabbet.torch.values import UnmappedError, Value, op, reshape, static, tensor, where


def _lowered(program: torch.export.ExportedProgram) -> torch.export.ExportedProgram:
    table = torch.export.default_decompositions()
    for target in MAPPINGS.keys() & table.keys():
        del table[target]
    table.update(decompositions())
    return program.run_decompositions(table)


def _output_names(program: torch.export.ExportedProgram) -> list[str]:
    """From where each stands in what the module returns: "logits", "output", "output.0", "past.1"."""
    structure = program.call_spec.out_spec
    paths, _ = _pytree.tree_flatten_with_path(structure.unflatten(range(structure.num_leaves)))
    names = []
    for path, _leaf in paths:
        keys = [str(key).strip(".['\"]") for key in path]
        names.append(".".join(keys if keys and not keys[0].isdigit() else ["output", *keys]))
    return names


def _range_checks(program: torch.export.ExportedProgram, translator: Translator) -> dict[str, Value]:
    """That the inputs' sizes are among those that it was exported for. Export lets 0 and 1 pass for 2."""
    checks = {}
    for node in translator.inputs:
        for axis, size in enumerate(getattr(traced(node), "shape", ())):
            bounds = program.range_constraints.get(size.node.expr) if static(size) is None else None
            if bounds is None:
                continue
            actual = translator.value_of(node).size(axis)
            if bounds.lower > 2:
                checks[f"{node.name}.shape[{axis}] >= {bounds.lower}"] = actual >= int(bounds.lower)
            if bounds.upper < torch.iinfo(torch.int64).max:
                checks[f"{node.name}.shape[{axis}] <= {bounds.upper}"] = actual <= int(bounds.upper)
    return checks


def builder_of(program: torch.export.ExportedProgram) -> _native.GraphBuilder:
    program = _lowered(program)
    signature = program.graph_signature
    if changed := [spec.target for spec in signature.output_specs if spec.kind != OutputKind.USER_OUTPUT]:
        raise UnsupportedError(f"unsupported: an exported program that changes {changed}")
    state = {**program.state_dict, **program.constants}
    inputs = dict(zip(program.graph.find_nodes(op="placeholder"), signature.input_specs, strict=True))
    weights = {node: state[spec.target].data for node, spec in inputs.items() if spec.target in state}

    translator = Translator("the exported program", weights, copies=True)
    refused = set()
    for node, spec in inputs.items():
        if spec.kind == InputKind.USER_INPUT and isinstance(traced(node), torch.Tensor | torch.SymInt):
            try:
                translator.value_of(node)
            except UnmappedError:
                refused.add(f"the input {node.name}")
    checks = _range_checks(program, translator)
    for node in program.graph.nodes:
        if family_of(node) in (aten._assert_scalar, aten._assert_async) and isinstance(node.args[0], Node):
            checks[str(node.args[-1])] = reshape(translator.value_of(node.args[0]).to(torch.bool), [])
        elif node.op == "call_function" and node.users:
            try:
                translator.translate(node)
            except UnmappedError:
                refused.add(str(node.target))
    if refused:
        raise UnsupportedError(f"unsupported: in the exported program, {', '.join(sorted(refused))}")

    # The engine has no assertion, but it refuses an index out of range, and names the node.
    gates = [
        translator.emitted(
            op("Gather", tensor([1, 0], torch.bool), where(holds, 0, tensor(2))), f"requires {text}"
        )
        for text, holds in checks.items()
    ]
    for name, node in zip(_output_names(program), program.graph.output_node().args[0], strict=True):
        if isinstance(node, Node):
            value = translator.value_of(node)
            while gates:
                value = where(gates.pop(), value, tensor(0, value.dtype))
            translator.output(value, name, getattr(traced(node), "shape", ()))
    return translator.builder
