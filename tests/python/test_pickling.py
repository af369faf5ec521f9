import pickle
from pathlib import Path

import numpy as np
import onnx
import pytest

import rabbet
from text_models import with_weights

WEIGHTS = np.arange(600, dtype="float32")


@pytest.fixture
def proto(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return with_weights("g (float[n, 600] x) => (float[n, 600] y) { y = Add(x, w) }", w=WEIGHTS)


def check(model):
    assert (model.run({"x": np.ones((2, 600), "float32")})["y"] == WEIGHTS + 1).all()
    return model.stats()


def test_a_pickle_holds_the_model_and_not_its_path(proto, tmp_path):
    onnx.save(proto, "model.onnx")
    model = rabbet.load("model.onnx")
    (tmp_path / "model.onnx").unlink()
    check(pickle.loads(pickle.dumps(model)))


def test_external_data_is_found_from_another_folder(proto, monkeypatch):
    onnx.save(proto, "model.onnx", save_as_external_data=True)
    model = rabbet.load("model.onnx")
    monkeypatch.chdir("/")
    pickled = pickle.dumps(model)
    assert len(pickled) < WEIGHTS.nbytes
    check(pickle.loads(pickled))


def test_the_options_go_with_it(proto, cache):
    model = rabbet.load(proto.SerializeToString(), cache_dir="", specialize=False, target="avx2", threads=3)
    copy = pickle.loads(pickle.dumps(model))
    assert pickle.dumps(copy) == pickle.dumps(model)
    check(copy)
    copy.wait()
    assert not cache.exists()
    assert not list(Path().iterdir())


def test_a_copy_takes_its_code_from_the_disk_cache(proto, monkeypatch):
    model = rabbet.load(proto.SerializeToString(), cache_dir="kept")
    check(model)
    model.wait()
    monkeypatch.chdir("/")
    copy = pickle.loads(pickle.dumps(model))
    assert (check(copy)["compiles"], copy.stats()["disk_hits"]) == (0, 1)
