"""Every rank runs these tests. Each knows the inputs of all, and so what NumPy would give it."""

import threading

import numpy as np
import onnx
import pytest
from mpi4py import MPI

import rabbet
from arrays import DTYPES
from comparisons import assert_same
from text_models import load, parse, with_weights

RANK, COUNT = MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size
REDUCTIONS = {"sum": np.add, "product": np.multiply, "min": np.minimum, "max": np.maximum}


def of_all(shape, dtype="float32"):
    """Small integers, so that the order of a sum does not matter."""
    return np.random.default_rng(0).integers(-3, 4, (COUNT, *shape)).astype(dtype)


def model_of(nodes, inputs="float[] x", dtype=None, **options):
    model = parse(f"g ({inputs}) => (float[] y) {{ {nodes} }}")
    if dtype is not None:
        model.graph.input[0].type.tensor_type.elem_type = onnx.helper.np_dtype_to_tensor_dtype(dtype)
    return load(model, **options)


def run(model, x, **others):
    return model.run({"x": x, **others})["y"]


@pytest.mark.parametrize("op", REDUCTIONS)
def test_reductions(op):
    last = COUNT - 1
    everywhere = model_of(f'y = rabbet.AllReduce <op = "{op}"> (x)')
    at_root = model_of(f'y = rabbet.Reduce <op = "{op}", root = {last}> (x)')
    for shape in [(3, 5), (1, 1), (0, 2), (700, 300), ()]:
        xs = of_all(shape)
        expected = REDUCTIONS[op].reduce(xs)
        assert_same(run(everywhere, xs[RANK]), expected)
        assert_same(run(at_root, xs[RANK]), expected if last == RANK else xs[RANK])
    assert everywhere.stats()["compiles"] == 2  # One for each rank of tensor.


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(dtype):
    xs = of_all((70,), dtype)
    if dtype.kind in "iu":
        xs[:, :2] = np.iinfo(dtype).max, np.iinfo(dtype).min
        xs[1, 2] = np.iinfo(dtype).max
    nodes = "".join(f'{op} = rabbet.AllReduce <op = "{op}"> (x) ' for op in REDUCTIONS)
    model = model_of(
        nodes + "all = rabbet.AllGather(x) y = Concat <axis = 0> (sum, product, min, max, all)", dtype=dtype
    )
    expected = [function.reduce(xs, dtype=dtype) for function in REDUCTIONS.values()]
    assert_same(run(model, xs[RANK]), np.concatenate([*expected, *xs]))


@pytest.mark.parametrize("op", ["min", "max"])
def test_a_nan_of_any_rank_is_kept(op):
    xs = of_all((COUNT + 40,))
    xs[range(COUNT), range(COUNT)] = np.nan
    assert_same(run(model_of(f'y = rabbet.AllReduce <op = "{op}"> (x)'), xs[RANK]), REDUCTIONS[op].reduce(xs))


def test_broadcast():
    model = model_of("y = rabbet.Broadcast <root = 1> (x)")
    for shape in [(2, 3), (500, 100), (0, 1)]:
        assert_same(run(model, of_all(shape)[RANK]), of_all(shape)[1])


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_even_parts(axis):
    gather = model_of(f"y = rabbet.AllGather <axis = {axis}> (x)")
    scatter = model_of(f'y = rabbet.ReduceScatter <axis = {axis}, op = "max"> (x)')
    exchange = model_of(f"y = rabbet.AllToAll <split_axis = {axis}, concat_axis = 1> (x)")
    for shape in [(4, 8, 12), (8, 4, 4), (4, 0, 4)]:
        xs = of_all(shape)
        assert_same(run(gather, xs[RANK]), np.concatenate(xs, axis))
        assert_same(run(scatter, xs[RANK]), np.split(xs.max(0), COUNT, axis)[RANK])
        received = [np.split(x, COUNT, axis)[RANK] for x in xs]
        assert_same(run(exchange, xs[RANK]), np.concatenate(received, 1))
    assert [model.stats()["compiles"] for model in (gather, scatter, exchange)] == [1, 1, 1]


@pytest.mark.parametrize("axis", [0, 1])
def test_uneven_parts(axis):
    scatter = model_of(f"y = rabbet.ReduceScatter <axis = {axis}> (x, sizes)", "float[] x, int64[] sizes")
    gather = model_of(f"""
        own = Shape <start = {axis}, end = {axis + 1}> (x)
        sizes = rabbet.AllGather(own)
        y = rabbet.AllGather <axis = {axis}> (x, sizes)""")
    for sizes in np.array([[1, 4, 2, 3], [5, 0, 1, 0], [2, 2, 2, 2]])[:, :COUNT]:
        xs = np.moveaxis(of_all((sizes.sum(), 3)), 1, 1 + axis)
        part = np.split(xs.sum(0), sizes.cumsum(), axis)[RANK]
        assert_same(run(scatter, xs[RANK].copy(), sizes=sizes), part)
        assert_same(run(gather, part.copy()), xs.sum(0))


def test_a_pipeline_of_sends_and_receives():
    model = model_of("""
        rank, count = rabbet.Rank()
        zero = Constant <value_int = 0> ()
        one = Constant <value_int = 1> ()
        is_first = Equal(rank, zero)
        y = If (is_first) <
            then_branch = first () => (float[] own) { own = Identity(x) },
            else_branch = later () => (float[] more) {
                shape = Shape(x)
                before = Sub(rank, one)
                received = rabbet.Receive <dtype = 1> (shape, before)
                more = Add(received, x)
            }>
        after = Add(rank, one)
        has_next = Less(after, count)
        unused = If (has_next) <
            then_branch = sends () => (float[] sent) { sent = rabbet.Send(y, after) },
            else_branch = ends () => (float[] kept) { kept = Identity(y) }>""")
    for shape in [(2, 3), (400, 500), (0, 3)]:
        xs = of_all(shape)
        assert_same(run(model, xs[RANK]), xs[: RANK + 1].sum(0))


def test_a_ring_in_which_all_send_first():
    nodes = """
        a = rabbet.Send(x, after)  minus = Neg(x)  b = rabbet.Send(minus, after)  shape = Shape(x)
        first = rabbet.Receive(shape, before)  second = rabbet.Receive(shape, before)
        y = Sub(first, second)"""
    model = model_of(nodes, "float[] x, int64 before, int64 after")
    before, after = np.array((RANK - 1) % COUNT), np.array((RANK + 1) % COUNT)
    for shape in [(2, 3), (400, 500)]:
        assert_same(run(model, of_all(shape)[RANK], before=before, after=after), 2 * of_all(shape)[before])


def test_groups():
    xs = of_all((2, 3))
    pair = RANK // 2 * 2
    assert_same(
        run(model_of("y = rabbet.AllReduce <group_size = 2> (x)"), xs[RANK]), xs[pair : pair + 2].sum(0)
    )
    order = [3, 1, 2, 0] if COUNT == 4 else [1, 0]
    members = order[:2] if RANK in order[:2] else order[2:]
    groups = f"group = {order}, group_size = 2"
    assert_same(run(model_of(f"y = rabbet.AllGather <{groups}> (x)"), xs[RANK]), np.concatenate(xs[members]))
    assert_same(run(model_of(f"y = rabbet.Broadcast <{groups}, root = 1> (x)"), xs[RANK]), xs[members[1]])


def test_those_of_onnx_runtime():
    xs = of_all((4, 6))
    both = model_of("n = Neg(x) a, b = com.microsoft.AllReduce(x, n) y = Sub(a, b)")
    assert_same(run(both, xs[RANK]), 2 * xs.sum(0))
    gather = model_of(f"y = com.microsoft.AllGather <group_size = {COUNT}> (x)")
    assert_same(run(gather, xs[RANK]), np.concatenate(xs, 1))
    exchange = model_of(f"y = com.microsoft.AllToAll <group_size = {COUNT}> (x)")
    assert_same(run(exchange, xs[RANK]), xs.reshape(COUNT, COUNT, -1)[:, RANK].reshape(4, 6))


def test_ranks_that_miss_their_guards_at_different_calls():
    model = model_of(
        """
        a = rabbet.AllReduce(x)
        b = rabbet.AllGather(x)
        c = rabbet.ReduceScatter(b)
        d = rabbet.Broadcast <root = 1> (x)
        e = rabbet.AllToAll(b)
        f = rabbet.Reduce(x)
        y = Concat <axis = 0> (a, b, c, d, e, f)""",
        max_variants=1 + RANK % 2,
        specialize=RANK == 1,
        threads=1 + RANK % 2,
    )
    for call in range(COUNT + 40):
        xs = of_all((2 + (call % 8 == 7), 4))
        x = np.asfortranarray(xs[RANK]) if call == RANK + 1 else xs[RANK]
        parts = [xs.sum(0), *xs, COUNT * x, xs[1], *[x] * COUNT, x if RANK else xs.sum(0)]
        assert_same(run(model, x), np.concatenate(parts))
        if call <= COUNT:
            assert model.stats()["guard_misses"] >= (call > RANK)
            assert call > RANK or model.stats()["compiles"] == 1


def test_order_is_kept_when_only_one_rank_must_wait_for_data():
    """Rank 0's first collective follows a cut, and its second could run before the cut."""
    first = "nonzero = NonZero(x) found = Size(nonzero) n = Cast <to = 1> (found) u = Mul(x, n)"
    model = model_of(f"""
        {first if RANK == 0 else "u = Identity(x)"}
        a = rabbet.AllReduce(u)
        b = rabbet.AllReduce(x)
        y = Concat <axis = 0> (a, b)""")
    assert_same(run(model, np.ones(3, "float32")), np.float32([COUNT + 2] * 3 + [COUNT] * 3))


def test_none_is_dropped_merged_or_folded():
    """The others make five exchanges that rank 0 has reasons to leave out."""
    model = model_of(
        """
        unread = rabbet.AllReduce(x)
        a = rabbet.AllReduce(x)
        b = rabbet.AllReduce(x)
        ones = Constant <value_floats = [1.0, 1.0]> ()
        c = rabbet.AllReduce(ones)
        shaped = rabbet.AllReduce(x)
        shape = Shape(shaped)
        zeros = ConstantOfShape(shape)
        y = Sum(a, b, c, zeros)"""
        if RANK == 0
        else "".join(f"m{i} = Neg(m{i - 1}) s{i} = rabbet.AllReduce(m{i}) " for i in range(1, 6)).replace(
            "m0", "x"
        )
        + "y = Sum(s1, s2, s3, s4, s5)"
    )
    others = COUNT - 1
    for x in (1, 2):
        expected = 2 * x + 1 + others * x if RANK == 0 else 4 * x + 1 - others * x
        assert_same(run(model, np.full(2, x, "float32")), np.full(2, expected, "float32"))


def test_loops_exchange_at_every_step():
    model = model_of("""
        steps = Constant <value_int = 3> ()
        looped = Loop (steps, "", x) <body = step (int64 i, bool go, float[] v) => (bool on, float[] w) {
            on = Identity(go)
            w = rabbet.AllReduce(v)
        }>
        scanned = Scan (x) <num_scan_inputs = 1, body = row (float[] r) => (float[] most) {
            most = rabbet.AllReduce <op = "max"> (r)
        }>
        last = rabbet.Broadcast(x)
        y = Sum(last, scanned, looped)""")
    xs = of_all((4, 3))
    assert_same(run(model, xs[RANK]), COUNT**2 * xs.sum(0) + xs.max(0) + xs[0])


def test_a_nan_in_one_rank_s_convolution_repeats_nothing():
    generator = np.random.default_rng(0)
    weights = generator.standard_normal((64, 64, 3, 3), "float32")

    def convolving(last):
        text = f"g (float[1,64,h,v] x) => (float[] y) {{ c = Conv <pads = [1,1,1,1]> (x, w) y = {last}(c) }}"
        return load(with_weights(text, w=weights))

    alone, together = convolving("Identity"), convolving("rabbet.AllReduce")
    xs = generator.standard_normal((COUNT, 1, 64, 32, 32), "float32")
    xs[0, 0, 0, 9, 9] = np.nan
    for scale in (1, 2):
        expected = sum(run(alone, scale * x) for x in xs)
        np.testing.assert_allclose(run(together, scale * xs[RANK]), expected, atol=1e-2)


def test_the_program_s_own_messages_stay_its_own():
    waiting = MPI.COMM_WORLD.irecv(source=MPI.ANY_SOURCE, tag=MPI.ANY_TAG)
    model = model_of(f"y = rabbet.AllReduce <group = {list(reversed(range(COUNT)))}> (x)")
    assert (model.rank, model.rank_count) == (RANK, COUNT)
    assert_same(run(model, np.ones(2, "float32")), np.full(2, COUNT, "float32"))
    MPI.COMM_WORLD.send("mine", (RANK + 1) % COUNT)
    assert waiting.wait() == "mine"


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ('rabbet.AllReduce <op = "mean"> (x)', "expected one of sum, product, min, max"),
        ("rabbet.AllReduce <group = [0, 9]> (x)", "its group has rank 9"),
        ("rabbet.AllReduce <group = [1, 1]> (x)", "rank 1 twice"),
        ("rabbet.AllReduce <group_size = 3> (x)", "cannot form groups of 3"),
        ("rabbet.AllReduce <axis = 0> (x)", "the attribute 'axis'"),
        ("rabbet.AllReduce()", "input 0 is missing"),
        ("rabbet.Broadcast <root = 4> (x)", "the root 4 is no position"),
        ("rabbet.AllGather <axis = 1> (x)", "the axis 1 is out of range"),
        ("rabbet.ReduceScatter(x)", r"cannot share axis 0 of \[3\] evenly"),
        ("rabbet.ReduceScatter(x, sizes)", "do not add up"),
        ("rabbet.AllGather(x, sizes)", "is not that of axis 0"),
        ("rabbet.Send(x, rank)", "is this rank itself"),
        ("rabbet.AllReduce(tiny)", "a collective on float8"),
    ],
)
def test_a_node_that_all_ranks_refuse_leaves_the_job_usable(node, message):
    known = f"sizes = Constant <value_ints = {[7] * COUNT}> () rank = rabbet.Rank() tiny = Cast <to = 17> (x)"
    with pytest.raises(rabbet.Error, match=message):
        run(model_of(f"{known} y = {node}"), np.ones(3, "float32"))


def test_shapes_that_disagree_are_named_in_all_ranks():
    model = model_of("[total] y = rabbet.AllReduce(x)")
    message = r"'total'.*rank 0 is at AllReduce \(sum\) of float32 \[11, 13\], and rank 1 is at .* \[13, 11\]"
    with pytest.raises(rabbet.InvalidInputError, match=message):
        run(model, np.ones((13, 11) if RANK == 1 else (11, 13), "float32"))
    assert_same(run(model, np.ones((1, 2), "float32")), np.full((1, 2), COUNT, "float32"))


def test_another_thread_may_make_the_call():
    model = model_of("y = rabbet.AllReduce(x)")
    results = []
    thread = threading.Thread(target=lambda: results.append(run(model, np.ones(1, "float32"))))
    thread.start()
    thread.join()
    assert results == [COUNT]
