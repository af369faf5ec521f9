"""Sequences and optionals, and Scan as it was in opset 8."""

import numpy as np
import pytest

import rabbet
from arrays import floats
from comparisons import assert_close, assert_same
from oracle import onnx_runtime
from text_models import load, parse


def assert_as_in_onnx_runtime(model, *calls):
    model = parse(model) if isinstance(model, str) else model
    ours, theirs = load(model, cache_dir=""), onnx_runtime(model)
    for feed in calls:
        assert_close(ours.run(feed).values(), theirs.run(None, feed))
    return ours


EDIT = """edit (seq(float[]) s, float[] x, int64 at)
    => (seq(float[]) longer, seq(float[]) shorter, float[] y, int64 n) {
    longer = SequenceInsert(s, x, at)
    shorter = SequenceErase(s, at)
    item = SequenceAt(s, at)
    y = Neg(item)
    n = SequenceLength(longer)
}"""


def edit(length, at):
    return {"s": [floats(i + 1, 2) for i in range(length)], "x": floats(7), "at": np.array(at)}


def test_no_length_or_position_compiles_again():
    model = assert_as_in_onnx_runtime(EDIT, edit(3, 1))
    compiles = model.stats()["compiles"]
    for length, at in [(1, 0), (5, -5), (9, -1)]:
        assert model.run(edit(length, at))["n"] == length + 1
    assert model.stats()["compiles"] == compiles
    assert_as_in_onnx_runtime(EDIT, edit(1, 0), edit(5, -5), edit(9, -1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"at": np.array(3)}, "position 3 is out of range for a sequence of 3"),
        ({"at": np.array(-4)}, "position -4 is out of range"),
        ({"s": floats(3, 2)}, "expected a list of arrays"),
        ({"s": [np.arange(3)]}, "input 's': expected items of float32, got int64"),
        ({"s": [[floats(1)]]}, "is of type list"),
        ({"x": [floats(1)]}, "is of type list"),
    ],
)
def test_bad_calls(change, message):
    with pytest.raises(rabbet.InvalidInputError, match=message):
        load(EDIT).run(edit(3, 1) | change)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = Neg(s)", "expected a tensor as input 0, not sequence"),
        ("y = SequenceLength(x)", "expected a sequence"),
        ("y = SequenceErase(x)", "expected a sequence, not float32"),
        ("y = SequenceConstruct(s)", "expected a tensor, not sequence"),
        ("t = Cast<to = 7>(x) y = SequenceInsert(s, t)", "items of one dtype"),
        ("y = ConcatFromSequence<axis = 1>(s)", r"item 1 is float32\[2, 2\]"),
        ("e = SequenceEmpty() y = ConcatFromSequence<axis = 0>(e)", "the sequence is empty"),
        ("o = Optional() y = OptionalGetElement(o)", "has no value"),
    ],
)
def test_bad_graphs(body, message):
    with pytest.raises(rabbet.InvalidInputError, match=message):
        load(f"g (seq(float[]) s, float[] x) => (float[] y) {{ {body} }}").run(
            {"s": [floats(1, 2), floats(2, 2)], "x": floats(2)}
        )


def test_the_caller_owns_each_item():
    x = floats(4)
    [a, b] = load("g (float[n] x) => (seq(float[n]) s) { s = SequenceConstruct(x, x) }").run({"x": x})["s"]
    assert not any(np.shares_memory(*pair) for pair in [(a, b), (a, x), (b, x)])


@pytest.mark.parametrize(("axis", "new_axis"), [(0, 0), (-1, 0), (1, 1), (-1, 1)])
def test_a_loop_gathers_a_sequence_without_compiling_for_each_step(axis, new_axis):
    text = f"""g (float[n, 3] x, int64 steps) => (float[] y) {{
        none = SequenceEmpty()
        yes = Constant<value = bool {{1}}>()
        all = Loop(steps, yes, none)
            <body = step (int64 i, bool on, seq(float[]) s) => (bool still, seq(float[]) t) {{
            still = Identity(on)
            factor = Cast<to = 1>(i)
            item = Mul(x, factor)
            t = SequenceInsert(s, item)
        }}>
        y = ConcatFromSequence<axis = {axis}, new_axis = {new_axis}>(all)
    }}"""
    calls = [{"x": floats(n, 3), "steps": np.array(steps)} for n, steps in [(2, 1), (5, 40)]]
    once, twice = assert_as_in_onnx_runtime(text, calls[0]), assert_as_in_onnx_runtime(text, *calls)
    assert once.stats()["compiles"] == twice.stats()["compiles"]


@pytest.mark.parametrize(
    ("split", "attributes"),
    [("", "keepdims = 0"), ("", "keepdims = 1"), (", each", "keepdims = 1"), (", sizes", "keepdims = 1")],
)
def test_a_part_of_a_split_is_a_view(split, attributes):
    text = f"""g (float[n, 7] x, int64 at) => (float[] y)
        <int64 each = {{3}}, int64[3] sizes = {{1, 4, 2}}> {{
        parts = SplitToSequence<axis = -1, {attributes}>(x{split})
        part = SequenceAt(parts, at)
        y = Neg(part)
    }}"""
    calls = [{"x": floats(4, 7), "at": np.array(at)} for at in [0, 1, 2, -1, -3]]
    model = assert_as_in_onnx_runtime(text, *calls)
    assert model.stats()["slices"] == 1
    with pytest.raises(rabbet.InvalidInputError, match="position 7 is out of range"):
        model.run({"x": floats(4, 7), "at": np.array(7)})
    assert_as_in_onnx_runtime(text.replace("(float[] y)", "(float[] y, seq(float[]) parts)"), *calls)


def test_a_map_captures_and_may_have_no_items():
    model = load("""g (seq(float[]) s, float factor) => (seq(float[]) t) {
        twice = Add(factor, factor)
        t = SequenceMap(s) <body = each (float[] x) => (float[] y) { y = Mul(x, twice) }>
    }""")
    for items in [[], [floats(2), floats(3, 1)]]:
        assert_close([model.run({"s": items, "factor": np.float32(2)})["t"]], [[4 * x for x in items]])


def test_an_optional_input_may_be_none_or_left_out():
    model = load("""g (float[n] x, optional(float[n]) bias) => (float[n] y, optional(float[n]) same) {
        given = OptionalHasElement(bias)
        y = If(given) <then_branch = with () => (float[n] sum) {
            b = OptionalGetElement(bias)
            sum = Add(x, b)
        }, else_branch = without () => (float[n] copy) { copy = Identity(x) }>
        same = Identity(bias)
    }""")
    assert [(info.is_optional, info.dtype) for info in model.inputs] == [
        (False, "float32"),
        (True, "float32"),
    ]
    x = floats(3)
    assert_close(model.run({"x": x, "bias": x}).values(), [2 * x, x])
    assert_close(model.run({"x": x, "bias": None}).values(), [x, None])
    assert_close(model.run({"x": x}).values(), [x, None])
    for feed, message in [
        ({"bias": x}, "'x' is missing"),
        ({"x": x, "bais": x}, "no input 'bais'"),
        ({"x": None}, "NoneType"),
    ]:
        with pytest.raises(rabbet.InvalidInputError, match=message):
            model.run(feed)


def test_a_scan_of_opset_8_has_a_batch_and_lengths():
    model = parse("""g (int64[b] lengths, float[b, 2] start, float[b, t, 2] x)
        => (float[b, 2] last, float[b, t, 2] sums) {
        last, sums = Scan(lengths, start, x) <num_scan_inputs = 1, directions = [1],
            body = add (float[2] total, float[2] row) => (float[2] next, float[2] copy) {
                next = Add(total, row)
                copy = Identity(next)
            }>
    }""")
    model.opset_import[0].version = 8
    feed = {"lengths": np.array([4, 1, 3]), "start": floats(3, 2), "x": floats(3, 4, 2)}
    ours = assert_as_in_onnx_runtime(model, feed)
    without_steps = ours.run(feed | {"lengths": np.array([0, 0, 0])})
    assert_same(without_steps["last"], feed["start"])
    assert_same(without_steps["sums"], np.zeros((3, 4, 2), "float32"))
    assert ours.run({name: x[:0] for name, x in feed.items()})["sums"].shape == (0, 4, 2)
    with pytest.raises(rabbet.InvalidInputError, match="3 lengths from 0 to 4"):
        ours.run(feed | {"lengths": np.array([5, 1, 3])})
