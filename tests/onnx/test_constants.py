"""Every way in which a file can hold a tensor."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import rabbet
from arrays import DTYPES, sample
from comparisons import assert_same
from text_models import load, parse


def returning_w(*initializers, sparse=(), nodes=()):
    output = helper.make_empty_tensor_value_info("w")
    return helper.make_model(
        helper.make_graph(nodes, "g", [], [output], initializers, sparse_initializer=sparse)
    )


def value_of(model):
    return load(model).run({})["w"]


def sparse_w(indices, values=(5, 7), dims=(2, 3)):
    values = numpy_helper.from_array(np.float32(values), "w")
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.asarray(indices)), dims)


@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3), (40, 50)], ids=str)
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_raw_and_typed_data(dtype, shape):
    array = sample(dtype, shape)
    raw = numpy_helper.from_array(array, "w")
    typed = helper.make_tensor("w", raw.data_type, shape, array.ravel())
    assert not typed.HasField("raw_data")
    assert_same(value_of(returning_w(raw)), array)
    assert_same(value_of(returning_w(typed)), array)


@pytest.mark.parametrize(
    ("attribute", "expected"),
    [
        ({"value": numpy_helper.from_array(np.int8([[1, -2]]))}, np.int8([[1, -2]])),
        ({"value_int": -(2**40)}, np.int64(-(2**40))),
        ({"value_ints": [1, -2]}, np.int64([1, -2])),
        ({"value_float": 0.5}, np.float32(0.5)),
        ({"value_floats": [0.5, 2.0]}, np.float32([0.5, 2])),
        ({"sparse_value": sparse_w([0, 2], dims=[3])}, np.float32([5, 0, 7])),
    ],
)
def test_constant_nodes(attribute, expected):
    assert_same(value_of(returning_w(nodes=[helper.make_node("Constant", [], ["w"], **attribute)])), expected)


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_initializers(indices):
    assert_same(value_of(returning_w(sparse=[sparse_w(indices)])), np.float32([[0, 5, 0], [0, 0, 7]]))


@pytest.mark.parametrize("indices", [[1, 6], [-1, 2], [[0, 1], [0, 3]], [1], np.int32([1, 2])], ids=str)
def test_bad_sparse_indices(indices):
    with pytest.raises(rabbet.InvalidModelError, match=r"initialiser 'w'.*sparse ind"):
        load(returning_w(sparse=[sparse_w(indices)]))


def test_a_huge_sparse_tensor_is_refused():
    with pytest.raises(rabbet.UnsupportedError, match=r"'w'.*the limit is"):
        load(returning_w(sparse=[sparse_w([0, 1], dims=[2**40])]))


def test_an_initializer_listed_as_an_input_is_a_constant():
    model = load(parse("g (float[1] w, float[1] x) => (float[1] w) <float[1] w = {3}> {}"))
    assert [info.name for info in model.inputs] == ["x"]
    assert model.run({"x": np.float32([0])})["w"] == 3


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"dims": [2], "raw_data": b"1234"}, r"holds 4 bytes; expected 8 for float32 \[2\]"),
        ({"dims": [2], "float_data": [1, 2, 3]}, "holds 12 bytes; expected 8"),
        ({"dims": [2**40]}, "holds 0 bytes"),
        ({"dims": [1], "int64_data": [1]}, "cannot hold float32"),
        ({"dims": [-1]}, "negative size"),
        ({"dims": [2**62]}, "overflows"),
    ],
)
def test_elements_that_do_not_fit_the_shape(fields, message):
    with pytest.raises(rabbet.InvalidModelError, match=f"initialiser 'w'.*{message}"):
        load(returning_w(TensorProto(name="w", data_type=TensorProto.FLOAT, **fields)))


WEIGHTS = sample("float32", (40, 50))


def save_external(path, **entries):
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=WEIGHTS.shape, data_location="EXTERNAL")
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(returning_w(tensor).SerializeToString())
    return path


def test_external_data_as_onnx_saves_it(tmp_path):
    model = returning_w(numpy_helper.from_array(-WEIGHTS, "other"), numpy_helper.from_array(WEIGHTS, "w"))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="m.data")
    assert_same(rabbet.load(tmp_path / "m.onnx").run({})["w"], WEIGHTS)


def test_external_data_at_an_odd_offset_in_a_subfolder(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/w").write_bytes(b"abc" + WEIGHTS.tobytes() + b"def")
    assert_same(
        rabbet.load(save_external(tmp_path / "m.onnx", location="./data/w", offset=3)).run({})["w"], WEIGHTS
    )


def test_external_data_through_the_links_of_a_hub_cache(tmp_path):
    save_external(tmp_path / "blobs/a1", location="m.data")
    (tmp_path / "blobs/b2").write_bytes(WEIGHTS.tobytes())
    snapshot = tmp_path / "snapshots/main"
    snapshot.mkdir(parents=True)
    (snapshot / "m.onnx").symlink_to("../../blobs/a1")
    (snapshot / "m.data").symlink_to("../../blobs/b2")
    assert_same(rabbet.load(snapshot / "m.onnx").run({})["w"], WEIGHTS)


@pytest.mark.parametrize("location", ["../w", "a/../../w", "{folder}/w", "..\0/w"])
def test_external_data_outside_the_folder_is_refused(tmp_path, location):
    (tmp_path / "w").write_bytes(WEIGHTS.tobytes())
    path = save_external(tmp_path / "model/m.onnx", location=location.format(folder=tmp_path))
    with pytest.raises(rabbet.InvalidModelError, match="expected a relative path without"):
        rabbet.load(path)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({}, "no location"),
        ({"location": "gone"}, "gone: cannot read the file"),
        ({"location": "w", "offset": 1}, "expected 8000 bytes at offset 1 of 'w'"),
        ({"location": "w", "offset": 2**64 - 1}, "which has only 8000"),
        ({"location": "w", "offset": -4}, "expected a number of bytes"),
        ({"location": "w", "length": 4}, "4 bytes long; expected 8000"),
    ],
)
def test_bad_external_data(tmp_path, entries, message):
    (tmp_path / "w").write_bytes(WEIGHTS.tobytes())
    with pytest.raises(rabbet.InvalidModelError, match=f"m.onnx: initialiser 'w'.*{message}"):
        rabbet.load(save_external(tmp_path / "m.onnx", **entries))


def test_external_data_needs_a_path(tmp_path):
    with pytest.raises(rabbet.InvalidModelError, match="load the model by its path"):
        rabbet.load(save_external(tmp_path / "m.onnx", location="w").read_bytes())
