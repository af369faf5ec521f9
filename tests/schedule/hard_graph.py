"""Random graphs with control flow, sizes that depend on data, and integers; fed empty and extreme tensors."""

import numpy as np
import onnx
from onnx import helper

from schedule.random_graph import SYMBOLS, WIDTHS, RandomGraph


def declared(name, kind=onnx.TensorProto.FLOAT, shape=None):
    return helper.make_tensor_value_info(name, kind, shape)


class HardGraph(RandomGraph):
    def __init__(self, seed, has_specials):
        self.has_specials = has_specials
        self.integers, self.integer_outputs = {}, []
        super().__init__(seed, node_count=18)

    def model(self):
        model = super().model()
        for name, (dtype, shape) in self.integers.items():
            model.graph.input.append(declared(name, helper.np_dtype_to_tensor_dtype(dtype), shape))
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in self.integer_outputs)
        return model

    def feeds(self):
        sizes = {symbol: self.pick((0, 1, 1, 2, 3, 7, 15, 16, 17, 37)) for symbol in SYMBOLS}
        feeds = {name: self.floats([sizes.get(s, s) for s in shape]) for name, shape in self.inputs.items()}
        for array in feeds.values():
            if self.has_specials and array.size:
                array.flat[self.rng.integers(array.size)] = self.pick([np.nan, np.inf, -np.inf])
        for name, (dtype, shape) in self.integers.items():
            low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
            choices = np.array([low, low + 1, high, high - 1, high // 3, 0, 1, 2, 7], dtype)
            feeds[name] = np.asarray(self.rng.choice(choices, [sizes.get(s, s) for s in shape]))
        return feeds

    def aside(self, op, *inputs, **attributes):
        """A node whose result no later step picks."""
        name = self.node(op, list(inputs), [], **attributes)
        del self.shapes[name]
        return name

    def new_integers(self, shape, dtype="int64"):
        name = f"k{len(self.integers)}"
        known = [size if isinstance(size, int) or size in SYMBOLS else 1 for size in shape]
        self.integers[name] = np.dtype(dtype), known
        return name

    def size_of(self, x, axis):
        return self.aside("Gather", self.aside("Shape", x), self.ints(axis))

    def add_integers(self, x, shape):
        dtype = self.pick(["int32", "int64", "int8", "uint8", "uint64"])
        k, other = self.new_integers(shape, dtype), self.new_integers(shape[-1:], dtype)
        for _ in range(2):
            op = self.pick(["Add", "Sub", "Mul", "Max", "Min", "BitwiseXor", "Div", "Mod"])
            divisor = self.constant(np.array(self.pick([2, 3, 7, 64]), dtype))
            k = self.aside(op, k, divisor if op in ("Div", "Mod") else other)
        self.integer_outputs.append(k)
        self.node("Where", [self.aside("Less", k, other), x, self.aside("Neg", x)], shape)

    def add_branch(self, x, shape):
        number = self.pick([self.size_of(x, self.axis(shape)), self.new_integers([])])
        if self.rng.random() < 0.3:
            number = self.aside("ReduceMax", self.new_integers([3]), keepdims=0)
        is_odd = self.aside("Cast", self.aside("BitwiseAnd", number, self.ints(1)), to=onnx.TensorProto.BOOL)
        name = f"b{len(self.nodes)}"

        def branch(op):
            return helper.make_graph([helper.make_node(op, [x], [name + op])], op, [], [declared(name + op)])

        self.node("If", [is_odd], shape, then_branch=branch("Tanh"), else_branch=branch("Relu"))

    def add_loop(self, x, shape):
        name, axis = f"l{len(self.nodes)}", self.axis(shape)
        grows = self.rng.random() < 0.4 and self.is_small([*shape, 4])
        nodes = [
            helper.make_node("Identity", [f"{name}go"], [f"{name}on"]),
            helper.make_node("Tanh", [f"{name}x"], [f"{name}t"]),
            helper.make_node("Concat", [f"{name}t", x], [f"{name}y"], axis=axis)
            if grows
            else helper.make_node("Add", [f"{name}t", x], [f"{name}y"]),
        ]
        step = declared(f"{name}i", onnx.TensorProto.INT64, [])
        go, on = (declared(name + end, onnx.TensorProto.BOOL, []) for end in ("go", "on"))
        body = helper.make_graph(nodes, name, [step, go, declared(f"{name}x")], [on, declared(f"{name}y")])
        steps = self.aside("Mod", self.size_of(x, self.axis(shape)), self.ints(4))
        shape[axis] = None if grows else shape[axis]
        self.node("Loop", [steps, self.constant(True), x], shape, body=body)

    def add_compress(self, x, shape):
        axis = self.axis(shape)
        if isinstance(shape[axis], int) or shape[axis] in SYMBOLS:
            kept = self.aside("Greater", self.new_integers([shape[axis]]), self.ints(0))
            shape[axis] = None
            self.node("Compress", [x, kept], shape, axis=axis)

    def add_activation(self, x, shape):
        if self.rng.random() < 0.5:
            return self.node(self.pick(["LeakyRelu", "HardSwish"]), [x], shape)
        erf = self.node("Erf", [self.node("Div", [x, self.constant(np.float32(2**0.5))], shape)], shape)
        return self.node("Mul", [x, self.node("Add", [erf, self.constant(np.float32(1))], shape)], shape)

    def add_tile(self, x, shape):
        axis = self.axis(shape)
        shape[axis] = 3 * shape[axis] if isinstance(shape[axis], int) else None
        if self.is_small(shape):
            self.node("Tile", [x, self.ints([3 if i == axis else 1 for i in range(len(shape))])], shape)

    def add_input_product(self, x, shape):
        width = self.pick(SYMBOLS + WIDTHS)
        if (isinstance(shape[-1], int) or shape[-1] in SYMBOLS) and self.is_small([*shape[:-1], width]):
            turned = self.rng.random() < 0.5
            other = self.new_input([width, shape[-1]] if turned else [shape[-1], width])
            other = self.aside("Transpose", other) if turned else other
            self.node("Tanh", [self.node("MatMul", [x, other], [*shape[:-1], width])], [*shape[:-1], width])

    def add_transposed_convolution(self, x, shape):
        if len(shape) in (3, 4) and isinstance(shape[1], int):
            rank, width, taps = len(shape) - 2, self.pick([1, 2, 12, 24]), self.pick([2, 3, 4])
            if self.is_small([shape[0], 4 * width, *shape[2:]]):
                inputs = [x, self.weights([shape[1], width] + [taps] * rank, shape[1]), self.weights([width])]
                steps = {"strides": [2] * rank, "pads": [(taps - 1) // 2] * 2 * rank}
                self.node("ConvTranspose", inputs, [shape[0], width] + [None] * rank, **steps)

    def add_pooling(self, x, shape):
        if not self.has_specials:  # Both oracles lose a NaN in a window.
            super().add_pooling(x, shape)
