"""Whole models against ONNX Runtime, on each target."""

import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

import rabbet
from benchmarks.accuracy import reference_calls, relative_error
from benchmarks.engines import load_onnxruntime
from benchmarks.workloads import WORKLOADS, Workload, between, noise, texts
from folders import BUILD
from models.small_resnet import small_resnet

EXAMPLE = BUILD / "bin/run_model"


@pytest.fixture(params=["avx512", "avx2"])
def _each_target(request, monkeypatch):
    if request.param == "avx512" and "avx512f" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("the host has no AVX-512")
    monkeypatch.setenv("RABBET_TARGET", request.param)


def images(rng):
    for batch in (2, 1, 4):
        yield {"image": noise(rng, batch, 3, between(rng, 33, 96), between(rng, 33, 96))}


@pytest.fixture(scope="module", params=["vad", "query", "passage", "small-resnet"])
def workload(request, tmp_path_factory):
    if request.param in WORKLOADS:
        return WORKLOADS[request.param]
    file = tmp_path_factory.mktemp("models") / "resnet.onnx"
    onnx.save(small_resnet(), file)
    return Workload(request.param, lambda: file, images)


@pytest.fixture(scope="module")
def calls(workload):
    return reference_calls(workload, seed=0)


@pytest.mark.usefixtures("_each_target")
def test_python_matches_onnx_runtime(workload, calls):
    played = workload.play(rabbet.load(workload.model()).run, workload.stream(seed=0))
    pairs = [(actual, expected) for (_, expected), (_, actual) in zip(calls, played, strict=False)]
    assert relative_error(pairs) <= Workload.tolerance


@pytest.mark.usefixtures("_each_target")
def test_command_line_matches_onnx_runtime(workload, calls, command):
    feed, expected = calls[-1]
    np.savez("in.npz", **feed)
    command("run", workload.model(), "--input", "in.npz", "--output", "out.npz")
    with np.load("out.npz") as actual:
        assert relative_error([(actual, expected)]) <= Workload.tolerance


def test_cpp_example_runs_two_shapes_on_one_compile():
    printed = subprocess.check_output([EXAMPLE, WORKLOADS["query"].model(), "2", "5"], text=True)
    assert printed.splitlines() == [
        "last_hidden_state: float32[2][2][384]",
        "last_hidden_state: float32[5][5][384]",
        "compiles: 1",
    ]


def test_minilm_serves_200_shapes_with_at_most_three_variants():
    rng = np.random.default_rng(0)
    shapes = {(1, 1), (1, 512), (16, 1), (16, 512)}
    while len(shapes) < 200:
        # Lengths are log-uniform, and long texts come in small batches, to keep the test to seconds.
        length = round(512 ** rng.random())
        shapes.add((between(rng, 1, min(16, 512 // length)), length))

    file = WORKLOADS["query"].model()
    model, reference = rabbet.load(file), load_onnxruntime(file, threads=1)
    for index, (batch, length) in enumerate(rng.permutation(sorted(shapes)).tolist()):
        feed = texts(rng, batch, length)
        hidden = model.run(feed)["last_hidden_state"]
        assert hidden.shape == (batch, length, 384)
        if index % 4 == 0 or length in (1, 512):
            last_text = reference.run({name: x[-1:] for name, x in feed.items()})
            assert relative_error([({"last_hidden_state": hidden[-1:]}, last_text)]) <= Workload.tolerance
    assert model.stats()["compiles"] <= 3
