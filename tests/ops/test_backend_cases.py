"""The node cases of the installed onnx. Each passes, or has an operator that the docs do not list."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import rabbet
from comparisons import assert_close
from guides.pages import documented_operators
from node_cases import CASES, as_value
from oracle import onnx_runtime
from rabbet import onnx_backend

OPERATORS = documented_operators()


def inverse_transform_in_float64(case, inputs):
    """The case expects 2e-7, which is the rounding of a float32 transform, where the result is 0."""
    y = np.fft.ifft(inputs[0].astype("float64").view("complex128"), axis=1)
    return y.view("float64")


def attention_in_float64(case, inputs):
    """The case expects the rounding of each step to float16."""
    q, k, v = (x.astype("float64") for x in inputs)
    powers = np.tril(np.exp(q @ k.swapaxes(2, 3) / np.sqrt(q.shape[3])))
    return powers / powers.sum(3, keepdims=True) @ v


def plain_average(case, inputs):
    """The node has no padding to include, yet the case counts zeros where `ceil_mode` overhangs the input."""
    model = onnx.ModelProto.FromString(case.model.SerializeToString())
    [flag] = [a for a in model.graph.node[0].attribute if a.name == "count_include_pad"]
    flag.i = 0
    [y] = ReferenceEvaluator(model).run(None, {"x": inputs[0].astype("float64")})
    [peer] = onnx_runtime(case.model).run(None, {"x": inputs[0]})
    np.testing.assert_allclose(peer, y, case.rtol, case.atol)
    return y


# The cases whose expected output, where Rabbet misses it, is further from the exact one than Rabbet's.
EXACT = {
    "test_dft_inverse": inverse_transform_in_float64,
    "test_dft_inverse_opset19": inverse_transform_in_float64,
    "test_attention_4d_causal_fp16_expanded": attention_in_float64,
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": plain_average,
}


def all_nodes(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from all_nodes(attribute.g)


def is_supported(case):
    return all((node.domain, node.op_type) in OPERATORS for node in all_nodes(case.model.graph))


def is_random(case):
    """Their expected outputs are those of NumPy's generator. test_random.py checks the distributions."""
    return case.name.startswith(("test_bernoulli", "test_training_dropout")) and "zero_ratio" not in case.name


def open_sizes(declared):
    kind = declared.WhichOneof("value")
    if kind in ("sequence_type", "optional_type"):
        open_sizes(getattr(declared, kind).elem_type)
    elif kind == "tensor_type":
        for size in declared.tensor_type.shape.dim:
            size.Clear()


def prepare(case, sizes):
    model = onnx.ModelProto.FromString(case.model.SerializeToString())
    if sizes == "open":
        for value in [*model.graph.input, *model.graph.output]:
            open_sizes(value.type)
    return onnx_backend.prepare(model, threads=1)


def cases(wanted):
    return [pytest.param(case, id=case.name) for case in CASES if wanted(case)]


@pytest.mark.parametrize("sizes", ["fixed", "open"])
@pytest.mark.parametrize("case", cases(lambda case: is_supported(case) and case.name not in EXACT))
def test_passes(case, sizes):
    model = prepare(case, sizes)
    for inputs, expected in case.data_sets:
        for ours, theirs in zip(model.run(inputs), map(as_value, expected), strict=True):
            if is_random(case):
                assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
            else:
                # The rule of onnx's own runner, since bfloat16 is coarser than the cases' tolerance.
                is_coarse = isinstance(theirs, np.ndarray) and theirs.dtype.name == "bfloat16"
                assert_close([ours], [theirs], max(case.rtol, 2**-6) if is_coarse else case.rtol, case.atol)


@pytest.mark.parametrize("sizes", ["fixed", "open"])
@pytest.mark.parametrize("case", cases(lambda case: case.name in EXACT))
def test_is_nearer_to_the_exact_result_than_the_case(case, sizes):
    [(inputs, [theirs])] = case.data_sets
    [ours] = prepare(case, sizes).run(inputs)
    exact = EXACT[case.name](case, inputs)
    assert_close([ours], [exact.astype(theirs.dtype)], case.rtol, case.atol)
    disputed = ~np.isclose(ours.astype("float64"), theirs, case.rtol, case.atol)
    assert (abs(ours - exact) < abs(theirs - exact))[disputed].all()


@pytest.mark.parametrize("case", cases(lambda case: not is_supported(case)))
def test_is_refused(case):
    with pytest.raises(rabbet.UnsupportedError):
        onnx_backend.run_model(case.model, case.data_sets[0][0])


def test_only_training_classical_models_and_images_are_refused():
    lacking = {(n.domain, n.op_type) for case in CASES for n in all_nodes(case.model.graph)} - OPERATORS
    assert {domain or name for domain, name in lacking} <= {
        "ai.onnx.ml",
        "ai.onnx.preview.training",
        "ImageDecoder",
    }
