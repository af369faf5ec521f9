"""Transforms that are too long for one product, against NumPy's in float64."""

import numpy as np
import pytest

from node_models import Node, floats


def assert_near(y, exact):
    parts = np.stack([exact.real, exact.imag] if np.iscomplexobj(exact) else [exact], -1)
    assert y.shape == parts.shape
    assert abs(y - parts).max() < 1e-6 * abs(parts).max()


@pytest.mark.parametrize(
    ("samples", "length"), [(1024, 1024), (700, 1000), (900, 729), (521, 521), (1042, 1042), (2**14, 2**14)]
)
@pytest.mark.parametrize(
    ("parts", "inverse", "one_sided", "exact"),
    [(1, 0, 1, np.fft.rfft), (2, 0, 0, np.fft.fft), (2, 1, 0, np.fft.ifft), (2, 1, 1, np.fft.irfft)],
)
def test_a_long_transform(samples, length, parts, inverse, one_sided, exact):
    x = floats(2, samples, 3, parts)
    [y] = Node("DFT", x, length, 1, inverse=inverse, onesided=one_sided).run()
    numbers = x.astype("float64").view("complex128" if parts == 2 else "float64")[..., 0]
    assert_near(y, exact(numbers, length, axis=1))


def test_long_frames():
    x, window = floats(2, 4000, 1), floats(2048)
    [y] = Node("STFT", x, 512, window).run()
    frames = np.lib.stride_tricks.sliding_window_view(x[..., 0].astype("float64"), 2048, 1)[:, ::512]
    assert_near(y, np.fft.rfft(frames * window))
