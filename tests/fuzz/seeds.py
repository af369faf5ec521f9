"""Writes a fuzz target's first inputs: `seeds.py TARGET FOLDER`."""

import io
import subprocess
import sys
import warnings
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

ROOT = Path(__file__).parents[2]


def oddities(model):
    """Copies with inputs of an unusual element type, or with an extreme number in an attribute."""
    from onnx import TensorProto as Type

    for dtype in [Type.STRING, Type.BOOL, Type.UINT64, Type.INT4, Type.FLOAT8E5M2]:
        changed = deepcopy(model)
        first = [value.type.tensor_type.elem_type for value in model.graph.input[:1]]
        for value in changed.graph.input:
            if [value.type.tensor_type.elem_type] == first:
                value.type.tensor_type.elem_type = dtype
        yield changed
    for position, attribute in enumerate(model.graph.node[0].attribute):
        for number in [-(2**63), 2**63 - 1, 2**48, 2**31] * (attribute.HasField("i") or bool(attribute.ints)):
            changed = deepcopy(model)
            target = changed.graph.node[0].attribute[position]
            if target.ints:
                target.ints[-1] = number
            else:
                target.i = number
            yield changed


def onnx():
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings(action="ignore"):
        models = [case.model for case in collect_testcases() if case.model.ByteSize() < 2048]
    kinds = {
        (node.op_type, len(node.input), *(attribute.name for attribute in node.attribute)): model
        for model in models
        if len(model.graph.node) == 1
        for node in model.graph.node
    }
    models += [odd for model in kinds.values() for odd in oddities(model)]
    return [model.SerializeToString() for model in models]


def tensors():
    def saved(save, array):
        save(file := io.BytesIO(), array)
        return file.getvalue()

    x = np.arange(24).reshape(2, 3, 4)
    arrays = [x, x > 5, x[:0], x[0, 0, 0], x.astype(">f4"), x.astype("f2", order="F")]
    return [saved(save, array) for save in [np.save, np.savez, np.savez_compressed] for array in arrays]


def elf():
    source = """
        #include <rabbet/plugin.h>
        static const RabbetOperator scale;
        RABBET_PACKAGE(RABBET_SERVES("a.Scale", 1) RABBET_TILES("a.Shift", 2), &scale);
    """
    with TemporaryDirectory() as folder:
        flags = (
            "-shared -fPIC -s -nostartfiles -Wl,-z,noseparate-code,-z,norelro,-rpath,$ORIGIN,--no-as-needed"
        )
        command = ["cc", "-xc", "-", f"-I{ROOT}/include", *flags.split(), "-o", f"{folder}/a.so"]
        subprocess.run(command, input=source, text=True, check=True)
        return [Path(folder, "a.so").read_bytes()]


def cache():
    return [bytes([file, damage, 0, 9]) + b"text" for file in range(3) for damage in range(6)]


if __name__ == "__main__":
    seeds = {make.__name__: make for make in [onnx, tensors, elf, cache]}[sys.argv[1]]()
    Path(sys.argv[2]).mkdir(parents=True)
    for number, seed in enumerate(seeds):
        Path(sys.argv[2], f"seed-{number}").write_bytes(seed)
