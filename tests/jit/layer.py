"""A model with a weight, which compiles one variant for each rank, and whose results are exact."""

import numpy as np

WIDTH = 64


def weight(seed):
    return np.random.default_rng(seed).integers(-4, 5, (WIDTH, WIDTH)).astype(np.float32)


def layer(seed=0):
    from text_models import with_weights  # Here, so that the scripts which only load the file start quickly.

    return with_weights("layer (float[] x) => (float[] y) { p = MatMul(x, w)  y = Relu(p) }", w=weight(seed))


def feed(rank=2, rows=3):
    x = np.random.default_rng(rows).integers(-4, 5, (*[1] * (rank - 2), rows, WIDTH))
    return {"x": x.astype(np.float32)}


def check(model, rank=2, rows=3, seed=0):
    inputs = feed(rank, rows)
    assert np.array_equal(model.run(inputs)["y"], np.maximum(inputs["x"] @ weight(seed), 0))
    return model
