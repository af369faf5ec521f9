"""`rabbet compile` and `rabbet explain`, which take several samples."""

import json
import os
import pty
from pathlib import Path

import numpy as np
import onnx
import pytest

import rabbet
from text_models import parse

MODEL = """
    g (float[] x, int64 rate) => (float[] y) <int64 high = {16000}> {
        c = Equal(rate, high)
        y = If(c) <then_branch = a () => (float[] r) { [fast] r = Exp(x) },
                   else_branch = b () => (float[] r) { r = Neg(x) }>
    }"""


@pytest.fixture
def call(command):
    onnx.save(parse(MODEL), "m.onnx")
    return lambda verb, flags="", **options: command(verb, "m.onnx", *flags.split(), **options)


def compiles_for(calls, **options):
    model = rabbet.load("m.onnx", **options)
    for shape, rate in calls:
        model.run({"x": np.zeros(shape, np.float32), "rate": np.int64(rate)})
    return model.stats()["compiles"]


def test_samples_fill_the_cache_for_other_sizes_and_programs(call):
    flags = "--shape x=4 --shape x=5 --shape x=2x3 --value rate=8000 --value rate=16000 --cache-dir here"
    report = json.loads(call("compile", f"{flags} --json").stdout)
    assert report == {"samples": 3, "slices": 1, "compiles": 3, "disk_hits": 0}
    assert compiles_for([(9, 8000), (70, 16000), ((7, 7), 16000)], cache_dir="here") == 0
    again = call("compile", flags)
    assert (again.stdout.split()[-5:], again.stderr) == (["compiled", "0", "already", "cached", "3"], "")


def test_samples_from_files_and_for_a_named_target(call):
    np.savez("a.npz", x=np.float32([1, 2]), rate=8000)
    np.savez("b.npz", x=np.float32([[1, 2]]), rate=16000)
    call("compile", "--input a.npz --input b.npz --target avx2")
    assert compiles_for([(5, 8000), ((2, 2), 16000)], target="avx2") == 0


def test_a_terminal_gets_a_progress_bar(call):
    ours, theirs = pty.openpty()
    call("compile", "--shape x=4 --shape x=4x4", stderr=theirs)
    os.close(theirs)
    with os.fdopen(ours, "rb", buffering=0) as terminal:
        shown = b""
        while not shown.endswith(b"\033[K\r"):
            shown += terminal.read(4096)
    assert f"[{'#' * 10}{'.' * 20}] compiling for sample 2 of 2" in shown.decode()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--shape x=4 --cache-dir m.onnx/below", "rabbet: cannot write the cache in"),
        ("--shape x=4 --cache-dir shared", "rabbet: other users can write to the cache"),
        ("--shape x=4 --target z80", "unknown target 'z80'"),
        ("--shape x=4 --shape rate= --shape rate=2", "sample 2: input 'rate': expected rank 0"),
        ("", "sample 1: the input 'x' is missing"),
    ],
)
def test_a_compile_that_leaves_the_cache_unfilled_fails(call, flags, message):
    Path("shared").mkdir()
    Path("shared").chmod(0o777)
    assert message in call("compile", flags, status=1).stderr


def test_a_compile_fails_if_the_cache_is_off(call, monkeypatch):
    monkeypatch.setenv("RABBET_CACHE_DIR", "off")
    assert "the disk cache is turned off" in call("compile", "--shape x=4", status=1).stderr


def test_explain(call):
    flags = "--shape x=4 --value rate=16000 --value rate=8000"
    (only,) = json.loads(call("explain", f"{flags} --json").stdout)["slices"]
    assert only["misses"] == ["rate == 16000 failed: 8000"]
    (fast,) = (variant for variant in only["variants"] if "rate == 16000" in variant["guard"])
    assert [kernel["nodes"] for kernel in fast["kernels"]] == [["Exp 'fast'"]]
    assert "  misses:\n    rate == 16000 failed: 8000\n" in call("explain", flags).stdout


def test_json_from_a_name_that_is_not_utf8(call):
    Path("m.onnx").write_bytes(Path("m.onnx").read_bytes().replace(b"fast", b"f\xffst"))
    report = json.loads(call("explain", "--shape x=4 --value rate=16000 --json").stdout)
    assert report["slices"][0]["variants"][0]["kernels"][0]["nodes"] == ["Exp 'f\ufffdst'"]


@pytest.mark.parametrize("words", ["compile", "explain", "cache list", "cache verify", "cache prune"])
def test_help(command, words):
    assert "--json" in command(*words.split(), "--help").stdout


def test_buffers_that_are_alive_together_lie_apart(command):
    layers = "".join(
        f"a{i} = MatMul(x{i}, w) b{i} = Softmax(a{i}) x{i + 1} = Gemm<transA = 1>(b{i}, x{i})"
        for i in range(3)
    )
    onnx.save(parse(f"g (float[n, n] x0, float[n, n] w) => (float[n, n] x3) {{ {layers} }}"), "m.onnx")
    report = command("explain", "m.onnx", "-s", "x0=256x256", "-s", "w=256x256", "--threads", "2", "--json")
    [variant] = json.loads(report.stdout)["slices"][0]["variants"]
    assert {buffer["is_scratch"] for buffer in variant["buffers"]} == {True, False}
    for kernel in range(len(variant["kernels"])):
        alive = [b for b in variant["buffers"] if b["first_kernel"] <= kernel <= b["last_kernel"]]
        edges = [
            edge for span in sorted((b["offset"], b["offset"] + b["bytes"]) for b in alive) for edge in span
        ]
        assert [*edges, variant["arena_bytes"]] == sorted([*edges, variant["arena_bytes"]])
