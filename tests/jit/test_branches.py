"""If: a guard where sizes or small integers decide, and a cut where data does."""

import itertools

import numpy as np
import pytest

import rabbet
from arrays import noise
from jit.checked import Checked
from text_models import load


def branch(result, condition, if_true, if_false):
    """Each branch computes `r`."""
    return f"""
        {result} = If({condition}) <
            then_branch = yes () => (float[] r) {{ {if_true} }},
            else_branch = no () => (float[] r) {{ {if_false} }}>
    """


EXP_OR_NEG = branch("y", "c", "r = Exp(x)", "r = Neg(x)")
SUM_IS_POSITIVE = "nil = Constant<value_float = 0.0>()  total = ReduceSum(x)  c = Greater(total, nil)"


def test_a_branch_on_a_size_is_a_guard():
    checked = Checked(
        f"g (float[n] x) => (float[] y) <int64[1] k = {{8}}> {{ n = Shape(x)  c = Less(n, k) {EXP_OR_NEG} }}"
    )
    for size in (3, 20, 7, 8, 1, 100):
        checked(x=noise(size))
    assert checked.counts("slices", "compiles", "guard_misses") == (1, 2, 1)


@pytest.mark.parametrize(
    ("declared", "condition", "values"),
    [
        ("bool c", "", [True, False]),
        ("bool[1] c", "", [[False], [True]]),
        ("int64 rate", "k = Constant<value_int = 16000>()  c = Equal(rate, k)", [8000, 16000, 44100, -1]),
    ],
)
def test_a_branch_on_a_small_input_is_a_guard(declared, condition, values):
    checked = Checked(f"g (float[n] x, {declared}) => (float[] y) {{ {condition} {EXP_OR_NEG} }}")
    for size, value in itertools.product((4, 9), values):
        checked(x=noise(size), **{declared.split()[1]: value})
    assert checked.counts("slices", "compiles") == (1, 2)


def test_a_branch_on_data_compiles_each_side_when_it_is_first_taken():
    checked = Checked(f"g (float[n] x) => (float[] y) {{ {SUM_IS_POSITIVE} {EXP_OR_NEG} }}")
    for x, compiles in [([1, 2], 2), ([3, 4, 5], 2), ([-1], 3), ([7], 3), ([-1, -2], 3)]:
        checked(x=np.float32(x))
        assert checked.counts("slices", "compiles") == (2, compiles)


def test_branches_rejoin_so_that_paths_do_not_multiply():
    stages = 4
    body = "v0 = Identity(x)"
    for i in range(stages):
        # The tiny term makes each condition wait for the branch before it.
        body += f"""
            at{i} = Constant<value_int = {i}>()  sign{i} = Gather(signs, at{i})
            sum{i} = ReduceSum(v{i})  little{i} = Mul(sum{i}, tiny)  c{i} = Greater(sign{i}, little{i})
            {branch(f"v{i + 1}", f"c{i}", f"r = Cos(v{i})", f"r = Neg(v{i})")}
        """
    checked = Checked(
        f"g (float[n] x, float[{stages}] signs) => (float[] v{stages}) <float tiny = {{1e-9}}> {{ {body} }}"
    )
    for signs in itertools.product((-1, 1), repeat=stages):
        checked(x=noise(5), signs=np.float32(signs))
    assert checked.counts("slices", "compiles") == (1 + stages, 1 + 2 * stages)


def test_nested_branches_capture_from_every_level():
    inner = """
        mid = Add(outer, w)  top = ReduceMax(x)  big = Greater(top, two)
        deep = If(big) <
            then_branch = a () => (float[] s) { s = Mul(mid, outer) },
            else_branch = b () => (float[] s) { m = Greater(x, nil)  s = Compress(mid, m) }>
        r = Sub(deep, two)
    """
    checked = Checked(f"""
        g (float[n] x) => (float[] y) <float[1] weight = {{3}}, float two = {{2}}> {{
            {SUM_IS_POSITIVE}  outer = Sin(x)  w = Neg(weight)
            {branch("chosen", "c", inner, "r = Concat<axis = 0>(outer, w)")}
            y = Abs(chosen)
        }}""")
    for x in [[1, 5], [1, -0.5, 1], [-4, 1], [9], [0.5], []]:
        checked(x=np.float32(x))


def test_branches_may_differ_in_rank():
    body = branch("v", "c", "r = ReduceMin<keepdims = 0>(x)", "r = Transpose(x)")
    checked = Checked(f"g (float[n, m] x) => (float[] y) {{ {SUM_IS_POSITIVE} {body} y = Exp(v) }}")
    assert checked(x=np.abs(noise(2, 3)))["y"].shape == ()
    assert checked(x=-np.abs(noise(2, 3)))["y"].shape == (3, 2)


def test_an_error_in_a_branch_counts_only_when_it_is_taken():
    body = branch("y", "c", "r = Neg(x)", "s = Constant<value_ints = [7]>()  [bad] r = Reshape(x, s)")
    model = load(f"g (float[n] x) => (float[] y) {{ {SUM_IS_POSITIVE} {body} }}")
    assert model.run({"x": np.float32([1])})["y"].tolist() == [-1]
    with pytest.raises(rabbet.InvalidInputError, match="Reshape node 'bad'"):
        model.run({"x": np.float32([-1])})


def test_a_condition_must_be_one_bool():
    with pytest.raises(rabbet.InvalidInputError, match=r"If node.*expected one condition.*\[2\]"):
        load(f"g (float[n] x, bool[k] c) => (float[] y) {{ {EXP_OR_NEG} }}").run(
            {"x": noise(3), "c": np.array([True, True])}
        )


def test_a_branch_on_huge_integers_is_right_and_compiles_no_more_for_each():
    model = load("""g (float[n] x, int64 id) => (float[] y) <int64 zero = {0}> {
        twice = Add(id, id)  go = Greater(twice, zero)
        y = If <then_branch = a () => (float[] t) { t = Neg(x) },
                else_branch = b () => (float[] e) { e = Abs(x) }> (go) }""")
    for number in [2**63 - 1, -(2**63), 2**62 - 1, *range(2**50, 2**50 + 9), -(2**62) - 1, 3, -3]:
        y = model.run({"x": np.ones(2, "float32"), "id": np.int64(number)})["y"]
        assert y[0] == (-1 if 0 < 2 * number % 2**64 < 2**63 else 1)
    assert model.stats()["compiles"] <= 3
