"""Files that are no models, and models that break ONNX's rules."""

import contextlib
import random
import re

import pytest

import rabbet
from text_models import ADD, load, parse

BRANCHING = """g (bool c, float[n, 2] x) => (float[n, 2] y) <float[2] w = {1, 2}> {
    y = If(c) <then_branch = a () => (float[n, 2] t) { t = Add(x, w) },
               else_branch = b () => (float[n, 2] t) { t = Transpose <perm = [0, 1]> (x) }>
}"""


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "it is empty; expected an ONNX model"),
        (b"<!DOCTYPE html><html></html>", "it is not an ONNX model"),
        (b"PK\x03\x04" + bytes(30), "it is not an ONNX model"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "this is a Git LFS pointer"),
        (parse(ADD).SerializeToString()[:40], "it is truncated"),
    ],
)
def test_a_file_that_is_no_model(tmp_path, contents, message):
    path = tmp_path / "model.onnx"
    path.write_bytes(contents)
    with pytest.raises(rabbet.InvalidModelError, match=re.escape(f"{path}: {message}")):
        rabbet.load(path)


@pytest.mark.parametrize(("name", "reason"), [("gone.onnx", "No such file"), (".", "Is a directory")])
def test_a_path_that_is_no_file(tmp_path, name, reason):
    with pytest.raises(rabbet.InvalidModelError, match=f"{tmp_path.name}.*{reason}"):
        rabbet.load(tmp_path / name)


def test_every_truncation_is_refused():
    model = parse(BRANCHING)
    del model.opset_import[1:]
    whole = model.SerializeToString()
    for length in range(len(whole)):
        with pytest.raises(rabbet.InvalidModelError):
            rabbet.load(whole[:length])


def test_damaged_bytes_load_or_are_refused():
    whole = parse(BRANCHING).SerializeToString()
    generator = random.Random(0)
    loaded = 0
    for _ in range(3000):
        damaged = bytearray(whole)
        damaged[generator.randrange(len(whole))] = generator.randrange(256)
        with contextlib.suppress(rabbet.InvalidModelError, rabbet.UnsupportedError):
            loaded += len(rabbet.load(damaged).inputs) == 2
    assert 0 < loaded < 3000


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = Add(x, z)", "Add node that makes 'y': 'z' is not defined"),
        ("z = Neg(x)", "output 'y'.* is not defined"),
        ("y = Neg(x)  y = Abs(x)", "'y' is defined twice"),
        ("x = Neg(x)", "'x' is defined twice"),
        ("y = Neg(z)  z = Abs(y)", "cycle: Neg node that makes 'y'"),
        ("y = If(x) <then_branch = a () => (float y) {}>", "cycle: If node"),
        ("z = If(x) <then_branch = a () => (float t) { t = Neg(x) }>  y = Neg(t)", "'t' is not defined"),
        ("y = Constant()", "expected one attribute and one output"),
        ("y = Elu <alpha = 1.0, alpha = 2.0> (x)", "'alpha' is given twice"),
        ("y = Elu <alpha: float = @a> (x)", "outside any function"),
    ],
)
def test_a_graph_that_breaks_a_rule(body, message):
    with pytest.raises(rabbet.InvalidModelError, match=message):
        load(f"g (float x) => (float y) {{ {body} }}")


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ("complex64", "complex64"),
        ("seq(seq(float[2]))", "a sequence or an optional within another"),
        ("map(int64, float)", "a map"),
        (f"float{[1] * 13}", "13 axes"),
    ],
)
def test_an_input_of_an_unsupported_type(declared, message):
    with pytest.raises(rabbet.UnsupportedError, match=f"input 'x'.*{message}"):
        load(f"g ({declared} x) => (float y) {{ y = Identity(x) }}")
