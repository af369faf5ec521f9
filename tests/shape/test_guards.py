"""Whenever a guard passes, the variant gives the result or the refusal that a fresh compile gives."""

import re

import numpy as np

import rabbet
from random_seeds import seeds
from text_models import load, parse

SEEDS = seeds(40)

# Each makes y from x, and decides something on sizes or on the integers i and j. `@` makes a name its own.
STEPS = [
    "y = Add(x, b)",
    "y = MatMul(x, b)",
    "y = Concat<axis = 0>(x, b)",
    "y = Transpose(x)",
    "y = Squeeze(x)",
    "y = Slice(x, i, j, last)",
    "y = Slice(x, i, j, first, last)",
    "y = Slice(x, first, j, last, i)",
    "y = Gather<axis = -1>(x, i)",
    "y = Trilu(x, i)",
    "y = CumSum(x, i)",
    "y = ReduceMax(x, i)",
    "y, @at = TopK(x, j)",
    "@rest, y = Split<axis = -1, num_outputs = 2>(x)",
    "@to = Concat<axis = 0>(i, last)  y = Reshape(x, @to)",
    "@to = Shape(b)  y = Expand(x, @to)",
    "@by = Concat<axis = 0>(i, j)  y = Tile(x, @by)",
    '@by = Concat<axis = 0>(i, j)  y = Pad(x, @by, "", last)',
    '@by = Concat<axis = 0>(i, j)  y = Pad<mode = "reflect">(x, @by, "", last)',
    '@to = Shape(b)  y = Resize(x, "", "", @to)',
    """@x = Unsqueeze(x, first)  @y = MaxPool<kernel_shape = [2], strides = [2], ceil_mode = 1>(@x)
       y = Squeeze(@y, first)""",
    "@at = NonZero(x)  y = Cast<to = 1>(@at)",
    """@m = Size(x)  @n = Size(b)  @more = Greater(@m, @n)
       y = If(@more) <then_branch = t () => (float[] @t) { @t = Neg(x) },
                      else_branch = e () => (float[] @e) { @e = Transpose(x) }>""",
]


def random_model(random):
    steps = random.choice(STEPS, random.integers(1, 4))
    nodes = [
        re.sub(r"(?<![@\w])[xy]\b", lambda name, n=n: f"x{n + (name[0] == 'y')}", step).replace("@", f"s{n}_")
        for n, step in enumerate(steps)
    ]
    return parse(f"""g (float[] x0, float[] b, int64[1] i, int64[1] j) => (float[] x{len(steps)})
                     <int64[1] first = {{0}}, int64[1] last = {{-1}}> {{ {" ".join(nodes)} }}""")


def random_matrix(random):
    """Its sizes are often 0, 1 or equal by chance. Sums of its elements are exact in any order."""
    whole = random.integers(-3, 4, random.choice([0, 1, 1, 2, 2, 2, 3, 3, 5, 18], 2)).astype(np.float32)
    layouts = [
        whole,
        whole,
        whole,
        whole.T,
        whole[::-1],
        whole[:, ::2],
        np.broadcast_to(whole[:1], whole.shape),
    ]
    return layouts[random.integers(len(layouts))]


def random_integer(random):
    return random.integers(-2, 5, 1)


def outcome(model, inputs):
    try:
        [y] = model.run(inputs).values()
    except (rabbet.InvalidInputError, rabbet.UnsupportedError) as error:
        return str(error)
    return y.shape, y.tobytes()


def test_a_variant_does_what_a_fresh_compile_does():
    draws = {"x0": random_matrix, "b": random_matrix, "i": random_integer, "j": random_integer}
    results = 0
    for seed in SEEDS:
        random = np.random.default_rng(seed)
        proto = random_model(random)
        model = load(proto, cache_dir="")
        inputs = {name: draw(random) for name, draw in draws.items()}
        for _ in range(20):
            # A call that is near the last one is the likeliest to slip through its guard.
            tried = inputs | {name: draws[name](random) for name in map(str, random.choice(list(draws), 2))}
            before = model.stats()
            actual = outcome(model, tried)
            if isinstance(actual, tuple) or not before["variants"]:
                inputs = tried
            if before["variants"] and model.stats()["compiles"] == before["compiles"]:
                assert actual == outcome(load(proto, cache_dir=""), tried), (seed, tried)
                results += isinstance(actual, tuple)
    assert results > 3 * len(SEEDS)
