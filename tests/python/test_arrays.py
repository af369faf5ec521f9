"""Arrays as people really have them give the same results as clean ones."""

import tracemalloc

import numpy as np
import pytest

from arrays import DTYPES, sample
from comparisons import assert_same
from text_models import identity, load


class OnlyDLPack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


def unaligned(x):
    return np.frombuffer(b"?" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


def field_of_records(x):
    records = np.zeros(x.shape, [("flag", "u1"), ("value", x.dtype)])
    records["value"] = x
    return records["value"]


VIEWS = {
    "dense": lambda x: x,
    "fortran": np.asfortranarray,
    "strided": lambda x: x[::2, 1::3],
    "reversed": lambda x: x[::-1, ::-1],
    "broadcast": lambda x: np.broadcast_to(x[:1], x.shape),
    "empty": lambda x: x[:0, ::2],
    "zero-d": lambda x: x[1, 2, ...],
}
ODDITIES = {
    "scalar": lambda x: x[1, 2],
    "read-only and unaligned": unaligned,
    "big-endian": lambda x: x.astype(">f4"),
    "big-endian fortran": lambda x: x.astype(">f4", order="F"),
    "field of records": field_of_records,
}
NEGATE = "g (float[] x) => (float[] y) { y = Neg(x) }"


@pytest.mark.parametrize("dtype", [*DTYPES, np.dtype(np.longlong)], ids=str)
def test_every_dtype_goes_in_and_out(dtype):
    x = sample(dtype)
    assert_same(load(identity(dtype)).run({"x": x})["y"], x)


@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if dtype.name != "bfloat16"], ids=str)
def test_every_dtype_goes_in_through_dlpack(dtype):
    x = sample(dtype)
    assert_same(load(identity(dtype)).run({"x": OnlyDLPack(x)})["y"], x)


@pytest.mark.parametrize("layout", VIEWS | ODDITIES)
def test_numpy_layouts(layout):
    x = (VIEWS | ODDITIES)[layout](sample("float32", (6, 40)))
    assert_same(load(NEGATE).run({"x": x})["y"], -np.array(x, np.float32))


@pytest.mark.parametrize("layout", VIEWS)
def test_dlpack_layouts(layout):
    x = VIEWS[layout](sample("float32", (6, 40)))
    assert_same(load(NEGATE).run({"x": OnlyDLPack(x)})["y"], -x)


@pytest.mark.parametrize("layout", VIEWS)
def test_numpy_makes_no_copy_of_a_view(layout):
    model = load(NEGATE)
    x = VIEWS[layout](np.ones((1000, 1000), np.float32))
    tracemalloc.start()
    model.run({"x": x})
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100_000
