import contextlib
import re
import warnings

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

import rabbet
from guard_pages import guarded
from oracle import onnx_runtime
from random_seeds import seeds
from schedule.hard_graph import HardGraph
from schedule.random_graph import RandomGraph
from schedule.random_network import RandomNetwork
from targets import BASELINE
from text_models import load

SEEDS = seeds(120)


def load_in_some_way(proto, seed):
    return load(proto, threads=1 + seed % 2, target=BASELINE if seed % 3 == 0 else None, cache_dir="")


def check(graph, seed):
    proto = graph.model()
    model = load_in_some_way(proto, seed)
    oracle = onnx_runtime(proto, optimizes=False)
    for _ in range(3):
        feeds = guarded(graph.feeds())
        for actual, expected in zip(model.run(feeds).values(), oracle.run(None, feeds), strict=True):
            np.testing.assert_allclose(actual, expected, atol=1e-4 * max(1, abs(expected).max()), strict=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_graph_matches_onnx_runtime(seed):
    check(RandomGraph(seed), seed)


@pytest.mark.parametrize("seed", SEEDS[::5])
def test_a_random_network_matches_onnx_runtime(seed):
    check(RandomNetwork(seed, node_count=20), seed)


def agree(actual, expected):
    largest = abs(expected[np.isfinite(expected)].astype(float)).max(initial=1)
    return (actual.dtype, actual.shape) == (expected.dtype, expected.shape) and (
        np.allclose(actual, expected, rtol=0, atol=1e-4 * largest, equal_nan=True)
        if actual.dtype.kind == "f"
        else np.array_equal(actual, expected)
    )


def answers(oracles, feeds):
    """Each oracle refuses some empty tensors."""
    for oracle in oracles:
        with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
            yield oracle.run(None, feeds)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_hard_graph_matches_an_oracle(seed):
    """ONNX Runtime loses NaNs, and both have faults on empty tensors, so either may be right."""
    graph = HardGraph(seed, has_specials=seed % 4 == 0)
    proto = graph.model()
    model = load_in_some_way(proto, seed)
    oracles = [onnx_runtime(proto, optimizes=False), ReferenceEvaluator(proto)]
    for _ in range(3):
        feeds = guarded(graph.feeds())
        try:
            actual = model.run(feeds)
        except rabbet.InvalidInputError as error:
            if re.search("size 0|does not fit|reshape|size -", str(error)):  # An axis is empty.
                continue
            raise
        wrong, verdicts = set(actual), 0
        for expected in answers(oracles, feeds):
            verdicts += 1
            wrong -= {name for name, y in zip(actual, expected, strict=True) if agree(actual[name], y)}
            if not wrong:
                break
        # They differ on the mean of nothing, so with an empty input it takes both to find a fault.
        assert not wrong or verdicts < (1 if all(array.size for array in feeds.values()) else 2)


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
