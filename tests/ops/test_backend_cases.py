"""The node cases of the installed onnx. Each passes, is a known miss, or uses what the docs do not list."""

import re
import warnings

import numpy as np
import onnx
import pytest
from onnx.backend.test.case.node import collect_testcases

import rabbet
from node_models import assert_close, documented_operators
from rabbet import onnx_backend
from text_models import DTYPES

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    CASES = collect_testcases()

OPERATORS = documented_operators()
ELEMENT_TYPES = {onnx.helper.np_dtype_to_tensor_dtype(dtype) for dtype in DTYPES}

KNOWN_MISSES = {
    r"test_logsoftmax_small_log_probability_.*_expanded(_ver18)?": "the graph's own sum loses the result",
    r"test_geglu(_approximate_none|_float16)?(_expanded)?": "1 + erf(x) magnifies the last bit of erf",
    r"test_dft_inverse(_opset19)?": "it expects NumPy's rounding error where the exact result is 0",
    r"test_attention_4d_causal_fp16_expanded": "it expects rounding at each step of the softmax",
    r"test_averagepool_3d_.*_pad_is_1_ceil_mode_is_True": "it counts the taps past the padding",
}


def all_nodes(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from all_nodes(attribute.g)


def is_supported(case):
    if case.name == "test_scan_sum":  # Scan as it was in opset 8.
        return False
    graph = case.model.graph
    return all((node.domain, node.op_type) in OPERATORS for node in all_nodes(graph)) and all(
        value.type.tensor_type.elem_type in ELEMENT_TYPES for value in [*graph.input, *graph.output]
    )


def is_random(case):
    """Their expected outputs are those of NumPy's generator. test_random.py checks the distributions."""
    return case.name.startswith(("test_bernoulli", "test_training_dropout")) and "zero_ratio" not in case.name


def as_arrays(values):
    return [
        onnx.numpy_helper.to_array(x) if isinstance(x, onnx.TensorProto) else np.asarray(x) for x in values
    ]


def with_open_sizes(model):
    model = onnx.ModelProto.FromString(model.SerializeToString())
    for value in [*model.graph.input, *model.graph.output]:
        for size in value.type.tensor_type.shape.dim:
            size.Clear()
    return model


def parameter(case):
    reasons = [reason for names, reason in KNOWN_MISSES.items() if re.fullmatch(names, case.name)]
    marks = [pytest.mark.xfail(reason=reason, raises=AssertionError) for reason in reasons]
    return pytest.param(case, id=case.name, marks=marks)


def cases(supported):
    return [parameter(case) for case in CASES if is_supported(case) == supported]


@pytest.mark.parametrize("sizes", ["fixed", "open"])
@pytest.mark.parametrize("case", cases(supported=True))
def test_passes(case, sizes):
    model = onnx_backend.prepare(case.model if sizes == "fixed" else with_open_sizes(case.model), threads=1)
    for inputs, expected in case.data_sets:
        for ours, theirs in zip(model.run(inputs), as_arrays(expected), strict=True):
            if is_random(case):
                assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
            else:
                # The rule of onnx's own runner, since bfloat16 is coarser than the cases' tolerance.
                rtol = max(case.rtol, 2**-6) if theirs.dtype.name == "bfloat16" else case.rtol
                assert_close([ours], [theirs], rtol, case.atol)


@pytest.mark.parametrize("case", cases(supported=False))
def test_is_refused(case):
    with pytest.raises(rabbet.UnsupportedError):
        onnx_backend.run_model(case.model, case.data_sets[0][0])
