"""PyTorch's own samples of each operator, against eager mode.

A normal run takes a few of each. RABBET_TEST_ALL=1 takes all, in more dtypes.
"""

import os
import random
import warnings

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch._subclasses.functional_tensor import FunctionalTensorMode, dispatch_functionalize
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils import _pytree as pytree

from rabbet.torch import CompiledGraph
from rabbet.torch.aten import MAPPINGS
from rabbet.torch.decompositions import decompositions
from rabbet.torch.translation import read_sizes_from_tensors

TAKES_ALL = os.environ.get("RABBET_TEST_ALL") == "1"
DTYPES = [torch.float32, torch.int64, torch.bool, torch.bfloat16, torch.float64, torch.uint8]

# What PyTorch turns into mapped operators before any backend sees it.
COMPOSITES = """
    __getitem__ adaptive_avg_pool2d argsort avg_pool1d batch_norm bilinear bool chunk contiguous conv1d conv2d
    conv3d conv_transpose1d conv_transpose2d double einsum flatten float group_norm half instance_norm
    interpolate layer_norm linear log_softmax long matmul max_pool1d max_pool2d max_pool3d narrow pad prelu
    reshape rms_norm scaled_dot_product_attention softmax square tile to
"""
NAMES = {
    *(getattr(target, "_opname", None) for target in (*MAPPINGS, *decompositions())),
    *COMPOSITES.split(),
}
UNINITIALISED = {"empty", "empty_like", "empty_permuted", "empty_strided", "new_empty", "new_empty_strided"}
SORTS = {"sort", "argsort"}
OPERATORS = [
    info for info in op_db if info.name.removeprefix("nn.functional.").replace("linalg.", "linalg_") in NAMES
]


def samples_of(info):
    """Each with whether its sizes are traced as symbols."""
    rng = random.Random(info.full_name)
    dtypes = [dtype for dtype in DTYPES if dtype in info.supported_dtypes("cpu")]
    if not TAKES_ALL:
        dtypes = dtypes[:1] if rng.random() < 0.6 else rng.sample(dtypes, len(dtypes))[:1]
    for dtype in dtypes:
        samples = list(info.sample_inputs("cpu", dtype))
        for sample in samples if TAKES_ALL else rng.sample(samples, min(len(samples), 1)):
            yield dtype, sample, rng.random() < 0.2


def trace(function, tensors, is_symbolic):
    """As AOTAutograd does it, at a fraction of the cost."""
    with (
        FakeTensorMode(shape_env=ShapeEnv(), static_shapes=not is_symbolic) as mode,
        torch._dispatch.python.enable_python_dispatcher(),
    ):
        fakes = [mode.from_tensor(tensor) for tensor in tensors]
        module = make_fx(dispatch_functionalize(function, FunctionalTensorMode()), decompositions())(*fakes)
    module.graph.eliminate_dead_code()
    read_sizes_from_tensors(module.graph)
    return module


def assert_as_good(actual, expected, exact):
    """Within PyTorch's usual tolerance of eager mode, or else about as near as it is to a float64 run."""
    try:
        torch.testing.assert_close(actual, expected, equal_nan=True)
    except AssertionError:
        if not (isinstance(expected, torch.Tensor) and expected.is_floating_point()):
            raise
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        reference = exact()
        finite = expected.isfinite()
        torch.testing.assert_close(actual[~finite], expected[~finite], equal_nan=True)
        ours, theirs = ((each.double() - reference)[finite].abs().max() for each in (actual, expected))
        rounding = torch.finfo(expected.dtype).eps * reference[finite].abs().max()
        if not ours <= 4 * max(theirs, rounding):
            raise


def stable(sort):
    """Unless it is asked to be stable, a sort may order equal elements in any way."""
    return lambda x, dim=-1, descending=False, stable=None: sort(
        x, dim=dim, descending=descending, stable=True
    )


def check(info, sample, is_symbolic):
    """Returns whether the engine ran any of it."""
    leaves, structure = pytree.tree_flatten(((sample.input, *sample.args), sample.kwargs))
    tensors = [leaf.detach() for leaf in leaves if isinstance(leaf, torch.Tensor)]

    def function(*given, op=info.op):
        remaining = iter(given)
        args, kwargs = structure.unflatten(
            [next(remaining) if isinstance(x, torch.Tensor) else x for x in leaves]
        )
        return pytree.tree_leaves(op(*args, **kwargs))

    def with_views_copied(*given):
        """A view that leaves a graph is PyTorch's work."""
        return [x.clone() if is_view else x for x, is_view in zip(function(*given), views, strict=True)]

    expected = function(*map(torch.clone, tensors), op=stable(info.op) if info.name in SORTS else info.op)
    views = [isinstance(x, torch.Tensor) and x._is_view() for x in expected]
    try:
        module = trace(with_views_copied, tensors, is_symbolic)
    except Exception:
        return False  # Dynamo would not capture it either.
    if any(
        torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ()) and node.target not in MAPPINGS
        for node in module.graph.nodes
    ):
        return False
    if info.name == "nn.functional.interpolate" and sample.input.dtype == torch.uint8:
        # Before any backend sees it, PyTorch rewrites it to round in another way.
        expected = module(*tensors)
    graph = CompiledGraph(module, {}, {"cache_dir": "", "threads": 1})
    planned = graph.fallbacks
    actual = graph(tensors)
    assert graph.fallbacks == planned, "the engine refused it"
    if info.name in UNINITIALISED:
        actual, expected = ([(each.shape, each.dtype) for each in results] for results in (actual, expected))
        assert actual == expected
        return True
    if info.name == "topk":
        actual, expected = actual[:1], expected[:1]  # Which of equal elements it takes is left open.
    for i, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        assert_as_good(
            ours,
            theirs,
            lambda i=i: function(*(x.double() if x.is_floating_point() else x for x in tensors))[i],
        )
    return bool(graph.models)


@pytest.mark.parametrize("info", OPERATORS, ids=lambda info: info.full_name)
def test_samples_match_eager(info, record_property):
    failures, outcomes = [], []
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        for dtype, sample, is_symbolic in samples_of(info):
            try:
                outcomes.append(check(info, sample, is_symbolic))
            except Exception as error:
                failures.append(f"{dtype} {sample.summary()}, symbolic={is_symbolic}: {error!r}")
    record_property("samples", len(outcomes))
    record_property("in the engine", sum(outcomes))
    assert not failures, f"{len(failures)} failed:\n" + "\n".join(failures[:3])
