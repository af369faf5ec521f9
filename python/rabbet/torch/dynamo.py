"""The backend that torch.compile calls."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._dynamo.source import ChainedSource, UnspecializedParamBufferSource
from torch._functorch._aot_autograd.descriptors import InputMutationAOTOutput, PlainAOTInput

import rabbet
from rabbet.torch.compiled import CompiledGraph, FrozenGraph
from rabbet.torch.decompositions import decompositions
from rabbet.torch.translation import read_sizes_from_tensors, traced


def _options_of_load(given: Mapping[str, Any]) -> dict[str, Any]:
    known = list(inspect.signature(rabbet.load).parameters)[1:]
    if unknown := sorted(given.keys() - known):
        raise rabbet.InvalidInputError(f"unknown options {unknown}; expected freeze, {', '.join(known)}")
    # Dynamo compiles again when PyTorch's number changes.
    threads = None if os.environ.get("RABBET_NUM_THREADS") else torch.get_num_threads()
    return {"threads": threads, **given}


def _is_weight(node: torch.fx.Node) -> bool:
    """Whether one of Dynamo's inputs is a parameter or a buffer of a module."""
    source = getattr(node, "_dynamo_source", None)
    return isinstance(source, ChainedSource) and isinstance(source.base, UnspecializedParamBufferSource)


def _unchanged_weights(captured: torch.fx.Graph, lowered: torch.fx.Graph) -> list[int]:
    """Their positions among the inputs of the ATen graph."""
    is_weight = [_is_weight(node) for node in captured.find_nodes(op="placeholder")]
    outputs = lowered.output_node().meta["desc"]
    changed = [each.mutated_input for each in outputs if isinstance(each, InputMutationAOTOutput)]
    return [
        position
        for position, node in enumerate(lowered.find_nodes(op="placeholder"))
        if isinstance(origin := node.meta["desc"], PlainAOTInput)
        and is_weight[origin.idx]
        and origin not in changed
        and isinstance(traced(node), torch.Tensor)
    ]


def backend(
    captured: torch.fx.GraphModule,
    example_inputs: Sequence[Any],
    *,
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
    name: str | None = None,
) -> Any:
    """What `torch.compile(module, backend="rabbet")` calls. `mode` and `name` make no difference.

    The options are those of `rabbet.load`, and "freeze", which makes constants of parameters and buffers in
    graphs that need no gradients.
    """
    settings = dict(options or {})
    freezes = settings.pop("freeze", False)
    settings = _options_of_load(settings)

    def compile_live(lowered: torch.fx.GraphModule, _inputs: Sequence[Any]) -> Callable[..., Any]:
        read_sizes_from_tensors(lowered.graph)
        return CompiledGraph(lowered, {}, settings)

    def compile_frozen(lowered: torch.fx.GraphModule, _inputs: Sequence[Any]) -> Callable[..., Any]:
        read_sizes_from_tensors(lowered.graph)
        return FrozenGraph(lowered, _unchanged_weights(captured.graph, lowered.graph), settings)

    return aot_autograd(
        fw_compiler=compile_live,
        inference_compiler=compile_frozen if freezes else compile_live,
        decompositions=decompositions(),
        keep_inference_input_mutations=False,
    )(captured, example_inputs)
