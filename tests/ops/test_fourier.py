"""Transforms against NumPy's in float64. ONNX Runtime's are too coarse for an oracle."""

import numpy as np
import pytest

from arrays import floats
from node_models import Node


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


@pytest.mark.parametrize(("length", "step"), [(20, 5), (2048, 512)])
def test_frames_of_a_signal_without_an_axis_for_its_parts(length, step):
    x, window = floats(2, 2 * length), floats(length)
    [y] = Node("STFT", x, step, window, length).run()
    frames = np.lib.stride_tricks.sliding_window_view(x.astype("float64"), length, 1)[:, ::step]
    assert_near(y, np.fft.rfft(frames * window))
