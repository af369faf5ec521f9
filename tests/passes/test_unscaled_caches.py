import re

import numpy as np
import pytest

from arrays import floats
from comparisons import assert_close
from text_models import load


@pytest.mark.parametrize(("scale", "is_copied"), [(0.35, False), (1e30, True)])
def test_a_product_reads_the_cache_and_not_a_scaled_copy(scale, is_copied):
    model = load(f"""g (float[h, n, 64] q, float[h, s, 64] past, float[h, n, 64] new)
        => (float[] scores, float[] keys) <float scale = {{{scale}}}> {{
        keys = Concat <axis = 1> (past, new)  turned = Transpose <perm = [0, 2, 1]> (keys)
        scaled = Mul(turned, scale)  scores = MatMul(q, scaled) }}""")
    q, past, new = floats(2, 1, 64), floats(2, 500, 64), floats(2, 1, 64)
    scores = model.run({"q": q, "past": past, "new": new})["scores"]
    assert_close([scores / np.float32(scale)], [q @ np.hstack([past, new]).swapaxes(1, 2)])
    arena = int(re.search(r"an arena of (\d+) bytes", model.explain())[1])
    assert (arena > past.nbytes) == is_copied
