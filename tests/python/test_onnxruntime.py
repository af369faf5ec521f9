"""A test that takes `ort` runs on ONNX Runtime too, which shows that it states that library's behaviour."""

import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxruntime.capi import onnxruntime_pybind11_state

import rabbet
import rabbet.onnxruntime
from arrays import DTYPES, sample
from comparisons import assert_same
from programs import run_program
from text_models import identity, parse

SCALE = """scale (float[n, ?] x, int64 k) => (float[n, ?] y, int64 twice) {
    factor = Cast <to = 1> (k)
    y = Mul(x, factor)
    twice = Add(k, k)
}"""
X = sample("float32")
FEED = {"x": X, "k": np.array(3)}


@pytest.fixture(params=[rabbet.onnxruntime, onnxruntime], ids=["rabbet", "onnxruntime"])
def ort(request):
    return request.param


@pytest.fixture
def errors(ort):
    return onnxruntime_pybind11_state if ort is onnxruntime else rabbet.onnxruntime.errors


@pytest.fixture
def file(tmp_path):
    model = parse(SCALE)
    onnx.helper.set_model_props(model, {"character": "a\n字"})
    onnx.save(model, tmp_path / "scale.onnx")
    return tmp_path / "scale.onnx"


@pytest.fixture
def session(ort, file):
    return ort.InferenceSession(file, providers=["CPUExecutionProvider"])


def test_loads_a_path_or_bytes(ort, file):
    for source, path in [(file, str(file)), (str(file), str(file)), (file.read_bytes(), None)]:
        assert ort.InferenceSession(source)._model_path == path


def test_describes_the_model(session):
    assert [(x.name, x.type, x.shape) for x in [*session.get_inputs(), *session.get_outputs()]] == [
        ("x", "tensor(float)", ["n", None]),
        ("k", "tensor(int64)", []),
        ("y", "tensor(float)", ["n", None]),
        ("twice", "tensor(int64)", []),
    ]
    assert session.get_modelmeta().custom_metadata_map == {"character": "a\n字"}


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_names_each_type(ort, dtype):
    number = onnx.helper.np_dtype_to_tensor_dtype(dtype)
    name = f"tensor({onnx.TensorProto.DataType.Name(number).lower()})"
    assert ort.InferenceSession(identity(dtype).SerializeToString()).get_inputs()[0].type == name
    value = ort.OrtValue.ortvalue_from_shape_and_type([2], number)
    assert (value.data_type(), value.element_type()) == (name, number)


def test_takes_strings_sequences_and_optionals(ort):
    model = parse("""g (string[n] words, seq(float[2]) list, optional(float[2]) maybe, float8e5m2[2] unused)
        => (string[n] twice, seq(float[2]) same, bool given) {
        twice = StringConcat(words, words)
        same = Identity(list)
        given = OptionalHasElement(maybe)
    }""")
    assert [(x.type, x.shape) for x in ort.InferenceSession(model.SerializeToString()).get_inputs()] == [
        ("tensor(string)", ["n"]),
        ("seq(tensor(float))", []),
        ("optional(tensor(float))", [2]),
        ("tensor(float8e5m2)", [2]),
    ]
    del model.graph.input[-1]
    x = sample("float32", [2])
    feed = {"words": ["a", "字"], "list": [x, x]}
    twice, same, given = ort.InferenceSession(model.SerializeToString()).run(None, feed)
    assert_same(twice, np.array(["aa", "字字"], object))
    assert [item.tolist() for item in same] == [[0, 1], [0, 1]]
    assert not given


@pytest.mark.parametrize("names", [None, [], ["twice"], ["twice", "y", "twice"]], ids=str)
def test_gives_the_outputs_asked_for(session, names):
    expected = {"y": 3 * X, "twice": np.array(6)}
    outputs = session.run(names, FEED)
    assert isinstance(outputs, list)
    for output, name in zip(outputs, names or expected, strict=True):
        assert_same(output, expected[name])


def test_takes_lists_and_values(ort, session):
    for x in [X.astype(int).tolist(), list(X), ort.OrtValue.ortvalue_from_numpy(X)]:
        assert_same(session.run(["y"], FEED | {"x": x})[0], 3 * X)
    values = {name: ort.OrtValue.ortvalue_from_numpy(array) for name, array in FEED.items()}
    assert_same(session.run_with_ort_values(["y"], values)[0].numpy(), 3 * X)


def test_refuses_bad_calls(ort, errors, session):
    for change in [{"x": X.astype("float64")}, {"x": X[0]}, {"x": [1, 2]}, {"other": X}]:
        with pytest.raises(errors.InvalidArgument):
            session.run(None, FEED | change)
    with pytest.raises(errors.InvalidArgument, match="other"):
        session.run(["other"], FEED)
    with pytest.raises(ValueError, match="missing"):
        session.run(None, {"x": X})
    with pytest.raises(RuntimeError, match="tensor"):
        session.run(None, FEED | {"x": [[1], [2, 3]]})
    options = ort.RunOptions()
    options.terminate = True
    with pytest.raises(errors.Fail, match="terminate"):
        session.run(None, FEED, options)


def test_refuses_bad_models(ort, errors, tmp_path):
    with pytest.raises(errors.NoSuchFile, match="absent"):
        ort.InferenceSession(tmp_path / "absent.onnx")
    with pytest.raises(errors.InvalidProtobuf):
        ort.InferenceSession(b"not a model")
    with pytest.raises(TypeError, match="int"):
        ort.InferenceSession(3)


def test_a_missing_operator_is_also_rabbets_error():
    model = parse("unknown (float x) => (float y) { y = local.Unknown(x) }")
    with pytest.raises(rabbet.onnxruntime.errors.NotImplemented, match="Unknown") as caught:
        rabbet.onnxruntime.InferenceSession(model.SerializeToString())
    assert isinstance(caught.value, rabbet.UnsupportedError)


def test_other_providers_fall_back_to_the_cpu(ort, session):
    with pytest.warns(UserWarning, match="CUDAExecutionProvider"):
        session.set_providers([("CUDAExecutionProvider", {}), "CPUExecutionProvider"])
    assert session.get_providers() == ["CPUExecutionProvider"]
    assert session.get_provider_options() == {"CPUExecutionProvider": {}}
    assert "CPUExecutionProvider" in ort.get_available_providers()
    assert ort.get_device() == "CPU"


@pytest.mark.parametrize("name", ["SessionOptions", "RunOptions"])
def test_options_have_the_same_defaults(name):
    ours, theirs = getattr(rabbet.onnxruntime, name)(), getattr(onnxruntime, name)()
    for field in ours.__dataclass_fields__.keys() - {"_entries"}:
        default = getattr(theirs, field)
        assert getattr(ours, field) == getattr(default, "value", default), field


@pytest.mark.parametrize("name", ["GraphOptimizationLevel", "ExecutionMode", "ExecutionOrder"])
def test_enums_have_the_same_members(name):
    for key, member in getattr(rabbet.onnxruntime, name).__members__.items():
        assert member == int(getattr(getattr(onnxruntime, name), key))


def test_options_are_remembered(ort, file):
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    kept = ort.InferenceSession(file, sess_options=options).get_session_options()
    assert kept.intra_op_num_threads == 1
    assert kept.get_session_config_entry("session.intra_op.allow_spinning") == "0"
    with pytest.raises(RuntimeError, match="absent"):
        options.get_session_config_entry("absent")
    with pytest.raises(AttributeError):
        options.intra_op_threads = 1


def test_a_value_shares_its_array(ort):
    array = X.copy()
    value = ort.OrtValue.ortvalue_from_numpy(array)
    assert (value.shape(), value.device_name(), value.data_ptr()) == ([2, 3], "cpu", array.ctypes.data)
    assert value.tensor_size_in_bytes() == array.nbytes
    value.update_inplace(-X)
    assert_same(array, -X)
    assert_same(np.from_dlpack(value), -X)
    with pytest.raises(RuntimeError, match="device"):
        ort.OrtValue.ortvalue_from_numpy(X, "cuda")


def test_a_binding_reads_and_writes_the_callers_memory(session):
    x, y = X.copy(), np.empty_like(X)
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
    binding.bind_cpu_input("k", FEED["k"])
    binding.bind_output("twice")
    binding.bind_output("y", "cpu", 0, np.float32, y.shape, y.ctypes.data)
    for _ in range(2):
        x += 1
        session.run_with_iobinding(binding)
        assert_same(y, 3 * x)
    assert_same(binding.copy_outputs_to_cpu()[0], np.array(6))
    assert binding.get_outputs()[1].data_ptr() == y.ctypes.data


def test_a_binding_can_be_cleared(session):
    binding = session.io_binding()
    for name, array in FEED.items():
        binding.bind_cpu_input(name, array)
    binding.bind_output("y")
    binding.clear_binding_outputs()
    binding.bind_output("twice")
    session.run_with_iobinding(binding)
    assert binding.copy_outputs_to_cpu() == [6]
    binding.clear_binding_inputs()
    with pytest.raises(Exception, match=r"(?i)missing"):
        session.run_with_iobinding(binding)


def test_refuses_bad_bindings(ort, session):
    binding = session.io_binding()
    with pytest.raises(RuntimeError, match="other"):
        binding.bind_cpu_input("other", X)
    for name, array in FEED.items():
        binding.bind_ortvalue_input(name, ort.OrtValue.ortvalue_from_numpy(array))
    with pytest.raises(RuntimeError, match="output"):
        session.run_with_iobinding(binding)
    binding.bind_ortvalue_output("y", ort.OrtValue.ortvalue_from_shape_and_type([2, 2, 3], np.float32))
    with pytest.raises(RuntimeError):
        session.run_with_iobinding(binding)


INSTALLING = """
import importlib.util, os, sys
import numpy
if sys.argv[1] == "absent":
    sys.path = [folder for folder in sys.path if not os.path.exists(f"{folder}/onnxruntime")]
    assert importlib.util.find_spec("onnxruntime") is None
if sys.argv[1] == "imported":
    import onnxruntime

import rabbet.onnxruntime
rabbet.onnxruntime.install()
rabbet.onnxruntime.install()

import onnxruntime.capi._pybind_state
from onnxruntime.capi.onnxruntime_inference_collection import InferenceSession
from onnxruntime.capi.onnxruntime_pybind11_state import NoSuchFile
assert onnxruntime is rabbet.onnxruntime and importlib.util.find_spec("onnxruntime")
assert onnxruntime.capi._pybind_state.get_available_providers() == ["CPUExecutionProvider"]
assert InferenceSession is onnxruntime.InferenceSession and issubclass(NoSuchFile, rabbet.Error)
"""


@pytest.mark.parametrize("real_one", ["absent", "installed", "imported"])
def test_install_takes_over_the_name(real_one):
    done = run_program(sys.executable, "-c", INSTALLING, real_one)
    assert done.stderr.count("UserWarning") == (real_one == "imported")
