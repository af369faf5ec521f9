"""The command reads what NumPy writes, and NumPy reads what it writes."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from arrays import DTYPES, sample
from comparisons import assert_same
from text_models import identity

X = sample("float32", (2, 3, 4))


@pytest.fixture
def copy(command):
    """Passes a file through a model that changes nothing, to y.npy."""

    def run(file, dtype="float32", **options):
        onnx.save(identity(dtype), "même modèle.onnx")
        return command("run", "même modèle.onnx", "--input", file, "--output", "y.npy", **options)

    return run


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(copy, dtype):
    np.save("x.npy", sample(dtype))
    copy("x.npy", dtype)
    y = np.load("y.npy")
    assert_same(y.view(dtype) if dtype.name == "bfloat16" else y, sample(dtype))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize(
    "x",
    [X[0, 0, 1], X[0, 0], X[:0], np.asfortranarray(X), X.astype(">f4"), X.astype(">f4", order="F")],
    ids=["scalar", "vector", "empty", "fortran", "big-endian", "both"],
)
def test_every_layout(copy, save, x):
    save("in.npz", x=x)
    copy("in.npz")
    assert_same(np.load("y.npy"), x.astype(np.float32))


@pytest.mark.parametrize("version", [(2, 0), (3, 0)])
def test_later_versions_of_the_format(copy, version):
    with Path("x.npy").open("wb") as file:
        np.lib.format.write_array(file, X, version)
    copy("x.npy")
    assert_same(np.load("y.npy"), X)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "not an array"),
        (lambda data: data[:7], "truncated"),
        (lambda data: data[:40], "truncated"),
        (lambda data: data[:-1], "expected 96 bytes of elements, found 95"),
        (lambda data: data.replace(b"<f4", b"<c8"), "dtype is '<c8'"),
        (lambda data: data.replace(b"shape", b"shade"), "header is damaged"),
        (lambda data: data.replace(b"(2, 3", b"(-2,3"), "header is damaged"),
        (lambda data: data.replace(b"4), }" + b" " * 18, b"4" + b"0" * 18 + b"), }"), "header is damaged"),
    ],
)
def test_a_damaged_npy(copy, damage, message):
    np.save("x.npy", X)
    Path("x.npy").write_bytes(damage(Path("x.npy").read_bytes()))
    error = copy("x.npy", status=1).stderr
    assert error.startswith("rabbet: x.npy: ")
    assert message in error


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-30], "in.npz: cannot open it"),
        (lambda data: data[:-46] + b"\x7f" + data[-45:], "its size is damaged"),
        (lambda data: data.replace(X.tobytes(), (X + 1).tobytes()), "'x.npy' in in.npz: it is damaged"),
    ],
)
def test_a_damaged_npz(copy, damage, message):
    np.savez("in.npz", x=X)
    Path("in.npz").write_bytes(damage(Path("in.npz").read_bytes()))
    assert message in copy("in.npz", status=1).stderr


@pytest.mark.parametrize("name", ["x.npy", "in.npz"])
def test_a_git_lfs_pointer_is_named(copy, name):
    Path(name).write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
    assert f"{name}: this is a Git LFS pointer" in copy(name, status=1).stderr


def test_spaces_and_accents_in_paths_and_names(command):
    Path("mes données").mkdir()
    model = identity()
    model.graph.input[0].name = model.graph.node[0].input[0] = "entrée 1"
    model.graph.output[0].name = model.graph.node[0].output[0] = "résultat 1"
    onnx.save(model, "m.onnx")
    np.savez_compressed("mes données/été 1.npz", **{"entrée 1": X})
    command("run", "m.onnx", "-i", "mes données/été 1.npz", "-o", "mes données/été 2.npz")
    assert_same(np.load("mes données/été 2.npz")["résultat 1"], X)


def test_an_array_that_compresses_as_well_as_any_can(copy):
    np.savez_compressed("in.npz", x=np.zeros(1 << 22, np.float32))
    copy("in.npz")
    assert_same(np.load("y.npy"), np.zeros(1 << 22, np.float32))
