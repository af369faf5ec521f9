"""The benchmarks' own arithmetic, which every published figure rests on."""

import dataclasses

import numpy as np
import onnx
import pytest

from benchmarks import accuracy, chart, work
from benchmarks.engines import load_onnxruntime
from benchmarks.measure import EngineResult, Result
from benchmarks.workloads import Workload, noise


@pytest.fixture
def product(tmp_path):
    """A MatMul whose f32 result is mostly rounding error, in calls of 2, 5 and 2 rows."""
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        product (float[n, 3] x) => (float[n, 2] y) <float[3, 2] w = {1, 2, 3, 4, 5, 6}, float big = {1e5}> {
            exact = MatMul(x, w)
            rounded = Add(exact, big)
            y = Sub(rounded, big)
        }
    """)
    file = tmp_path / "product.onnx"
    onnx.save(model, file)
    return Workload("product", lambda: file, lambda rng: ({"x": noise(rng, n, 3)} for n in (2, 5, 2)))


def test_error_is_relative_to_each_outputs_largest_value_in_the_stream():
    first = {"a": np.array([1.5]), "b": np.array([1001.0])}, {"a": np.array([1.0]), "b": np.array([1000.0])}
    second = ({"a": np.array([-4.0]), "b": np.array([0.0])},) * 2
    assert accuracy.relative_error([first, second]) == 0.5 / 4


@pytest.mark.parametrize("wrong", [[1.0, np.nan], [1.0, np.inf], [[1.0, 2.0]]])
def test_a_wrong_shape_or_a_value_that_is_not_finite_is_an_infinite_error(wrong):
    assert accuracy.relative_error([({"y": np.array(wrong)}, {"y": np.array([1.0, 2.0])})]) == np.inf


@pytest.mark.parametrize("special", [np.nan, np.inf])
def test_so_is_such_a_value_that_is_expected_of_a_later_output(special):
    one = np.array([1.0])
    assert accuracy.relative_error([({"a": one, "b": one}, {"a": one, "b": special * one})]) == np.inf


def test_a_result_is_wrong_where_onnx_runtime_s_is_exact(product):
    on_zeros = dataclasses.replace(product, draw=lambda _: iter([{"x": np.zeros((2, 3), "float32")}]))
    assert not accuracy.check(on_zeros, lambda _: {"y": np.ones((2, 2), "float32")}, seed=0).passed


def test_an_f64_run_tells_amplified_rounding_from_a_wrong_result(product):
    exact = accuracy.check(product, lambda feed: accuracy.run_in_f64(product.model(), feed), seed=0)
    assert exact.error > exact.tolerance
    assert exact.passed

    reference = load_onnxruntime(product.model(), threads=1)
    assert not accuracy.check(product, lambda feed: {"y": reference.run(feed)["y"] + 0.1}, seed=0).passed


def test_work_is_counted_for_every_call(product):
    counted = work.count(product, seed=0, streams=[1])
    assert sorted(call.flops for call in counted) == [2 * rows * 3 * 2 for rows in (2, 2, 5)]
    assert {call.weight_bytes for call in counted} == {3 * 2 * 4}


def test_speedups_are_against_the_faster_peer_that_finished():
    engines = {
        "rabbet": EngineResult(call_times=[1, 2]),
        "slow": EngineResult(call_times=[2, 9]),
        "fast": EngineResult(call_times=[3, 4]),
        "broken": EngineResult(call_times=[1], failure="its process died"),
    }
    assert Result("any", 1, None, engines).speedups() == [3, 2]


def test_a_chart_without_a_speedup_is_left_out(tmp_path, capsys):
    chart.draw([Result("any", 1, None, {"rabbet": EngineResult(call_times=[1])})], tmp_path / "chart.svg")
    assert "not drawn" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
