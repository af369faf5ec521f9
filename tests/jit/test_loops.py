"""Loop and Scan in all their forms."""

import re

import numpy as np
import pytest

import rabbet
from arrays import noise
from jit.checked import Checked
from text_models import load, with_weights


def doubling(controls, counter="int64", flag="bool"):
    """Doubles x while it sums to less than 100, and gathers each step's state and number."""
    return f"""
        g (int64 trips, {flag} starts, float[3] x) => (float[3] last, float[] states, int64[] numbers) {{
            [repeat] last, states, numbers = Loop({controls}, x) <
                body = step ({counter} i, {flag} going, float[3] v)
                    => ({flag} goes_on, float[3] next, float[3] state, {counter} number) {{
                    next = Add(v, v)  state = Neg(next)  number = Identity(i)
                    limit = Constant<value_float = 100.0>()  total = ReduceSum<keepdims = 0>(next)
                    small = Less(total, limit)  goes_on = And(going, small)
                }}>
        }}"""


@pytest.mark.parametrize("controls", ["trips, starts", 'trips, ""', '"", starts'])
@pytest.mark.parametrize("declared", [(), ("int64[1]", "bool[1]")], ids=["scalars", "lists"])
def test_a_loop_ends_by_its_count_or_by_its_condition(controls, declared):
    checked = Checked(doubling(controls, *declared))
    for trips, starts in [(3, True), (50, True), (1, True), (0, True), (-2, True), (5, False)]:
        checked(trips=trips, starts=[starts] if declared else starts, x=np.float32([1, 0.5, 0.25]))
    assert checked.counts("guard_misses") == (0,)


def counted(body, states="float[] v", results="float[] next", call="y = Loop(trips, yes, x)", rest=""):
    """A model around a loop of `trips` steps."""
    return f"""
        g (int64 trips, float[n] x) => (float[] y)
            <bool yes = {{1}}, float nil = {{0}}, float[2] w = {{2, -3}}> {{
            outer = Cos(x)  negated = Neg(w)
            {call} <body = step (int64 i, bool going, {states}) => (bool goes_on, {results}) {{
                goes_on = Identity(going)  {body}
            }}>
            {rest}
        }}"""


BODIES = {
    "captures": "s = ReduceSum(negated)  t = Mul(v, outer)  next = Add(t, s)",
    "grows": "f = Cast<to = 1>(i)  tail = Mul(w, f)  next = Concat<axis = 0>(v, tail)",
    "shrinks by data": "c = Cos(v)  keep = Greater(c, nil)  twice = Add(v, v)  next = Compress(twice, keep)",
    "passes its state on": "next = Identity(v)",
    "returns a capture": "next = Identity(outer)",
    "sized by the step": """
        first = Constant<value_int = 0>()  one = Constant<value_int = 1>()  r = Range(first, i, one)
        f = Cast<to = 1>(r)  next = Concat<axis = 0>(f, v)""",
    "branches on the step": """
        two = Constant<value_int = 2>()  parity = Mod(i, two)  odd = Cast<to = 9>(parity)
        next = If(odd) <then_branch = a () => (float[] r) { r = Add(v, outer) },
                        else_branch = b () => (float[] r) { r = Sin(v) }>""",
    "branches on data": """
        total = ReduceSum(v)  c = Greater(total, nil)
        next = If(c) <then_branch = a () => (float[] r) { r = Sub(x, v) },
                      else_branch = b () => (float[] r) { r = Mul(v, v) }>""",
    "nests": """
        here = Tanh(v)
        next = Loop(i, going, here) <body = inner (int64 j, bool on, float[] u) => (bool still, float[] r) {
            still = Identity(on)  a = Mul(u, outer)  r = Add(a, here)
        }>""",
}


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_a_body_needs_no_compile_for_more_steps_or_other_sizes(body):
    checked = Checked(counted(body))
    for size in (5, 8, 6):
        checked(trips=4, x=noise(size))
    compiles = checked.counts("compiles")
    for trips, size in [(9, 11), (0, 4), (1, 30), (12, 7)]:
        checked(trips=trips, x=noise(size))
    assert checked.counts("compiles") == compiles


def test_states_may_swap_and_be_used_after_the_loop():
    model = counted(
        "p = Identity(b)  q = Identity(a)",
        states="float[] a, float[] b",
        results="float[] p, float[] q",
        call="first, second = Loop(trips, yes, x, w)",
        rest="y = Concat<axis = 0>(first, outer, second)",
    )
    checked = Checked(model)
    for trips in range(4):
        checked(trips=trips, x=noise(5))


def test_the_result_of_no_steps_is_not_the_callers_array():
    x = noise(4)
    assert not np.shares_memory(Checked(counted("next = Neg(v)"))(trips=0, x=x)["y"], x)


def test_a_loop_in_a_branch_is_not_run_unless_the_branch_is_taken():
    checked = Checked("""
        g (bool c, int64 trips, float[n] x) => (float[] y) {
            y = If(c) <
                then_branch = yes () => (float[] r) {
                    r = Loop(trips, c, x) <
                        body = step (int64 i, bool on, float[] v) => (bool still, float[] next) {
                            still = Identity(on)  next = Add(v, x)
                        }>
                },
                else_branch = no () => (float[] r) { r = Neg(x) }>
        }""")
    checked(c=False, trips=1 << 60, x=noise(3))
    checked(c=True, trips=3, x=noise(3))


def test_a_gathered_output_must_keep_its_shape():
    model = counted(
        "next = Concat<axis = 0>(v, w)  seen = Identity(v)",
        results="float[] next, float[] seen",
        call="[grow] last, y = Loop(trips, yes, x)",
    )
    with pytest.raises(rabbet.InvalidInputError, match=r"Loop node 'grow'.*'seen'.*\[3\].*\[5\] at step 1"):
        load(model).run({"trips": np.int64(2), "x": noise(3)})


def test_an_error_in_a_body_names_both_nodes():
    model = load(counted("[pick] e = Gather(x, i)  next = Add(v, e)", call="[walk] y = Loop(trips, yes, x)"))
    with pytest.raises(rabbet.InvalidInputError, match=r"Loop node 'walk'.*Gather node 'pick'.*3"):
        model.run({"trips": np.int64(9), "x": noise(3)})
    assert model.run({"trips": np.int64(2), "x": np.float32([1, 2])})["y"].tolist() == [4, 5]


def test_a_body_that_does_not_fit_its_loop():
    with pytest.raises(rabbet.InvalidModelError, match="it has 4 inputs, and its body 3"):
        load(counted("next = Neg(v)", call="y, z = Loop(trips, yes, x, x)")).run(
            {"trips": np.int64(1), "x": noise(2)}
        )


def running_sums(attributes=""):
    return f"""
        g (float[k] first, float[a, b] x, float[c, d] z) => (float[] last, float[] sums, float[] products) {{
            scale = Exp(first)
            last, sums, products = Scan(first, x, z) <num_scan_inputs = 2, {attributes}
                body = step (float[] v, float[] p, float[] q)
                    => (float[] next, float[] sum, float[] product) {{
                    next = Add(v, p)  sum = Mul(next, scale)  product = Mul(p, q)
                }}>
        }}"""


@pytest.mark.parametrize("input_axes", [[0, 0], [1, 0], [-1, -1]])
@pytest.mark.parametrize(
    "attributes",
    [
        "",
        "scan_input_directions = [1, 0], scan_output_directions = [0, 1],",
        "scan_output_axes = [1, -1], scan_output_directions = [1, 0],",
    ],
)
def test_a_scan_along_any_axis_in_either_direction(input_axes, attributes):
    checked = Checked(running_sums(f"scan_input_axes = {input_axes}, {attributes}"))
    for steps, width in [(4, 3), (1, 5), (20, 17)]:
        x, z = (np.moveaxis(noise(steps, width) + i, 0, axis).copy() for i, axis in enumerate(input_axes))
        checked(first=noise(width), x=x, z=z)
    assert checked.counts("slices") == (3,)


def test_a_scan_without_states_and_one_without_steps():
    model = """
        g (float[n, 2] x) => (float[n, 2] y) {
            y = Scan(x) <num_scan_inputs = 1, body = step (float[2] row) => (float[2] r) { r = Neg(row) }>
        }"""
    Checked(model)(x=noise(3, 2))
    assert load(model).run({"x": noise(0, 2)})["y"].shape == (0, 2)


def test_scanned_inputs_must_be_equally_long():
    with pytest.raises(rabbet.InvalidInputError, match=r"Scan node.*different lengths: 4 and 5"):
        load(running_sums()).run({"first": noise(3), "x": noise(4, 3), "z": noise(5, 3)})


DECODER = """
    decoder (int64 most, int64[1] prompt, float[past, 16] keys, float[past, 16] values)
        => (int64[] tokens, float[] all_keys) <bool yes = {1}, int64[1] stop = {-1}> {
        last, all_keys, all_values, tokens = Loop(most, yes, prompt, keys, values) <
            body = step (int64 i, bool going, int64[1] token, float[?, 16] old_keys, float[?, 16] old_values)
                => (bool goes_on, int64[1] next, float[?, 16] k, float[?, 16] v, int64[1] said) {
                word = Gather(words, token)  place = Gather(places, i)  h = Add(word, place)
                query = MatMul(h, wq)  key = MatMul(h, wk)  value = MatMul(h, wv)
                k = Concat<axis = 0>(old_keys, key)  v = Concat<axis = 0>(old_values, value)
                kt = Transpose(k)  scores = MatMul(query, kt)  shares = Softmax(scores)
                mixed = MatMul(shares, v)  sum = Add(h, mixed)  logits = MatMul(sum, head)
                next = ArgMax<axis = 1, keepdims = 0>(logits)  said = Identity(next)
                stops = Equal(next, stop)  more = Not(stops)  goes_on = Squeeze(more)
            }>
    }"""


def test_a_decoder_with_a_growing_cache_compiles_nothing_for_each_step():
    rng = np.random.default_rng(0)
    shapes = {"words": (50, 16), "places": (200, 16), "head": (16, 50)} | dict.fromkeys(
        ["wq", "wk", "wv"], (16, 16)
    )
    weights = {name: rng.standard_normal(shape, np.float32) / 2 for name, shape in shapes.items()}
    checked = Checked(with_weights(DECODER, **weights))
    for most, past in [(3, 0), (200, 0), (40, 7)]:
        tokens = checked(most=most, prompt=[past], keys=noise(past, 16), values=noise(past, 16))["tokens"]
        assert len(tokens) == most
        assert checked.counts("slices", "compiles") == (3, 3)
    assert len(np.unique(tokens)) > 5


@pytest.mark.parametrize("passed_on", ["Identity(m)", "Neg(m)"])
def test_a_state_that_never_changes_is_read_from_outside(passed_on):
    checked = Checked(f"""
        g (int64 trips, float[2] x, float[2] z) => (float[] y, float[] last, float[] same, float[] all)
            <bool yes = {{1}}, float[2, 2] w = {{1, 2, -3, 4}}> {{
            last, y, same, all = Loop(trips, yes, w, x, z) <
                body = step (int64 i, bool going, float[2, 2] m, float[2] v, float[2] shift)
                    => (bool on, float[2, 2] m2, float[2] next, float[2] shift2, float[2] each) {{
                    on = Identity(going)  m2 = {passed_on}  shift2 = Identity(shift)
                    p = MatMul(v, m)  next = Add(p, shift)  each = Identity(shift)
                }}>
        }}""")
    for trips in [3, 1, 0]:
        checked(trips=trips, x=noise(2), z=noise(2))
    is_packed = re.search(r"product.*MatMul", checked.model.explain()) is not None
    assert is_packed == passed_on.startswith("Identity")
