"""A decoder with a KV cache, grouped heads and rotary positions, spelt out as exporters write it."""

import numpy as np

from text_models import with_weights

HEAD = 64
LAYERS = 2

_LAYER = """
    n# = LayerNormalization(x#, gain)
    q#0 = MatMul(n#, wq#)  q#1 = Reshape(q#0, as_heads)  q#2 = Transpose <perm = [0, 2, 1, 3]> (q#1)
    k#0 = MatMul(n#, wk#)  k#1 = Reshape(k#0, as_heads)  k#2 = Transpose <perm = [0, 2, 1, 3]> (k#1)
    v#0 = MatMul(n#, wv#)  v#1 = Reshape(v#0, as_heads)  v#2 = Transpose <perm = [0, 2, 1, 3]> (v#1)
    {rotate_q} {rotate_k}
    present_k# = Concat <axis = 2> (past_k#, k#3)
    present_v# = Concat <axis = 2> (past_v#, v#2)
    {repeat_k} {repeat_v}
    turned# = Transpose <perm = [0, 1, 3, 2]> (all_k#)
    scores# = MatMul(q#3, turned#)  odds# = Softmax(scores#)  mixed# = MatMul(odds#, all_v#)
    back# = Transpose <perm = [0, 2, 1, 3]> (mixed#)  flat# = Reshape(back#, as_rows)
    o# = MatMul(flat#, wo#)  h# = Add(x#, o#)
    m# = LayerNormalization(h#, gain)
    gate# = MatMul(m#, wgate#)  open# = Sigmoid(gate#)  up# = MatMul(m#, wup#)  inner# = Mul(open#, up#)
    down# = MatMul(inner#, wdown#)  x{next} = Add(h#, down#)"""
_ROTATE = """
    @#low, @#high = Split <axis = -1, num_outputs = 2> (@#2)
    @#neg = Neg(@#high)  @#turn = Concat <axis = -1> (@#neg, @#low)
    @#cos = Mul(@#2, cos)  @#sin = Mul(@#turn, sin)  @#3 = Add(@#cos, @#sin)"""
_REPEAT = """
    @#one = Unsqueeze(present_@#, third)  @#many = Expand(@#one, group)
    all_@# = Reshape(@#many, as_queries)"""


def decoder(heads, key_heads):
    width, keys = heads * HEAD, key_heads * HEAD
    parts = {
        f"{what}_{name}": text.replace("@", name)
        for what, text in [("rotate", _ROTATE), ("repeat", _REPEAT)]
        for name in "qkv"
    }
    layers = "".join(_LAYER.format(next=i + 1, **parts).replace("#", str(i)) for i in range(LAYERS))
    caches = "".join(
        f", float[b, {key_heads}, seen, {HEAD}] past_{x}{i}" for i in range(LAYERS) for x in "kv"
    )
    text = f"""
        g (float[b, n, {width}] x, float[n, {HEAD}] angles {caches})
        => (float[] logits {caches.replace("past", "present").replace("seen", "total")}) {{
            x0 = Identity(x)  cos = Cos(angles)  sin = Sin(angles) {layers}
            logits = MatMul(x{LAYERS}, head) }}"""

    generator = np.random.default_rng(0)
    shapes = {"wq": (width, width), "wk": (width, keys), "wv": (width, keys), "wo": (width, width)}
    shapes |= {"wgate": (width, 1536), "wup": (width, 1536), "wdown": (1536, width)}
    matrices = {f"{name}{i}": shape for name, shape in shapes.items() for i in range(LAYERS)} | {
        "head": (width, 1000)
    }
    arrays = {name: generator.standard_normal(shape, "float32") / 40 for name, shape in matrices.items()}
    arrays |= {"gain": np.ones(width, "float32"), "as_heads": [0, 0, -1, HEAD], "as_rows": [0, 0, width]}
    arrays |= {"third": [2], "group": [1, 1, heads // key_heads, 1, 1], "as_queries": [0, heads, -1, HEAD]}
    return with_weights(text, **{name: np.array(array) for name, array in arrays.items()})
