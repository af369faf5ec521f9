"""Package operators in a model: what they are given, and how their errors come out."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import rabbet
from comparisons import assert_same
from folders import BUILD, ROOT
from package_trees import offset_model
from programs import run_program
from text_models import load


def test_a_package_in_c_serves_every_size_with_one_compile(tree, build):
    tree.fill(a=build.vendor(OFFSET=3, DROPPED=1))
    model = load("g (float[n] x) => (float[m] y) { a = Neg(x) b = local.Offset(a) y = Abs(b) }")
    for length in (5, 1, 2, 1000, 17):
        x = np.arange(length, dtype="float32")
        assert_same(model.run({"x": x})["y"], abs(3 - x[:-1]))
    assert (model.stats()["compiles"], model.stats()["slices"]) == (1, 1)
    with pytest.raises(rabbet.InvalidInputError, match=r"\[-1\] is not a possible shape"):
        model.run({"x": x[:0]})


def test_each_launch_has_its_workspace_to_the_end(tree, build):
    tree.fill(a=build.vendor())
    model = offset_model()

    def is_right(seed):
        x = np.full(50_000 + seed, seed, "float32")
        return np.array_equal(model.run({"x": x})["y"], x + 1)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(is_right, range(100)))


def test_optional_repeated_and_needed_inputs_and_one_parse(tree, build, capfd):
    tree.fill(a=build.library("probe.cpp"))
    model = load(
        """g (float[n] a, float[m] b, float f) => (float[n] c, float[m] d, float[m] e)
        { c, d = local.Each(f, a, b) e = local.Each("", b) }""",
        threads=2,
    )
    for length, factor in [(2, 0.5), (7, 0.5), (3, -4)]:
        a, b = np.arange(length, dtype="float32"), np.arange(20, dtype="float32")[::2]
        c, d, e = model.run({"a": a, "b": b, "f": np.float32(factor)}).values()
        assert_same(np.concatenate([c, d, e]), np.concatenate([factor * a, factor * b, b]) + 200)
    assert capfd.readouterr().err.count("package 'a': parsed") == 1


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        ("shape", rabbet.InvalidInputError, "no {shape}"),
        ("tiling", rabbet.UnsupportedError, "no tiling"),
        ("kernel", rabbet.InvalidInputError, "no kernel"),
        ("silent", rabbet.InternalError, "failed with status 5"),
        ("no output", rabbet.InternalError, "does not set output 0"),
        ("stray size", rabbet.InternalError, "not of this call"),
        ("key", rabbet.InternalError, "no kernel has the tiling's key 9"),
        ("count", rabbet.InvalidInputError, "counts 9 where the bound is 8"),
    ],
)
def test_an_error_names_the_node_and_the_package(tree, build, fault, error, message):
    tree.fill(acme=build.vendor())
    with pytest.raises(error, match=f"Offset node 'subject': package 'acme': .*{message}"):
        offset_model(f'local.Offset<fault = "{fault}">').run({"x": np.zeros(8, "float32")})


@pytest.mark.parametrize("phase", ["shape", "tiling", "kernel", "anything"])
def test_so_does_an_exception(tree, build, phase):
    tree.fill(acme=build.library("probe.cpp"))
    model = load(
        f'g (float[n] x) => (float[n] y) {{ [subject] y = local.Each<throw_in = "{phase}">("", x) }}'
    )
    message = "an exception of an unknown type" if phase == "anything" else f"thrown in {phase}"
    with pytest.raises(rabbet.InternalError, match=f"Each node 'subject': package 'acme': {message}"):
        model.run({"x": np.zeros(8, "float32")})


def test_the_example_runs(monkeypatch):
    monkeypatch.setenv("RABBET_CUSTOM_OPP_PATH", str(BUILD / "examples/median_filter"))
    output = run_program(sys.executable, ROOT / "examples/median_filter/despike.py").stdout
    assert output.count("matches NumPy") == 4
    assert "compiles: 1" in output


def test_a_new_package_builds_and_passes_its_own_test(command, tmp_path):
    command("new-package", "my_ops")
    python = Path(sys.executable).parent
    environment = os.environ | {"PATH": f"{python}:{os.environ['PATH']}"}
    for line in [
        "cmake -B build",
        "cmake --build build",
        "ctest --test-dir build --output-on-failure --no-tests=error",
    ]:
        run_program(*line.split(), cwd=tmp_path / "my_ops", env=environment)
    assert "already exists" in command("new-package", "my_ops", status=1).stderr


@pytest.mark.parametrize("name", ["", "a/b", 'a"b', "1a", "a-b", "a_", "${a}"])
def test_a_name_that_would_be_more_than_text_is_refused(command, tmp_path, name):
    assert "expected a name" in command("new-package", name, status=1).stderr
    assert list(tmp_path.iterdir()) == []
