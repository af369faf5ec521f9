import json
from pathlib import Path

import onnx
import pytest

from text_models import parse


@pytest.fixture
def profile(command):
    text = """g (float[m, 64] x, float[64, 64] w) => (float[m] y) <int64[1] axes = {1}> {
        p = MatMul(x, w)
        y = ReduceMax<keepdims = 0>(p, axes)
    }"""
    onnx.save(parse(text), "m.onnx")
    return lambda *arguments, **options: command("profile", "m.onnx", "-s", "x=10x64", *arguments, **options)


def test_the_report_counts_work_and_the_trace_has_each_kernel(profile):
    report = json.loads(profile("--json", "--trace", "t.json", "--threads", "1").stdout)
    product, maximum = report["kernels"]
    assert (product["kind"], product["nodes"]) == ("product", ["MatMul 'p'"])
    assert (product["flops"], product["bytes"]) == (2 * 10 * 64 * 64, 4 * (10 * 64 + 64 * 64))
    assert (maximum["flops"], maximum["bytes"]) == (0, 4 * 10)
    in_kernels = product["seconds"] + maximum["seconds"]
    assert in_kernels + report["seconds_between_kernels"] == pytest.approx(report["seconds"])
    events = json.loads(Path("t.json").read_text())["traceEvents"]
    assert [(event["name"], event["ph"]) for event in events] == [("MatMul 'p'", "X"), ("ReduceMax 'y'", "X")]


def test_the_report_as_text(profile):
    assert "MatMul 'p'" in profile().stdout


def test_a_trace_that_cannot_be_written_is_an_error(profile):
    assert "missing/t.json" in profile("--trace", "missing/t.json", status=1).stderr
