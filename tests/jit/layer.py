"""A model with a weight, which compiles one variant for each rank, and whose results are exact."""

import os
import subprocess
import sys

import numpy as np

WIDTH = 64


def weight(seed):
    return np.random.default_rng(seed).integers(-4, 5, (WIDTH, WIDTH)).astype(np.float32)


def layer(seed=0):
    import onnx  # Here, so that the scripts which only load the file start quickly.

    from text_models import parse

    model = parse("layer (float[] x) => (float[] y) { p = MatMul(x, w)  y = Relu(p) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(weight(seed), "w"))
    return model


def feed(rank=2, rows=3):
    x = np.random.default_rng(rows).integers(-4, 5, (*[1] * (rank - 2), rows, WIDTH))
    return {"x": x.astype(np.float32)}


def check(model, rank=2, rows=3, seed=0):
    inputs = feed(rank, rows)
    assert np.array_equal(model.run(inputs)["y"], np.maximum(inputs["x"] @ weight(seed), 0))
    return model


def start(script, within=()):
    """Runs the script in a new Python that has imported `os`, `rabbet`, `check` and `feed`."""
    return subprocess.Popen(
        [
            *within,
            sys.executable,
            "-c",
            f"import os, rabbet\nfrom jit.layer import check, feed\nif True:{script}",
        ],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process, status=0):
    """Its standard output and error. The limit turns a deadlock into a failure."""
    try:
        output, errors = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == status, errors
    return output, errors
