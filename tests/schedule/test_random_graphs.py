import os

import numpy as np
import onnxruntime
import pytest

import rabbet
from schedule.random_graph import RandomGraph

SEEDS = range(*map(int, os.environ.get("RABBET_TEST_SEEDS", "0:120").split(":")))


def reference(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_graph_matches_onnx_runtime(seed, monkeypatch):
    monkeypatch.setenv("RABBET_CACHE_DIR", "off")
    if seed % 3 == 0:
        monkeypatch.setenv("RABBET_TARGET", "avx2")
    graph = RandomGraph(seed)
    serialized = graph.model().SerializeToString()
    model, oracle = rabbet.load(serialized, threads=1 + seed % 2), reference(serialized)
    for _ in range(3):
        feeds = graph.feeds()
        for actual, expected in zip(model.run(feeds).values(), oracle.run(None, feeds), strict=True):
            np.testing.assert_allclose(actual, expected, atol=1e-4 * max(1, abs(expected).max()), strict=True)
