"""A run of hours is stopped between its tiles."""

import numpy as np
import pytest

from jit.test_limits import interrupt
from text_models import load


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("factors", ["x, v", "v, x"], ids=["by columns", "by rows"])
def test_ctrl_c_stops_a_long_kernel(factors, threads):
    model = load(
        f"""g (float[n, 1] x, float[m] v) => (float[] y) <int64[1] last = {{1}}> {{
            all = Mul({factors})  y = ReduceMax(all, last) }}""",
        threads=threads,
    )
    small = {"x": np.zeros((3, 1), "float32"), "v": np.ones(3, "float32")}
    huge = {"x": np.zeros((1 << 24, 1), "float32"), "v": np.zeros(1 << 24, "float32")}
    model.run(small)
    interrupt(lambda: model.run(huge))
    assert model.run(small)["y"].tolist() == [[0]] * 3
