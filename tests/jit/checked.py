"""A model whose every call is compared with ONNX Runtime's."""

import numpy as np

from oracle import onnx_runtime
from text_models import load, parse


class Checked:
    def __init__(self, model, **options):
        proto = parse(model) if isinstance(model, str) else model
        self.reference = onnx_runtime(proto, optimizes=False)
        self.model = load(proto, **options)

    def __call__(self, **inputs):
        feed = {name: np.asarray(value) for name, value in inputs.items()}
        outputs = self.model.run(feed)
        for (name, actual), expected in zip(outputs.items(), self.reference.run(None, feed), strict=True):
            np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5, strict=True, err_msg=name)
        return outputs

    def counts(self, *names):
        return tuple(self.model.stats()[name] for name in names)
