import ctypes
import mmap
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


def against_a_guard_page(array):
    """A copy that ends where memory does, so that reading past it is fatal."""
    size = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + size), mmap.PAGESIZE, 0) == 0
    copy = memory[size - array.nbytes : size].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_graph_matches_onnx_runtime(seed, monkeypatch):
    monkeypatch.setenv("RABBET_CACHE_DIR", "off")
    if seed % 3 == 0:
        monkeypatch.setenv("RABBET_TARGET", "avx2")
    graph = RandomGraph(seed)
    serialized = graph.model().SerializeToString()
    model, oracle = rabbet.load(serialized, threads=1 + seed % 2), reference(serialized)
    for _ in range(3):
        feeds = {name: against_a_guard_page(array) for name, array in graph.feeds().items()}
        for actual, expected in zip(model.run(feeds).values(), oracle.run(None, feeds), strict=True):
            np.testing.assert_allclose(actual, expected, atol=1e-4 * max(1, abs(expected).max()), strict=True)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_specialised_code_and_more_threads_give_the_same_bits(seed, monkeypatch):
    monkeypatch.setenv("RABBET_CACHE_DIR", "off")
    graph = RandomGraph(seed)
    serialized, feeds = graph.model().SerializeToString(), graph.feeds()
    expected = rabbet.load(serialized, threads=1).run(feeds)
    model = rabbet.load(serialized, threads=3)
    for _ in range(40):
        model.run(feeds)
    model.wait()
    np.testing.assert_equal(model.run(feeds), expected)
