"""A model whose every call is compared with ONNX Runtime's."""

import numpy as np
import onnxruntime

from text_models import load, parse


def noise(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)


class Checked:
    def __init__(self, model, **options):
        proto = parse(model) if isinstance(model, str) else model
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1
        settings.log_severity_level = 3
        settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self.reference = onnxruntime.InferenceSession(proto.SerializeToString(), settings)
        self.model = load(proto, **options)

    def __call__(self, **inputs):
        feed = {name: np.asarray(value) for name, value in inputs.items()}
        outputs = self.model.run(feed)
        for (name, actual), expected in zip(outputs.items(), self.reference.run(None, feed), strict=True):
            np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5, strict=True, err_msg=name)
        return outputs

    def counts(self, *names):
        return tuple(self.model.stats()[name] for name in names)
