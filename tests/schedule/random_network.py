"""Random convolutional networks, wide enough for the rewrites of products, with skip connections."""

from schedule.random_graph import RandomGraph


class RandomNetwork(RandomGraph):
    """Every tensor is [batch, channels, height, width]."""

    channels = (3, 8, 24, 32, 48, 64, 72, 96, 128, 200)

    def first_shape(self):
        return ["n", self.pick(self.channels), "m", self.pick(["k", 7])]

    def steps(self):
        layers = [self.layer] * 4 + [self.join] * 3
        return [*layers, self.depthwise, self.residual, self.split, self.excite, self.pool, self.linear]

    def feeds(self):
        sizes = {"n": self.pick((1, 2)), "m": self.pick((1, 4, 13, 22)), "k": self.pick((1, 6, 17))}
        return {name: self.floats([sizes.get(s, s) for s in shape]) for name, shape in self.inputs.items()}

    def activate(self, x):
        op = self.pick(["Relu", "Relu", "Relu", "HardSwish", "Tanh", None])
        return self.node(op, [x], self.shapes[x]) if op else x

    def convolve(self, x, shape, width, taps, groups=1):
        stride, depth = self.pick([1, 1, 1, 1, 2]), shape[1] // groups
        weights = self.weights([width, depth, *taps], depth * taps[0] * taps[1])
        pads = [(count - 1) // 2 for count in taps] + [count // 2 for count in taps]
        result = [shape[0], width, *(shape[2:] if stride == 1 else [None, None])]
        inputs = [x, weights, self.weights([width], 4)]
        self.activate(self.node("Conv", inputs, result, group=groups, pads=pads, strides=[stride] * 2))

    def layer(self, x, shape):
        taps = self.pick([(1, 1), (1, 1), (3, 3), (2, 2), (1, 3), (5, 3)])
        self.convolve(x, shape, self.pick((1, *self.channels)), taps)

    def depthwise(self, x, shape):
        self.convolve(x, shape, shape[1], self.pick([(3, 3), (5, 5)]), groups=shape[1])

    def join(self, x, shape):
        """Often it extends an earlier concat, as in a dense block."""
        alike = [name for name, other in self.shapes.items() if other[2:] == shape[2:]]
        earlier = [list(n.input) for n in self.nodes if n.op_type == "Concat" and n.output[0] in alike]
        parts = [*self.pick([*earlier, [self.pick(alike)]]), x]
        channels = sum(self.shapes[name][1] for name in parts)
        if channels <= 600:
            self.node("Concat", parts, [shape[0], channels, *shape[2:]], axis=1)

    def residual(self, x, shape):
        other = self.pick([name for name, other in self.shapes.items() if other == shape])
        self.activate(self.node("Add", [x, other], shape))

    def split(self, x, shape):
        start = self.pick([0, shape[1] // 2])
        shape[1] = (shape[1] + 1) // 2
        self.node("Slice", [x, self.ints([start]), self.ints([start + shape[1]]), self.ints([1])], shape)

    def excite(self, x, shape):
        gate = self.node("Sigmoid", [self.node("GlobalAveragePool", [x], shape)], shape)
        del self.shapes[gate], self.shapes[self.nodes[-2].output[0]]
        self.node("Mul", [x, gate], shape)

    def pool(self, x, shape):
        self.node(self.pick(["MaxPool", "AveragePool"]), [x], shape, kernel_shape=[3, 3], pads=[1] * 4)

    def linear(self, x, shape):
        width = self.pick(self.channels)
        turned = self.node("Transpose", [x], shape, perm=[0, 2, 3, 1])
        product = self.node("MatMul", [turned, self.weights([shape[1], width], shape[1])], shape)
        del self.shapes[turned], self.shapes[product]
        self.node("Transpose", [product], [shape[0], width, *shape[2:]], perm=[0, 3, 1, 2])
