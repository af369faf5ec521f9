"""Runs the documentation's Python, C and C++, and its `rabbet` commands, on stand-in files."""

import os
import re
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from executors.open_mpi import MPIRUN, mpi_variables
from folders import BUILD, ROOT
from guides.pages import PAGES, examples
from programs import run_program
from text_models import parse

# An example that holds one of these is not run here.
EXCEPTIONS = {
    "magika": "it needs that library",
    '"npu"': "it needs a device's executor; tests/executors has one",
    "npu.device": "likewise",
    "my_ops.": "it is part of a package; tests/packages builds whole ones",
    "context.set_output": "likewise",
    "com_example": "likewise",
    "aclnnAdd": "it needs CANN's headers; tests/packages has stand-ins",
    "Operation& op": "it is quoted from the source",
    "maps(aten": "likewise",
}

# What the examples take as given.
PYTHON = """
import numpy as np, onnx, rabbet
x = np.ones((2, 8), np.float32)
inputs = {"x": x}
model_proto = onnx.load("model.onnx")
"""
TORCH = """
import torch
class Encoder(torch.nn.Embedding):
    def forward(self, input_ids):
        return {"last_hidden_state": super().forward(input_ids)}
module = Encoder(4, 8)
array = np.int64([[0, 1, 2]])
ids = torch.from_numpy(array)
"""
MAIN = """
int main() {
  const std::vector<std::int64_t> numbers(8, 5);
  [[maybe_unused]] const auto x = rabbet::Tensor::borrow(rabbet::DType::F32, {2, 8}, numbers.data());
  [[maybe_unused]] const auto k = rabbet::Tensor::borrow(rabbet::DType::I64, {1}, numbers.data());
  %s
}
"""
MODELS = {
    "model": "g (float[] x) => (float[] y) { y = Relu(x) }",
    "encoder": "g (int64[] input_ids, int64[] attention_mask) => (int64[] y) { y = Neg(input_ids) }",
    "vad": "g (float[] input, float[] state, int64 sr) => (float[] y) { y = Relu(input) }",
}


def runnable(texts):
    return [text for text in texts if not any(mark in text for mark in EXCEPTIONS)]


def commands(page):
    lines = "".join(examples(page, "sh")).replace("\\\n", "").splitlines()
    return [line for line in lines if re.match(r"(mpirun -n \d )?rabbet ", line)]


def for_each_page(find):
    found = {page: runnable(find(page)) for page in PAGES}
    return pytest.mark.parametrize(
        "texts", [pytest.param(texts, id=page) for page, texts in found.items() if texts]
    )


def run(*command, **variables):
    run_program(*command, env=os.environ | mpi_variables() | variables)


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in MODELS.items():
        onnx.save(parse(text), f"{name}.onnx")
    x = np.ones((2, 8), np.float32)
    np.save("x.npy", x)
    for name in ["in", "a", "b"]:
        np.savez(name, x=x)


@for_each_page(lambda page: examples(page, "python"))
def test_python(texts):
    program = "".join(texts)
    run(sys.executable, "-c", PYTHON + (TORCH if "torch." in program else "") + program)


@for_each_page(commands)
def test_commands(texts):
    path = f"{BUILD}/bin:{os.environ['PATH']}"
    script = "\n".join(texts).replace("mpirun", " ".join(MPIRUN))
    run("bash", "-ec", script, PATH=path)


@for_each_page(lambda page: examples(page, "cpp") + examples(page, "c"))
def test_c_and_cpp(texts):
    for text in texts:
        includes = "".join(re.findall("#include.*\n", text))
        Path("main").write_text(text if "int main(" in text else includes + MAIN % text.replace(includes, ""))
        compiler = ["c++", "-std=c++20", "-xc++"] if "::" in text else ["cc", "-std=c99", "-xc"]
        libraries = [f"-L{BUILD}", "-lrabbet", "-lrabbet_packages"]
        run(*compiler, "-Wall", "-Werror", f"-I{ROOT}/include", "main", *libraries)
        run("./a.out", LD_LIBRARY_PATH=str(BUILD))
