import re

from arrays import floats, integers
from node_models import Constant, Node
from text_models import load


def test_four_bit_weights_are_unpacked_once():
    codes, scales = integers(0, 256, 96, 2, 16, dtype="uint8"), floats(96, 2)
    packing = {"K": 64, "N": 96, "block_size": 32, "bits": 4}
    node = Node("com.microsoft.MatMulNBits", floats(16, 64), Constant(codes), Constant(scales), **packing)
    model = load(node.model)
    model.run(node.feeds)
    assert re.findall(r"chain \d+ +(\w+)", model.explain()) == ["product"]
