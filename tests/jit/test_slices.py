"""Where a graph is cut, and that the cuts are as few as its data dependencies allow."""

import numpy as np
import pytest

import rabbet
from arrays import noise
from jit.checked import Checked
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
        "y, at = TopK(x, counts)",
        "r = Floor(x)  y = Unique(r)",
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


def test_the_shape_of_a_masked_assignment_does_not_wait_for_it():
    body = """
        found = NonZero(positive)  at = Transpose(found)  picked = GatherND(x, at)  new = Neg(picked)
        once = ScatterND(x, at, new)  y = ScatterND(once, at, picked)
        shape = Shape(y)  mask = Expand(positive, shape)  again = NonZero(mask)
    """
    checked = Checked(graph(body, "float[] y, int64[] again"))
    run_on_many_sizes(checked)
    assert checked.counts("slices") == (2,)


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


def test_a_detector_that_filters_and_then_suppresses_its_boxes():
    checked = Checked("""
        detector (float[n, 8] features, float[8, 5] head) => (float[] boxes, float[] scores)
            <int64[2] parts = {4, 1}, float least = {0.3}, int64[1] most = {20}, float[1] overlap = {0.2},
             int64[1] flat = {-1}, int64[3] as_boxes = {1, -1, 4}, int64[3] as_scores = {1, 1, -1},
             int64 last = {2}> {
            raw = MatMul(features, head)  corners, logits = Split<axis = 1>(raw, parts)
            column = Sigmoid(logits)  odds = Reshape(column, flat)  likely = Greater(odds, least)
            b = Compress<axis = 0>(corners, likely)  s = Compress(odds, likely)
            b3 = Reshape(b, as_boxes)  s3 = Reshape(s, as_scores)
            found = NonMaxSuppression(b3, s3, most, overlap)  kept = Gather<axis = 1>(found, last)
            boxes = Gather(b, kept)  scores = Gather(s, kept)
        }""")
    for count in (30, 9, 200, 77):
        assert 0 < len(checked(features=noise(count, 8), head=noise(8, 5))["scores"]) < count
    assert checked.counts("slices", "compiles") == (3, 3)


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


def test_the_count_of_a_short_mask_is_no_sum_of_its_elements():
    """As a size, such a sum would have 64^3 terms in these products, and the compile would not end."""
    model = load("""g (float[64, 3] x, bool[64] mask) => (float[] y) {
        kept = Compress <axis = 0> (x, mask)  turned = Transpose(kept)
        pairs = MatMul(kept, turned)  y = MatMul(pairs, pairs) }""")
    x, mask = np.ones((64, 3), "float32"), np.arange(64) % 3 == 0
    np.testing.assert_array_equal(model.run({"x": x, "mask": mask})["y"], np.full((22, 22), 9 * 22))
    assert model.stats()["slices"] == 2


def cuts_in_a_row(count):
    step = "m{i} = Greater(x{i}, nil)  k{i} = Compress(x{i}, m{i})  x{next} = Add(k{i}, half) "
    nodes = "".join(step.format(i=i, next=i + 1) for i in range(count))
    return f"g (float[n] x0) => (float[] x{count}) <float nil = {{0}}, float half = {{0.5}}> {{ {nodes} }}"


def test_what_is_kept_of_a_slice_does_not_grow_with_the_nodes_after_it(cache):
    def largest_entry(count):
        model = load(cuts_in_a_row(count), cache_dir=cache / str(count))
        assert model.run({"x0": np.float32([1, -1])})[f"x{count}"].tolist() == [1 + count / 2]
        model.wait()
        return max(entry.stat().st_size for entry in cache.glob(f"{count}/*/*.variant"))

    assert largest_entry(70) - largest_entry(12) < 100


def test_a_call_does_not_evict_its_own_slices():
    checked = Checked(cuts_in_a_row(5), max_variants=2)
    for size in (4, 9):
        checked(x0=noise(size))
    assert checked.counts("slices", "variants", "evictions") == (6, 6, 0)


def test_a_value_lives_through_several_cuts_to_a_branch_that_has_cuts_of_its_own():
    body = """
        early = Exp(x)  a = Compress(x, positive)  c = Cos(a)  more = Greater(c, nil)  b = Compress(a, more)
        total = ReduceSum(b)  some = Greater(total, nil)
        picked, other = If(some) <
            then_branch = t () => (float[] r, float[] s) {
                s = Sin(b)  large = Greater(s, nil)  k = Compress(b, large)  top = ReduceSum(k)
                r = Add(top, early) },
            else_branch = e () => (float[] r, float[] s) { r = Neg(x)  s = Abs(x) }>
        y = Mul(picked, x)
    """
    checked = Checked(graph(body, "float[] y, float[] other"))
    run_on_many_sizes(checked)
    checked(x=np.float32([-1, -2]))
