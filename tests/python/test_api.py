import gc
import os
import sys
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import rabbet
from arrays import sample
from comparisons import assert_same
from text_models import ADD, identity, load, parse

X = sample("float32")


@pytest.mark.parametrize("as_source", [str, lambda path: path, lambda path: memoryview(path.read_bytes())])
@pytest.mark.parametrize("name", ["modèle à part.onnx", os.fsdecode(b"latin\xe8.onnx")], ids=ascii)
def test_load_takes_a_path_or_bytes(tmp_path, name, as_source):
    (tmp_path / name).write_bytes(identity().SerializeToString())
    assert_same(rabbet.load(as_source(tmp_path / name), threads=1).run({"x": X})["y"], X)


def test_inputs_and_outputs_are_as_declared():
    model = parse("g (int64[batch, ?, 3, 7] ids, float s) => (float[] y) { y = Identity(s) }")
    model.graph.input[0].type.tensor_type.shape.dim[3].dim_value = -1
    loaded = load(model)
    assert loaded.inputs == [
        rabbet.TensorInfo("ids", "int64", ("batch", None, 3, None)),
        rabbet.TensorInfo("s", "float32", ()),
    ]
    assert loaded.outputs == [rabbet.TensorInfo("y", "float32", None)]


def test_inputs_go_by_name_and_outputs_keep_the_graphs_order():
    model = load("g (float p, float q) => (float z, float a) { z = Identity(p)  a = Identity(q) }")
    outputs = model.run(types.MappingProxyType({"q": np.float32(2), "p": np.float32(1)}))
    assert list(outputs.items()) == [("z", 1), ("a", 2)]


def test_one_compile_serves_many_sizes():
    model = load(ADD)
    assert set(model.stats()) >= {
        "specializations",
        "disk_hits",
        "guard_misses",
        "evictions",
        "slices",
        "variants",
    }
    for size in [5, 17, 300]:
        x = sample("float32", (size,))
        assert_same(model.run({"a": x, "b": x})["sum"], 2 * x)
    model.wait()
    assert model.stats()["compiles"] == 1


def test_outputs_belong_to_the_caller():
    model = load("g (float[2] x) => (float[2] x, float[2] w) <float[2] w = {1, 2}> {}")
    x = np.float32([3, 4])
    for output in model.run({"x": x}).values():
        output[:] = 0
    outputs = model.run({"x": x})
    del model
    gc.collect()
    assert [output.tolist() for output in outputs.values()] == [[3, 4], [1, 2]]


def test_a_call_keeps_no_reference():
    model = load(identity())
    x = X.copy()
    before = sys.getrefcount(x)
    y = model.run({"x": x})["y"]
    assert sys.getrefcount(x) == before
    assert sys.getrefcount(y) == before


def test_threads_share_a_model():
    model = load(ADD)
    inputs = [np.full(size, size, np.float32) for size in range(2, 200)]
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(lambda x: model.run({"a": x, "b": x})["sum"], inputs)
    for x, total in zip(inputs, sums, strict=True):
        assert_same(total, 2 * x)
