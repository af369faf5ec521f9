import json

import onnx
import pytest

from text_models import parse


@pytest.fixture
def bench(command):
    onnx.save(parse("g (float[n] x, float[1] fixed) => (float[n] y) { y = Add(x, fixed) }"), "m.onnx")
    return lambda *arguments, **options: command("bench", "m.onnx", "--seconds", "0", *arguments, **options)


def test_the_report_as_json(bench):
    report = json.loads(bench("--shape", "x=100", "--json").stdout)
    assert report.keys() >= {"load_ms", "first_call_ms"}
    assert report["p10_ms"] <= report["median_ms"] <= report["p90_ms"]
    assert (report["calls"], report["compiles"]) == (5, 1)


def test_the_report_as_text(bench):
    assert "median of 5" in bench("--shape", "x=100").stdout


def test_a_size_that_may_change_must_be_given(bench):
    assert "'x'" in bench(status=1).stderr
