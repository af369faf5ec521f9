"""A model's own functions are inlined."""

import numpy as np
import pytest

import rabbet
from text_models import load

LOCAL = '<domain: "local", opset_import: ["" : 21, "local" : 1]>'


def model_of(body, *functions):
    return load(f"g (float[n] x) => (float[n] y) {{ {body} }}" + "".join(LOCAL + each for each in functions))


def result_of(body, *functions):
    return model_of(body, *functions).run({"x": np.float32([1, -2])})["y"].tolist()


SCALE = "Scale <by: float = 10.0> (x) => (y) { t = Constant <value_float: float = @by> ()  y = Mul(x, t) }"


def test_each_call_has_its_own_names_and_attributes():
    assert result_of("t = local.Scale <by = 3.0> (x)  y = local.Scale(t)", SCALE) == [30, -60]


@pytest.mark.parametrize(("attribute", "expected"), [("<factor = 2.0>", [2, -4]), ("", [10, -20])])
def test_a_reference_passes_through_calls(attribute, expected):
    outer = "Outer <factor> (a) => (b) { b = local.Scale <by: float = @factor> (a) }"
    assert result_of(f"y = local.Outer {attribute} (x)", outer, SCALE) == expected


def test_inputs_and_outputs_may_be_left_out():
    clip = "Limit (a, low, high) => (b, c) { b = Clip(a, low, high)  c = Neg(a) }"
    assert result_of("zero = Constant <value_float = 0.0> ()  y = local.Limit(x, zero)", clip) == [1, 0]


def test_an_output_may_be_an_input():
    assert result_of("y = local.Same(x)", "Same (a) => (a) {}") == [1, -2]


def test_a_graph_passed_to_a_function_reads_the_callers_values():
    choose = """Choose <branch> (x) => (y) {
        yes = Constant <value = bool {1}> ()
        y = If(yes) <then_branch: graph = @branch, else_branch = other () => (float[n] z) { z = Abs(x) }>
    }"""
    body = "t = Neg(x)  y = local.Choose <branch = twice () => (float[n] z) { z = Add(x, x) }> (t)"
    assert result_of(body, choose) == [2, -4]


@pytest.mark.parametrize(
    ("functions", "message"),
    [
        (["F (a) => (b) { b = local.G(a) }", "G (a) => (b) { b = local.F(a) }"], "'F' is recursive"),
        (["F (a) => (b) { b = Neg(x) }"], "'x' is not defined"),
        (["F (a) => (b) { c = Neg(a) }"], "'b' is not defined"),
        (["F () => (b) { b = Constant <value_int = 1> () }"], "expected at most 0 and 1"),
        (["F (a) => (a) {}", "F (a) => (a) {}"], "'F' is defined twice"),
    ],
)
def test_bad_functions(functions, message):
    with pytest.raises(rabbet.InvalidModelError, match=message):
        model_of("y = local.F(x)", *functions)


def test_calls_nest_only_so_deep():
    chain = [f"F{i} (a) => (b) {{ b = local.F{i + 1}(a) }}" for i in range(100)]
    with pytest.raises(rabbet.UnsupportedError, match="nested more than 64 deep"):
        model_of("y = local.F0(x)", *chain)


def test_calls_that_double_at_each_level_are_refused():
    doubling = [f"F{i} (a) => (c) {{ b = local.F{i + 1}(a)  c = local.F{i + 1}(b) }}" for i in range(50)]
    with pytest.raises(rabbet.UnsupportedError, match="more than"):
        model_of("y = local.F0(x)", *doubling)
