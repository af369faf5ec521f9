"""The dtypes, and arrays to feed to models.

Random ones come from NumPy's global generator, which conftest.py seeds for each file and each test.
"""

import ml_dtypes
import numpy as np

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
DTYPES = [np.dtype(name) for name in ["bool", *INTEGERS, "float16", ml_dtypes.bfloat16, "float32", "float64"]]
SMALL_FLOATS = [
    np.dtype(getattr(ml_dtypes, f"float{name}"))
    for name in ["8_e4m3fn", "8_e4m3fnuz", "8_e5m2", "8_e5m2fnuz", "6_e2m3fn", "6_e3m2fn", "4_e2m1fn"]
]
SMALL_INTEGERS = [np.dtype(getattr(ml_dtypes, name)) for name in ["int4", "uint4", "int2", "uint2"]]
SMALL_DTYPES = [*SMALL_FLOATS, np.dtype(ml_dtypes.float8_e8m0fnu), *SMALL_INTEGERS]


def sample(dtype, shape=(2, 3)):
    """Elements that differ, with both ends of the range of an integer type."""
    array = np.arange(np.prod(shape, dtype=int)).astype(dtype)
    if array.dtype.kind in "iu" and array.size > 1:
        array[:2] = np.iinfo(dtype).min, np.iinfo(dtype).max
    return array.reshape(shape)


def floats(*shape):
    return np.random.uniform(-1, 1, shape).astype("float32")


def integers(low, high, *shape, dtype="int64"):
    return np.random.randint(low, high, shape).astype(dtype)


def normal(*shape):
    return np.random.standard_normal(shape).astype("float32")


def noise(*shape):
    """Normal too, but the same at each call with one shape."""
    return np.random.default_rng(shape).standard_normal(shape).astype("float32")
