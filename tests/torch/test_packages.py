import pytest
import torch
from torch.testing import assert_close

import rabbet.torch
from folders import BUILD


@pytest.fixture
def median_filter(monkeypatch):
    monkeypatch.setenv("RABBET_CUSTOM_OPP_PATH", str(BUILD / "examples/median_filter"))
    assert "com.example.MedianFilter" in rabbet.torch.register_packages()
    return torch.ops.com_example.MedianFilter


def medians(x, window):
    return x.unfold(-1, window, 1).median(-1).values


def test_in_eager_mode(median_filter):
    x = torch.randn(40, 6).t()
    assert_close(median_filter(x), medians(x, 3))
    assert_close(median_filter(x, window=7), medians(x, 7))
    with pytest.raises(rabbet.InvalidInputError, match="a window of 41 does not fit"):
        median_filter(x, window=41)
    with pytest.raises(RuntimeError, match="has no gradient"):
        median_filter(x.requires_grad_()).sum().backward()


@pytest.mark.parametrize("backend", ["rabbet", "aot_eager"])
def test_the_shape_function_keeps_sizes_symbolic(median_filter, backend, compiled_graphs):
    def function(x):
        return median_filter(x * 2, window=5) + x[:, 4:]

    fast = torch.compile(function, backend=backend, dynamic=True, fullgraph=True)
    fast(torch.randn(3, 20))
    with torch.compiler.set_stance("fail_on_recompile"):
        x = torch.randn(5, 33)
        assert_close(fast(x), medians(x * 2, 5) + x[:, 4:])
    assert [(len(graph.models), graph.fallbacks) for graph in compiled_graphs] == [(1, [])] * (
        backend == "rabbet"
    )


def test_sizes_that_depend_on_elements(fallbacks):
    top_k, unique = rabbet.torch.register("TopK"), rabbet.torch.register("Unique", outputs=1)

    def function(x, count):
        return top_k(x, count, largest=False)[0] + 1, unique(x) * 2

    x, count = torch.tensor([3.0, 1, 3, 2]), torch.tensor([2])
    for run in (function, torch.compile(function, backend="rabbet", fullgraph=True)):
        assert [each.tolist() for each in run(x, count)] == [[2, 3], [2, 4, 6]]
    assert fallbacks() == []


def test_an_operator_that_no_package_has():
    with pytest.raises(rabbet.UnsupportedError, match="which no package has"):
        rabbet.torch.register("com.example.Nothing")
