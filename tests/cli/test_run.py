from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest

from arrays import DTYPES, sample
from comparisons import assert_same
from text_models import identity, parse

PAIR = "g (float[n, m] x, int64[n] ids) => (float[n, m] z, int64[n] a) { z = Identity(x)  a = Identity(ids) }"
X, IDS = sample("float32"), np.int64([4, 5])


@pytest.fixture
def run(command):
    onnx.save(parse(PAIR), "pair.onnx")
    np.savez("in.npz", x=X, ids=IDS)
    np.save("x.npy", X)
    np.save("ids.npy", IDS)
    return lambda arguments, **options: command("run", *arguments.split(), **options)


@pytest.mark.parametrize("inputs", ["--input in.npz", "--input ids=ids.npy --input x=x.npy --threads 1"])
def test_outputs_are_listed_and_saved_in_the_graphs_order(run, inputs):
    assert run(f"{inputs} pair.onnx --output out.npz").stdout == "z: float32 [2, 3]\na: int64 [2]\n"
    with np.load("out.npz") as outputs:
        assert list(outputs) == ["z", "a"]
        assert_same(outputs["z"], X)
        assert_same(outputs["a"], IDS)


def test_made_up_inputs(run):
    run("pair.onnx --shape x=4x50 --shape ids=4 --output out.npz")
    with np.load("out.npz") as outputs:
        assert outputs["z"].shape == (4, 50)
        assert 0 <= outputs["z"].min() < 0.1 < 0.9 < outputs["z"].max() <= 1
        assert_same(outputs["a"], np.ones(4, np.int64))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_values_of_every_dtype(run, dtype):
    onnx.save(identity(dtype), "same.onnx")
    run("same.onnx --value 1,0,3 --output y.npy")
    assert_same(np.load("y.npy").view(dtype), np.array([1, 0, 3]).astype(dtype))


@pytest.mark.parametrize("dtype", ["float16", ml_dtypes.bfloat16])
def test_values_are_rounded_to_the_nearest(run, dtype):
    onnx.save(identity(dtype), "same.onnx")
    run("same.onnx --value 0.1,-0.3,257,259,inf --output y.npy")
    assert_same(np.load("y.npy").view(dtype), np.float32([0.1, -0.3, 257, 259, np.inf]).astype(dtype))


def test_values_fill_the_shape_that_is_given_or_that_the_model_fixes(run):
    onnx.save(parse("g (float[n, m] x, int64 rate) => (float[n, m] x, int64 rate) {}"), "both.onnx")
    run("both.onnx --shape x=2x3 --value x=-0.5 --value rate=9007199254740993 --output out.npz")
    with np.load("out.npz") as outputs:
        assert_same(outputs["x"], np.full((2, 3), -0.5, np.float32))
        assert_same(outputs["rate"], np.array(2**53 + 1))


def test_an_output_may_replace_the_input(run):
    onnx.save(identity(), "same.onnx")
    run("same.onnx --input x.npy --output x.npy")
    assert_same(np.load("x.npy"), X)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gone.onnx", "gone.onnx: cannot read the file"),
        ("in.npz", "in.npz: it is not an ONNX model"),
        ("pair.onnx --input x=x.npy", "'ids'"),
        ("pair.onnx --input in.npz --shape typo=2", "'typo'"),
        ("pair.onnx --input in.npz --input x=x.npy", "'x' is given twice"),
        ("pair.onnx --input x.npy", "NAME=x.npy"),
        ("pair.onnx --input x=gone.npy", "gone.npy: cannot read the file"),
        ("pair.onnx --input gone.npz", "gone.npz: cannot open"),
        ("pair.onnx --shape x=2by3", "expected sizes such as 1x128"),
        ("pair.onnx --shape x=-2x3", "expected sizes such as 1x128"),
        ("pair.onnx --value ids=1.5", "input 'ids': expected a number that int64 holds, got '1.5'"),
        ("pair.onnx --value ids=1,,2", "got ''"),
        ("pair.onnx --shape ids=3 --value ids=1,2", "one for each element of [3], got 2"),
        ("pair.onnx --input in.npz --value ids=1", "'ids' is given twice"),
    ],
)
def test_a_failure_is_explained_and_leaves_the_output_as_it_was(run, arguments, message):
    Path("out.npz").write_text("earlier")
    assert message in run(f"{arguments} --output out.npz", status=1).stderr
    assert Path("out.npz").read_text() == "earlier"


@pytest.mark.parametrize(("output", "message"), [("y.npy", "has 2 outputs"), ("y.txt", ".npz or .npy")])
def test_an_output_that_cannot_hold_the_results(run, output, message):
    assert message in run(f"pair.onnx --input in.npz --output {output}", status=1).stderr


@pytest.mark.parametrize("output", ["gone/y.npy", "gone/y.npz", "folder.npy", "folder.npz"])
def test_an_output_that_cannot_be_written_leaves_nothing_behind(run, output):
    onnx.save(identity(), "same.onnx")
    Path("folder.npy").mkdir()
    Path("folder.npz").mkdir()
    before = set(Path().iterdir())
    assert f"{output}: cannot" in run(f"same.onnx --input x.npy --output {output}", status=1).stderr
    assert set(Path().iterdir()) == before


def test_help_and_misuse(run):
    assert "--shape" in run("--help").stdout
    assert "--fast" in run("pair.onnx --fast", status=2).stderr
