"""Models of one node."""

import numpy as np
from onnx import helper, numpy_helper

from oracle import onnx_runtime
from text_models import load


class Constant:
    """An input that is stored in the model. A plain number or list is one too, as int64 or float32."""

    def __init__(self, value):
        self.array = np.asarray(value)
        if self.array.dtype == "float64" and not isinstance(value, np.ndarray):
            self.array = self.array.astype("float32")


class Node:
    """Arrays among the inputs are fed to the model, with all their sizes open. None leaves one out."""

    def __init__(self, op_type, *inputs, outputs=1, opset=23, **attributes):
        domain, _, name = op_type.rpartition(".")
        names = ["" if value is None else f"x{i}" for i, value in enumerate(inputs)]
        given = {name: value for name, value in zip(names, inputs, strict=True) if name}
        self.feeds = {name: value for name, value in given.items() if isinstance(value, np.ndarray)}
        self.label = "-".join([name, *(f"{key}={value}" for key, value in attributes.items())])
        constants = [
            numpy_helper.from_array((value if isinstance(value, Constant) else Constant(value)).array, name)
            for name, value in given.items()
            if name not in self.feeds
        ]
        results = [f"y{i}" for i in range(outputs)]
        graph = helper.make_graph(
            [helper.make_node(name, names, results, "subject", domain=domain, **attributes)],
            "one node",
            [
                helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), [None] * x.ndim)
                for name, x in self.feeds.items()
            ],
            [helper.make_empty_tensor_value_info(name) for name in results],
            constants,
        )
        imports = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
        self.model = helper.make_model(graph, opset_imports=imports, ir_version=13)

    def __str__(self):
        return self.label

    def run(self):
        return list(load(self.model, threads=1).run(self.feeds).values())

    def run_in_onnx_runtime(self):
        return onnx_runtime(self.model).run(None, self.feeds)
