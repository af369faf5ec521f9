"""An output that comes back as the input that it extends grows in place, and no array ever changes."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import onnx
import onnxruntime
import pytest

import rabbet
import rabbet.onnxruntime
from arrays import floats
from comparisons import assert_close, assert_same
from node_models import Constant, Node
from small_decoder import HEAD, LAYERS, decoder
from text_models import load, parse

CACHE = """g (float[a, b, c] past, float[a, d, e] new) => (float[] present, float[] total) {{
    present = Concat <axis = {}> (past, new)  total = ReduceMax(present) }}"""


def extend(model, past, rows=1, axis=1):
    new = floats(*past.shape[:axis], rows, *past.shape[axis + 1 :])
    outputs = model.run({"past": past, "new": new})
    assert_same(outputs["present"], np.concatenate([past, new], axis))
    assert outputs["total"].item() == outputs["present"].max()
    return outputs["present"]


def fed_back(model):
    """A cache with room for more."""
    return extend(model, extend(model, floats(2, 32, 5)))


def is_in_place(present, past):
    return present.ctypes.data == past.ctypes.data


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_cache_seldom_moves_and_its_history_stays(axis):
    model = load(CACHE.format(axis))
    history, copies = [floats(*np.roll([0, 2, 3], axis))], []
    for _ in range(600):
        history.append(extend(model, history[-1], axis=axis))
        copies.append(history[-1].copy())
    assert sum(not is_in_place(*pair) for pair in zip(history[1:], history, strict=False)) <= 10
    for kept, copy in zip(history[1:], copies, strict=True):
        assert_same(kept, copy)
    assert model.stats()["compiles"] == 1


def test_an_output_is_ordinary_until_it_is_fed_back():
    model = load(CACHE.format(1))
    first = extend(model, floats(2, 32, 5))
    assert first.flags.c_contiguous
    assert first.flags.writeable
    for rows in [0, 1]:
        second = extend(model, first, rows)
        assert not np.shares_memory(first, second)
        with pytest.raises(ValueError, match="WRITEABLE"):
            second.flags.writeable = True
    assert extend(model, second.copy()).flags.writeable


def test_it_can_be_turned_off():
    present = fed_back(load(CACHE.format(1), extend_in_place=False))
    assert present.flags.c_contiguous
    assert present.flags.writeable


def test_only_the_first_of_two_continuations_is_in_place():
    model = load(CACHE.format(1))
    past = fed_back(model)
    first = extend(model, past)
    copy = first.copy()
    assert is_in_place(first, past)
    assert not np.shares_memory(extend(model, past), first)
    assert_same(first, copy)


@pytest.mark.parametrize(
    "part", [np.s_[:, :-1], np.s_[:, 1:], np.s_[:1], np.s_[::-1], np.s_[..., :3], np.s_[:, :0]], ids=str
)
def test_a_part_of_a_cache_is_copied(part):
    model = load(CACHE.format(1))
    past = fed_back(model)
    assert not np.shares_memory(extend(model, past[part]), past)
    assert is_in_place(extend(model, past), past)


def test_a_cache_is_known_through_dlpack_and_outlives_its_model():
    past = fed_back(load(CACHE.format(1)))
    assert is_in_place(extend(load(CACHE.format(1)), np.from_dlpack(past)), past)


def test_specialised_code_tells_a_cache_from_a_copy_of_it():
    model = load(CACHE.format(1))
    past = extend(model, floats(2, 32, 5))
    for _ in range(2):
        for _ in range(40):
            assert not extend(model, past).flags.writeable
        model.wait()
        assert extend(model, past.copy()).flags.writeable
    assert model.stats()["specializations"] == 1
    assert "past.shape[1] = 33" in model.explain()


def test_threads_that_continue_one_cache_each_get_their_own():
    model, barrier = load(CACHE.format(1)), Barrier(4)

    def go_on(past):
        barrier.wait(60)
        present = extend(model, past)
        return present, present.copy()

    with ThreadPoolExecutor(4) as pool:
        for _ in range(50):
            past = fed_back(model)
            results = list(pool.map(go_on, [past] * 4))
            assert sum(is_in_place(present, past) for present, _ in results) == 1
            for present, copy in results:
                assert_same(present, copy)


def test_a_loop_that_grows_its_state_returns_an_ordinary_array():
    model = load("""g (int64 steps, float[2, n] start) => (float[] y) <int64[1] last = {1}> {
        y = Loop(steps, , start) <body = b (int64 i, bool c, float[2, m] x) => (bool d, float[] z) {
            d = Identity(c)  total = ReduceSum(x, last)  z = Concat <axis = 1> (x, total) }> }""")
    y = model.run({"steps": np.array(10), "start": np.ones((2, 1), "float32")})["y"]
    assert y.tolist() == [[1, *(2**i for i in range(10))]] * 2
    assert y.flags.c_contiguous
    assert y.flags.writeable


def decode(model, feed_for, carried):
    """Through ONNX Runtime's API and beside it. Returns the stats."""
    ours, theirs = (
        api.InferenceSession(model.SerializeToString()) for api in (rabbet.onnxruntime, onnxruntime)
    )
    names, state = [output.name for output in ours.get_outputs()], {}
    for seen in range(9, 15):
        feed = feed_for(seen) | state
        outputs = ours.run(None, feed)
        assert_close(outputs, theirs.run(None, feed), 1e-4, 1e-4)
        state = {past: outputs[names.index(present)] for past, present in carried.items()}
        assert all(is_in_place(state[past], feed[past]) == (seen > 10) for past in carried)
    return ours.model.stats()


def test_a_spelt_out_decoder():
    carried = {f"past_{x}{i}": f"present_{x}{i}" for x in "kv" for i in range(LAYERS)}

    def feed_for(seen):
        caches = {name: floats(2, 2, seen, HEAD) for name in carried}
        return {"x": floats(2, 1, 4 * HEAD), "angles": floats(1, HEAD), **caches}

    assert decode(decoder(4, 2), feed_for, carried)["compiles"] == 1


def attention_node(name, seen):
    x, past = floats(2, 1, 32), floats(2, 2, seen, 16)
    if name == "Attention":
        return Node(name, x, x, -x, None, past, -past, outputs=3, q_num_heads=2, kv_num_heads=2), [4, 5]
    if name == "com.microsoft.Attention":
        weights = Constant(floats(32, 96)), Constant(floats(96))
        return Node(name, x, *weights, None, np.stack([past, -past]), outputs=2, num_heads=2), [4]
    if name == "com.microsoft.MultiHeadAttention":
        return Node(name, x, x, -x, None, None, None, past, -past, outputs=3, num_heads=2), [6, 7]
    lengths = np.int32([seen, seen]), np.array(seen + 1, "int32")
    return Node(name, x, x, -x, past, -past, *lengths, outputs=3, num_heads=2, kv_num_heads=2), [3, 4]


@pytest.mark.parametrize(
    "name", ["Attention", *(f"com.microsoft.{kind}Attention" for kind in ["", "MultiHead", "GroupQuery"])]
)
def test_the_attention_operators(name):
    node, pasts = attention_node(name, 1)
    carried = {f"x{position}": f"y{i + 1}" for i, position in enumerate(pasts)}
    stats = decode(node.model, lambda seen: attention_node(name, seen)[0].feeds, carried)
    assert stats["compiles"] == stats["slices"]


def test_layers_of_grouped_attention_share_one_cut():
    layers = "".join(
        f"x{i + 1}, k{i}, v{i} = com.microsoft.GroupQueryAttention <num_heads = 2, kv_num_heads = 2>"
        f"(x{i}, x{i}, x{i}, past{i}, past{i}, last, total)"
        for i in range(3)
    )
    pasts = "".join(f", float[b, 2, s, 16] past{i}" for i in range(3))
    model = parse(f"""g (float[b, 1, 32] x0, int32[b, t] mask {pasts})
        => (float[] k0, float[] k1, float[] k2, float[] x3) <int64[1] across = {{1}}, int32 one = {{1}}> {{
        count = ReduceSum <keepdims = 0> (mask, across)  last = Sub(count, one)
        size = Shape <start = 1> (mask)  total = Cast <to = 6> (size) {layers} }}""")
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))

    def feed_for(seen):
        caches = {f"past{i}": floats(2, 2, seen, 16) for i in range(3)}
        return {"x0": floats(2, 1, 32), "mask": np.ones((2, seen + 1), "int32"), **caches}

    assert decode(model, feed_for, {f"past{i}": f"k{i}" for i in range(3)})["slices"] == 2


def test_the_address_of_an_ort_value_is_that_of_dense_elements():
    present = fed_back(load(CACHE.format(1)))
    value = rabbet.onnxruntime.OrtValue(present)
    assert value.data_ptr() == value.numpy().ctypes.data
    assert value.numpy().flags.c_contiguous
    assert_same(value.numpy(), present)
