"""Where a graph is cut, and that the cuts are as few as its data dependencies allow."""

import numpy as np
import pytest

import rabbet
from jit.checked import Checked, noise
from text_models import load

CONSTANTS = """<
    int64[1] zero = {0}, int64[1] one = {1}, int64[1] rest = {-1},
    int64 start = {0}, int64 step = {1}, float nil = {0}
>"""
# `count` is how many elements of x are positive, which only a run can tell.
COUNT = """
    positive = Greater(x, nil)
    ones = Cast<to = 7>(positive)
    counts = ReduceSum(ones)
    count = Squeeze(counts)
"""


def graph(body, outputs="float[] y"):
    return f"g (float[n] x) => ({outputs}) {CONSTANTS} {{ {COUNT} {body} }}"


def run_on_many_sizes(checked):
    for size in (9, 30, 17, 64, 5, 200):
        checked(x=np.float32([1, -1, *noise(size)]))


@pytest.mark.parametrize(
    "body",
    [
        "at = NonZero(positive)  y = Cast<to = 1>(at)",
        "y = Compress<axis = 0>(x, positive)",
        "r = Range(start, count, step)  y = Cast<to = 1>(r)",
        "y = Slice(x, zero, counts)",
        "y = ConstantOfShape(counts)",
        "y = Tile(x, counts)",
        "pads = Concat<axis = 0>(counts, one)  y = Pad(x, pads)",
        "shape = Concat<axis = 0>(counts, one)  y = Expand(x, shape)",
        "head = Slice(x, zero, counts)  shape = Concat<axis = 0>(rest, counts)  y = Reshape(head, shape)",
    ],
)
def test_a_computed_size_costs_one_cut_and_no_compile_for_each_value(body):
    checked = Checked(graph(body))
    run_on_many_sizes(checked)
    assert checked.counts("slices", "compiles") == (2, 2)


@pytest.mark.parametrize("x", [[-1, -2], [1, 2], [3], [-3], []])
def test_selections_of_nothing_and_of_everything(x):
    checked = Checked(graph("at = NonZero(positive)  picked = Gather(x, at)  y = Exp(picked)"))
    checked(x=noise(7))
    checked(x=np.float32(x))


def test_arithmetic_on_shapes_needs_no_cut():
    checked = Checked(graph("n = Shape(x)  shape = Concat<axis = 0>(one, n, rest)  y = Reshape(x, shape)"))
    run_on_many_sizes(checked)
    assert checked.counts("slices", "compiles") == (1, 1)


def test_an_integer_input_as_a_size_needs_no_cut():
    checked = Checked(f"g (float[n] x, int64[1] k) => (float[] y) {CONSTANTS} {{ y = Slice(x, zero, k) }}")
    for k in (3, 7, 1, 20):
        checked(x=noise(20), k=[k])
    assert checked.counts("slices", "compiles") == (1, 1)


def test_sizes_that_do_not_depend_on_each_other_share_a_cut():
    body = "a = NonZero(positive)  negative = Less(x, nil)  b = NonZero(negative)  c = Tile(x, counts)"
    checked = Checked(graph(body, "int64[] a, int64[] b, float[] c"))
    run_on_many_sizes(checked)
    assert checked.counts("slices") == (2,)


def test_a_size_that_depends_on_another_needs_its_own_cut():
    body = "kept = Compress(x, positive)  c = Cos(kept)  again = Greater(c, nil)  y = Compress(kept, again)"
    checked = Checked(graph(body))
    run_on_many_sizes(checked)
    assert checked.counts("slices", "compiles") == (3, 3)


def test_values_cross_a_cut_that_they_take_no_part_in():
    body = "early = Exp(x)  y = Compress(x, positive)  twin = Identity(early)  same = Identity(x)"
    checked = Checked(graph(body, "float[] early, float[] y, float[] twin, float[] same"))
    x = noise(12)
    arrays = [x, *checked(x=x).values()]
    assert not any(np.shares_memory(a, b) for i, a in enumerate(arrays) for b in arrays[:i])


def test_a_computed_size_that_no_output_needs_costs_nothing():
    checked = Checked(graph("unused = NonZero(x)  y = Neg(x)"))
    checked(x=noise(4))
    assert checked.counts("slices") == (1,)


def test_an_error_after_a_cut_names_its_node_and_does_no_harm():
    model = load(graph("kept = Compress(x, positive)  [join] y = Add(kept, x)"))
    with pytest.raises(rabbet.InvalidInputError, match=r"Add node 'join'.*2.*3"):
        model.run({"x": np.float32([1, 2, -3])})
    assert model.run({"x": np.float32([1, 2, 3])})["y"].tolist() == [2, 4, 6]


def test_a_split_in_four_compiles_once_for_every_length():
    checked = Checked(
        "g (float[n] x) => (float[] a, float[] b, float[] c, float[] d)"
        "{ a, b, c, d = Split<num_outputs = 4>(x) }"
    )
    for size in range(12, 60):
        checked(x=noise(size))
    assert checked.counts("compiles") == (1,)
