"""The error bounds that src/schedule/loop/math.hpp states. As a program, it tries every float32."""

import math
import sys

import numpy as np

from targets import BASELINE
from text_models import load, parse

BOUNDS = {"Exp": 2, "Log": 2, "Sin": 2, "Cos": 2, "Atan": 2, "Log1p": 2, "Tanh": 7, "Erf": 5}
TARGETS = ["", BASELINE]
CHUNK = 2**15  # What is worked on stays in the cache.


@np.errstate(all="ignore")
def exact(name, x):
    return (np.vectorize(math.erf) if name == "Erf" else getattr(np, name.lower()))(x.astype(float))


def model_of(name, target):
    model = parse(f"g (float[n] x) => (float[n] y) {{ y = {name}(x) }}")
    model.opset_import[0].version = 29
    return load(model, target=target, threads=1, cache_dir="")


@np.errstate(all="ignore")
def errors(actual, expected):
    """In units in the last place. A NaN or an infinity is either right or infinitely wrong."""
    power_of_two = (expected.view(np.int64) & 0x7FF << 52).view(np.float64)
    units = abs(actual - expected) / (np.maximum(power_of_two, 2.0**-126) * 2.0**-23)
    rounded = expected.astype(np.float32)
    if np.isfinite(rounded).all() and not np.isnan(actual).any():
        return units
    units[~np.isfinite(rounded) | np.isnan(actual)] = np.inf
    units[np.isinf(rounded) & (actual == rounded) | np.isnan(rounded) & np.isnan(actual)] = 0
    return units


def largest_error(name):
    """With the argument that has it, over all targets."""
    import torch  # Its float64 functions are fast enough for four billion arguments.

    torch.set_num_threads(1)
    models = [model_of(name, target) for target in TARGETS]
    largest = (0.0, 0.0)
    for start in range(0, 2**32, CHUNK):
        x = (np.arange(CHUNK, dtype=np.uint32) + np.uint32(start)).view(np.float32)
        expected = getattr(torch.from_numpy(x).double(), name.lower())().numpy()
        for actual in {model.run({"x": x})["y"].tobytes() for model in models}:
            units = errors(np.frombuffer(actual, np.float32), expected)
            largest = max(largest, (units.max(), x[units.argmax()]))
    return largest


if __name__ == "__main__":
    holds = True
    for name in sys.argv[1:] or BOUNDS:
        error, x = largest_error(name)
        print(
            f"{name:4} {error:.2f} units in the last place, at {x!s}; the bound is {BOUNDS[name]}", flush=True
        )
        holds &= bool(error <= BOUNDS[name])
    sys.exit(not holds)
