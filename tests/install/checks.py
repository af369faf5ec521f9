"""Rabbet as its users install it. `./dev wheel` runs this file, after it has built the wheel."""

import os
import re
import site
import venv
import zipfile
from pathlib import Path

import onnx.parser
import pytest

from folders import ROOT
from guides.pages import examples
from programs import run_program

[WHEEL] = ROOT.glob("build/dist/*.whl")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

USES = {
    "rabbet": """
import rabbet, unittest
y = rabbet.load("model.onnx", cache_dir="").run({"x": np.float32([[-1, 2]])})["y"]
assert y.tolist() == [[0, 2]]
with unittest.TestCase().assertRaises(rabbet.InvalidModelError):
    rabbet.load(b"")
""",
    "torch": """
import torch
assert torch.ones(2, 2).matmul(torch.ones(2)).tolist() == [2, 2]
""",
    "triton": """
import triton, triton.language as tl
from triton.backends.compiler import GPUTarget
@triton.jit
def kernel(x):
    tl.store(x, 1.0)
source = triton.compiler.ASTSource(kernel, {"x": "*fp32"})
assert triton.compile(source, GPUTarget("cuda", 80, 32)).asm["llir"]
""",
    "numba": """
import numba
assert numba.njit(lambda x: x + 1)(1) == 2
""",
    "onnx": """
import onnx
onnx.checker.check_model("model.onnx", full_check=True)
""",
    "onnxruntime": """
import onnxruntime
onnxruntime.disable_telemetry_events()
[y] = onnxruntime.InferenceSession("model.onnx").run(None, {"x": np.float32([[-1, 2]])})
assert y.tolist() == [[0, 2]]
""",
}


def orders():
    """Rabbet in every place, after and before each of the others, with its symbols private and public."""
    names = list(USES)
    for turn in range(len(names)):
        order = names[turn:] + names[:turn]
        yield order, "RTLD_LOCAL"
        yield order[::-1], "RTLD_GLOBAL"


def run(*command, env=ENVIRONMENT):
    return run_program(*command, env=env).stdout


def new_environment(folder, *requirements, env=ENVIRONMENT):
    venv.create(folder, with_pip=True, symlinks=True)
    run(folder / "bin/pip", "install", "--no-compile", *requirements, env=env)
    return folder


def packages_of(environment):
    return next(environment.glob("lib/*/site-packages"))


def python(environment, program, env=ENVIRONMENT):
    Path("program.py").write_text(f"import numpy as np\n{program}")
    return run(environment / "bin/python", "program.py", env=env)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return new_environment(tmp_path_factory.mktemp("clean") / "é v", WHEEL)


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """It also sees the packages of the tests' own environment."""
    folder = new_environment(tmp_path_factory.mktemp("crowded"), WHEEL, "numba")
    (packages_of(folder) / "tests.pth").write_text(site.getsitepackages()[0])
    return folder


@pytest.fixture(autouse=True)
def _model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(ENVIRONMENT, "RABBET_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setitem(ENVIRONMENT, "TRITON_CACHE_DIR", str(tmp_path / "triton"))
    text = '<ir_version: 10, opset_import: ["" : 21]> g (float[m, n] x) => (float[m, n] y) { y = Relu(x) }'
    onnx.save(onnx.parser.parse_model(text), "model.onnx")


def test_the_wheel_is_small_and_names_what_it_bundles():
    assert WHEEL.stat().st_size < 40e6
    assert max(map(int, re.findall(r"manylinux_2_(\d+)", WHEEL.name))) <= 35
    assert any("llvm" in name for name in zipfile.ZipFile(WHEEL).namelist() if ".dist-info/licenses/" in name)


def test_it_needs_no_program_and_only_the_libraries_of_any_linux(clean):
    program = f"""
def libraries():
    return {{line.split(maxsplit=5)[5] for line in open("/proc/self/maps") if ".so" in line}}
import importlib.metadata, pathlib, pickle
before = libraries()
{USES["rabbet"]}
print(*libraries() - before, sep="")
"""
    loaded = [Path(line) for line in python(clean, program, env={"PATH": ""}).split("\n") if line]
    assert packages_of(clean) / "rabbet/librabbet.so" in loaded
    outside = {
        path.name.split(".")[0]
        for path in loaded
        if not path.is_relative_to(clean) and "cpython" not in path.name
    }
    assert outside <= {"libc", "libm", "libz", "libgcc_s", "libstdc++"}


def test_the_command_and_its_disk_cache(clean):
    python(clean, "np.savez_compressed('in.npz', x=np.float32([[-1, 2]]))")
    command, env = clean / "bin/rabbet", {"PATH": "", "RABBET_CACHE_DIR": "cache"}
    run(command, "run", "model.onnx", "-i", "in.npz", "-o", "out.npz", env=env)
    assert python(clean, "print(np.load('out.npz')['y'])") == "[[0. 2.]]\n"
    assert '"disk_hits": 1' in run(command, "compile", "model.onnx", "-i", "in.npz", "--json", env=env)


def test_an_outside_project_finds_the_cmake_package(clean):
    Path("main.cpp").write_text(examples("cpp.md", "cpp")[0])
    Path("CMakeLists.txt").write_text(examples("installing.md", "cmake")[0])
    [commands] = [text for text in examples("installing.md", "sh") if "Rabbet_ROOT" in text]
    run("bash", "-ec", commands, env=ENVIRONMENT | {"PATH": f"{clean}/bin:{os.environ['PATH']}"})
    assert run("build/app").split() == list("123456")


def test_it_neither_exports_nor_imports_what_others_also_bundle(clean):
    """So no order of imports can mix its LLVM with another's."""
    libraries = list((packages_of(clean) / "rabbet").rglob("*.so"))
    assert len(libraries) > 2
    symbols = run("nm", "--dynamic", "--demangle", *libraries)
    assert not re.findall(r".*(?:llvm::| LLVM[A-Z]|protobuf::|[^:]onnx::).*", symbols)


@pytest.mark.parametrize(("order", "flags"), list(orders()))
def test_it_shares_a_process_with_other_compilers_and_engines(crowded, order, flags):
    """Each is imported and used in turn, and then used again. The flags are Rabbet's own."""
    load = f"import os, sys; sys.setdlopenflags(os.RTLD_NOW | os.{flags}); import rabbet\n"
    load += "sys.setdlopenflags(os.RTLD_NOW)"
    uses = [load + USES[name] if name == "rabbet" else USES[name] for name in order]
    compiled = "assert torch.compile(lambda x: x + 1, backend='rabbet')(torch.ones(1)).item() == 2"
    python(crowded, "".join(uses * 2) + compiled)


def test_pip_builds_it_from_git(tmp_path):
    # With the paths and flags of a development build, so that ccache has most of it.
    flags = "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_COMPILE_WARNING_AS_ERROR=ON"
    cached = {
        "TMPDIR": str(tmp_path),
        "CCACHE_BASEDIR": str(tmp_path),
        "SKBUILD_BUILD_DIR": "build/wheel",
        "CMAKE_ARGS": flags,
    }
    built = new_environment(tmp_path / "built", f"git+{ROOT.as_uri()}", env=ENVIRONMENT | cached)
    python(built, USES["rabbet"])
    assert "float32" in run(built / "bin/rabbet", "run", "model.onnx", "-s", "x=1x2")
