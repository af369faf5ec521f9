"""Random valid graphs with dynamic sizes, whose nodes meet in ways that no model's author thought of."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

SYMBOLS = ("n", "m", "k")
WIDTHS = (1, 2, 3, 8, 16, 24, 33, 64)


class RandomGraph:
    """A size is an int, or a string that is equal only for sizes that are sure to be equal."""

    def __init__(self, seed, node_count=14):
        self.rng = np.random.default_rng(seed)
        self.nodes, self.constants, self.inputs = [], [], {}
        self.shapes = {}
        self.new_input(self.first_shape())
        steps = self.steps()
        while len(self.nodes) < node_count:
            recent = list(self.shapes)[-3:] if self.rng.random() < 0.8 else list(self.shapes)
            x = self.pick(recent)
            if self.shapes[x]:
                self.pick(steps)(x, list(self.shapes[x]))
            else:
                self.node("Unsqueeze", [x, self.ints([0])], [1])

    def first_shape(self):
        return [self.pick(SYMBOLS + WIDTHS) for _ in range(self.rng.integers(2, 5))]

    def steps(self):
        return [getattr(self, name) for name in dir(self) if name.startswith("add_")]

    def model(self):
        used = {name for node in self.nodes for name in node.input}
        outputs = [name for name in self.shapes if name not in self.inputs and name not in used]
        declare = helper.make_tensor_value_info
        graph = helper.make_graph(
            self.nodes,
            "random",
            [declare(name, onnx.TensorProto.FLOAT, shape) for name, shape in self.inputs.items()],
            [declare(name, onnx.TensorProto.FLOAT, None) for name in outputs],
            self.constants,
        )
        return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 19)])

    def feeds(self):
        sizes = {symbol: self.pick((1, 2, 5, 7, 16, 19, 37)) for symbol in SYMBOLS}
        return {
            name: self.floats([sizes.get(size, size) for size in shape])
            for name, shape in self.inputs.items()
        }

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def axis(self, shape):
        return int(self.rng.integers(len(shape)))

    def floats(self, shape):
        return self.rng.standard_normal(shape).astype(np.float32)

    def constant(self, array):
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def ints(self, values):
        return self.constant(np.array(values, np.int64))

    def weights(self, shape, fan_in=1):
        return self.constant(self.floats(shape) / np.float32(np.sqrt(fan_in)))

    def new_input(self, shape):
        name = f"x{len(self.inputs)}"
        self.inputs[name] = self.shapes[name] = shape
        return name

    def node(self, op, inputs, shape, **attributes):
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], **attributes))
        self.shapes[name] = [f"{name}.{axis}" if size is None else size for axis, size in enumerate(shape)]
        return name

    def is_small(self, shape):
        return np.prod([size if isinstance(size, int) else 37 for size in shape]) < 100_000

    def add_unary(self, x, shape):
        self.node(self.pick(["Relu", "Tanh", "Sigmoid", "Erf", "Neg", "Abs", "Sin"]), [x], shape)

    def add_binary(self, x, shape):
        partners = [name for name, other in self.shapes.items() if other == shape[len(shape) - len(other) :]]
        narrow = [size if isinstance(size, int) and self.rng.random() < 0.6 else 1 for size in shape]
        other = self.pick(partners) if self.rng.random() < 0.6 else self.weights(narrow)
        self.node(self.pick(["Add", "Sub", "Mul", "Max"]), self.pick([[x, other], [other, x]]), shape)

    def add_transpose(self, x, shape):
        order = [int(axis) for axis in self.rng.permutation(len(shape))]
        self.node("Transpose", [x], [shape[axis] for axis in order], perm=order)

    def add_reshape(self, x, shape):
        last = shape[-1]
        if isinstance(last, int) and last % 2 == 0 and len(shape) < 5:
            parts = self.pick([[2, last // 2], [last // 2, 2]])
            self.node("Reshape", [x, self.ints([0] * (len(shape) - 1) + parts)], shape[:-1] + parts)
        elif len(shape) > 1:
            merged = shape[-2] * last if isinstance(last, int) and isinstance(shape[-2], int) else None
            self.node("Reshape", [x, self.ints([0] * (len(shape) - 2) + [-1])], [*shape[:-2], merged])

    def add_slice(self, x, shape):
        axis, step = self.axis(shape), self.pick([2, 3, -1, -2])
        start, end = (0, 2**62) if step > 0 else (-1, -(2**62))
        shape[axis] = -(-shape[axis] // abs(step)) if isinstance(shape[axis], int) else None
        self.node("Slice", [x, *(self.ints([value]) for value in (start, end, axis, step))], shape)

    def add_pad(self, x, shape):
        axis, before, after = self.axis(shape), self.pick([0, 1, 3]), self.pick([1, 2])
        shape[axis] = shape[axis] + before + after if isinstance(shape[axis], int) else None
        inputs = [x, self.ints([before, after]), self.constant(np.float32(0.5)), self.ints([axis])]
        self.node("Pad", inputs, shape, mode=self.pick(["constant", "edge"]))

    def add_concat(self, x, shape):
        axis = self.axis(shape)
        other = self.pick([name for name, other in self.shapes.items() if other == shape])
        shape[axis] = 2 * shape[axis] if isinstance(shape[axis], int) else None
        if self.is_small(shape):
            self.node("Concat", [x, other], shape, axis=axis)

    def add_reduction(self, x, shape):
        axes = {self.axis(shape), self.axis(shape)}
        keep = self.pick([0, 1])
        kept = [1 if axis in axes else size for axis, size in enumerate(shape) if keep or axis not in axes]
        self.node(self.pick(["ReduceMean", "ReduceMax"]), [x, self.ints(list(axes))], kept, keepdims=keep)

    def add_softmax(self, x, shape):
        self.node("Softmax", [x], shape, axis=self.axis(shape))

    def add_running_sum(self, x, shape):
        self.node("Tanh", [self.node("CumSum", [x, self.ints(self.axis(shape))], shape)], shape)

    def add_gather(self, x, shape):
        axis = self.axis(shape)
        bound = shape[axis] if isinstance(shape[axis], int) else 1
        shape[axis] = self.pick([1, 5, 16])
        self.node("Gather", [x, self.ints(self.rng.integers(-bound, bound, shape[axis]))], shape, axis=axis)

    def add_weight_product(self, x, shape):
        width = self.pick(WIDTHS)
        if isinstance(shape[-1], int) and self.is_small([*shape[:-1], width]):
            self.node("MatMul", [x, self.weights([shape[-1], width], shape[-1])], [*shape[:-1], width])
        elif len(shape) > 1 and isinstance(shape[-2], int):
            shape[-2], depth = width, shape[-2]
            self.node("MatMul", [self.weights([width, depth], depth), x], shape)

    def add_attention(self, x, shape):
        if len(shape) < 2 or not self.is_small(scores_shape := [*shape[:-1], shape[-2]]):
            return
        order = [*range(len(shape) - 2), len(shape) - 1, len(shape) - 2]
        keys = self.node("Transpose", [x], [shape[axis] for axis in order], perm=order)
        scores = self.node("Tanh", [self.node("MatMul", [x, keys], scores_shape)], scores_shape)
        self.node("MatMul", [self.node("Softmax", [scores], scores_shape), x], shape)

    def add_convolution(self, x, shape):
        if len(shape) not in (3, 4) or not isinstance(channels := shape[1], int):
            return
        rank, taps = len(shape) - 2, self.pick([1, 3, 3, 5, 7])
        groups = self.pick([1, 1, channels, 2 - channels % 2])
        width = channels if groups > 2 else groups * self.pick([1, 8, 16, 20])
        stride, dilation = self.pick([1, 1, 2]), self.pick([1, 1, 2])
        weights = self.weights([width, channels // groups] + [taps] * rank, channels // groups * taps**rank)
        result = [shape[0], width] + (shape[2:] if stride == 1 else [None] * rank)
        if self.is_small(result):
            steps = {"strides": [stride] * rank, "dilations": [dilation] * rank}
            self.node(
                "Conv", [x, weights], result, group=groups, pads=[taps // 2 * dilation] * 2 * rank, **steps
            )

    def add_pooling(self, x, shape):
        if (rank := len(shape) - 2) in (1, 2):
            window = {"kernel_shape": [3] * rank, "pads": [1] * 2 * rank, "strides": [2] * rank}
            self.node(self.pick(["MaxPool", "AveragePool"]), [x], shape[:2] + [None] * rank, **window)
