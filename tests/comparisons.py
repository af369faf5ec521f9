import numpy as np


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def assert_close(actual, expected, rtol=1e-5, atol=1e-5):
    """Two lists of arrays, of lists of them, or of None. Only floats of 16 bits or more may differ."""
    for ours, theirs in zip(actual, expected, strict=True):
        if theirs is None:
            assert ours is None
            continue
        if isinstance(theirs, list):
            assert isinstance(ours, list)
            assert_close(ours, theirs, rtol, atol)
            continue
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if ours.dtype.kind in "biuO":
            np.testing.assert_array_equal(ours, theirs)
        elif ours.itemsize == 1:
            np.testing.assert_array_equal(ours.astype("float32"), theirs.astype("float32"))
        else:
            np.testing.assert_allclose(ours.astype("float64"), theirs.astype("float64"), rtol, atol)
