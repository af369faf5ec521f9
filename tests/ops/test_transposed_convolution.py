import itertools

import numpy as np
import pytest

from arrays import floats
from node_models import Constant, Node


@pytest.mark.parametrize(
    ("taps", "stride", "dilation"), list(itertools.product([1, 3, 4], [2, 3, 6], [1, 2, 4]))
)
def test_an_infinity_reaches_only_its_own_taps(taps, stride, dilation):
    x, w = floats(1, 4, 7), floats(4, 5, taps)
    x[0, 1, 3] = np.inf
    expected = np.zeros((1, 5, 6 * stride + (taps - 1) * dilation + 1))
    for tap in range(taps):
        expected[..., tap * dilation :: stride][..., :7] += (x[:, :, None] * w[:, :, tap, None]).sum(axis=1)
    node = Node("ConvTranspose", x, Constant(w), strides=[stride], dilations=[dilation], pads=[1, 2])
    np.testing.assert_allclose(node.run()[0], expected[..., 1:-2], atol=1e-6)
