"""Every bound is over six standard errors wide, so a right generator all but never misses one."""

import numpy as np
import pytest

from node_models import Node
from text_models import load

COUNT = 100_000
ONES = np.ones(COUNT, "float32")


def assert_moments(sample, mean, deviation):
    bound = 7 * deviation / np.sqrt(sample.size)
    assert sample.mean(dtype="float64") == pytest.approx(mean, abs=bound)
    assert sample.std(dtype="float64") == pytest.approx(deviation, abs=bound)


@pytest.mark.parametrize(
    "node",
    [
        Node("RandomUniform", shape=[COUNT], low=-1.0, high=3.0),
        Node("RandomUniformLike", ONES.astype("float64"), low=-1.0, high=3.0),
    ],
    ids=str,
)
def test_uniform(node):
    [y] = node.run()
    assert -1 <= y.min() < y.max() <= 3
    assert_moments(y, 1, 4 / np.sqrt(12))


@pytest.mark.parametrize(
    "node",
    [
        Node("RandomNormal", shape=[COUNT], mean=2.0, scale=3.0),
        Node("RandomNormalLike", ONES, mean=2.0, scale=3.0, dtype=11),
    ],
    ids=str,
)
def test_normal(node):
    [y] = node.run()
    assert_moments(y, 2, 3)
    assert np.mean(abs(y - 2) < 3) == pytest.approx(0.6827, abs=0.01)


def test_bernoulli():
    [y] = Node("Bernoulli", ONES * 0.2).run()
    assert set(y) == {0, 1}
    assert_moments(y, 0.2, 0.4)


def test_multinomial():
    chances = np.array([[0.1, 0.6, 0.3], [0.5, 0.25, 0.25]], "float32")
    [y] = Node("Multinomial", np.log(chances) + 100, sample_size=COUNT).run()
    np.testing.assert_allclose([np.bincount(row) / COUNT for row in y], chances, atol=0.01)


def test_dropout_scales_what_it_keeps():
    y, kept = Node("Dropout", ONES, 0.75, True, outputs=2).run()
    np.testing.assert_array_equal(y, kept * 4)
    assert kept.mean() == pytest.approx(0.25, abs=0.01)


def test_nodes_and_calls_are_independent():
    model = load("""twins (float[n] x) => (float[n] a, float[n] b) {
        a = RandomNormalLike(x)
        b = RandomNormalLike(x)
    }""")
    samples = [y for _ in range(2) for y in model.run({"x": ONES}).values()]
    np.testing.assert_allclose(np.corrcoef(samples), np.eye(4), atol=0.025)
