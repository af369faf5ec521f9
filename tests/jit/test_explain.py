import re

import numpy as np

from arrays import noise
from text_models import ADD, load, parse


def test_before_any_call():
    assert "Nothing is compiled yet" in load(ADD).explain()


def test_slices_say_why_they_end_and_what_their_kernels_fuse():
    model = load("""
        g (float[n, 8] x) => (int64[] y) {
            [square] p = Gemm<transB = 1>(x, x)  [floor] r = Relu(p)  [find] y = NonZero(r)
        }""")
    model.run({"x": noise(20, 8)})
    first, second = model.explain().split("slice 1, ")
    assert first.startswith("slice 0, from the model's inputs")
    assert "x is float32 of rank 2\n      x.shape[1] == 8\n      x is dense\n" in first
    assert "ends because:\n      the NonZero node 'find' needs a computed value" in first
    assert re.search(r"product +Gemm 'square', Relu 'floor'", first)
    assert re.search(r"an arena of \d+ bytes", first)
    assert second.startswith("from the NonZero node 'find'")
    assert "ends because" not in second


def test_a_miss_gives_the_condition_that_failed_and_the_values():
    model = load("g (float[] a, float[] b) => (float[] sum) { sum = Add(a, b) }")
    for a, b in [
        (noise(5), noise(5)),
        (noise(5), noise(1)),
        (noise(10)[::2], noise(5)),
        (noise(2, 5), noise(5)),
    ]:
        model.run({"a": a, "b": b})
    misses = model.explain().split("misses:\n")[1].splitlines()
    assert misses[0].endswith(" failed: a.shape[0] = 5, b.shape[0] = 1")
    assert misses[1].startswith("    a is dense failed: ")
    assert misses[2] == "    a is float32 of rank 1 failed: float32 of rank 2"


def test_names_stay_text():
    name = "{0} %s \N{SNOWMAN} {"
    proto = parse("g (float[n] x) => (float[n] y) { y = Exp(x) }")
    proto.graph.input[0].name = proto.graph.node[0].input[0] = proto.graph.node[0].name = name
    model = load(proto)
    model.run({name: np.float32([1, 2])})
    assert f"{name} is float32" in model.explain()
    assert f"Exp '{name}'" in model.explain()
