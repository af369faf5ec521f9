import logging

import pytest
import torch

import rabbet.torch

# pytest listens to every logger, and this one would bury each failure.
logging.getLogger("torch.__trace").disabled = True


@pytest.fixture(autouse=True)
def compiled_graphs(monkeypatch):
    """Every graph that the test has compiled, kept alive. Dynamo starts afresh for each test."""
    made = []
    construct = rabbet.torch.CompiledGraph.__init__

    def record(self, *arguments):
        construct(self, *arguments)
        made.append(self)

    monkeypatch.setattr(rabbet.torch.CompiledGraph, "__init__", record)
    torch.compiler.reset()
    torch.manual_seed(0)
    return made


@pytest.fixture
def fallbacks(compiled_graphs):
    def names():
        assert compiled_graphs
        return sorted({name for graph in compiled_graphs for name in graph.fallbacks})

    return names
