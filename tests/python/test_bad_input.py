import numpy as np
import pytest

import rabbet
from comparisons import assert_same
from text_models import ADD, load, parse

X = np.float32([1, 2, 3])


class RefusesDLPack:
    def __dlpack__(self, **options):
        raise BufferError


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({"a": X}, ["'b'", "'a'"]),
        ({"a": X, "c": X}, ["'c'", "'a'", "'b'"]),
        ({"a": X, "b": X, "c": X}, ["'c'", "'a'", "'b'"]),
        ({"a": X, 1: X}, ["expected a string"]),
        ([X, X], ["list", "expected a mapping"]),
        ({"a": X, "b": [1.0, 2.0, 3.0]}, ["'b'", "list", "expected a NumPy or DLPack array"]),
        ({"a": X, "b": None}, ["'b'", "NoneType"]),
        ({"a": X, "b": RefusesDLPack()}, ["'b'", "DLPack"]),
        ({"a": X, "b": np.float64(X)}, ["'b'", "float64", "float32"]),
        ({"a": X, "b": np.complex64(X)}, ["'b'", "complex64"]),
        ({"a": X, "b": X.astype(object)}, ["'b'", "object"]),
        ({"a": X, "b": X[None]}, ["'b'"]),
        ({"a": X, "b": np.ones([1] * 13, np.float32)}, ["'b'", "13 axes"]),
        ({"a": X, "b": X[:2]}, ["Add", "3", "2"]),
    ],
)
def test_a_bad_call_says_what_is_wrong_and_does_no_harm(inputs, words):
    model = load(ADD)
    with pytest.raises(rabbet.InvalidInputError) as caught:
        model.run(inputs)
    assert [word for word in words if word not in str(caught.value)] == []
    assert_same(model.run({"a": X, "b": X})["sum"], 2 * X)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"precision": "f8"}, rabbet.UnsupportedError, "'f8'; expected 'f32'"),
        ({"threads": -1}, rabbet.InvalidInputError, "threads is -1"),
        ({"threads": 1 << 70}, rabbet.InvalidInputError, "at most 1024 threads"),
        ({"max_variants": 0}, rabbet.InvalidInputError, "max_variants is 0"),
        ({"max_code_bytes": -5}, rabbet.InvalidInputError, "max_code_bytes is -5"),
        ({"target": "z80"}, rabbet.InvalidInputError, "'z80': expected one of avx512-amd,"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        load(ADD, **options)


def test_a_source_that_is_neither_path_nor_bytes():
    with pytest.raises(rabbet.Error, match="got ModelProto"):
        rabbet.load(parse(ADD))


def test_a_message_with_bytes_that_are_not_utf8():
    model = parse("g (float x) => (float y) { y = Neg(lost) }").SerializeToString()
    with pytest.raises(rabbet.Error, match=r"'l\\xffst' is not defined"):
        rabbet.load(model.replace(b"lost", b"l\xffst"))
