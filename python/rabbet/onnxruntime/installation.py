"""Makes `import onnxruntime` give Rabbet."""

import importlib.util
import sys
import warnings
from importlib.machinery import ModuleSpec

from rabbet.onnxruntime import errors

# Programs reach into these, mostly for the exceptions, which ONNX Runtime exports nowhere else.
_INNER_MODULES = [
    "onnxruntime.capi",
    "onnxruntime.capi._pybind_state",
    "onnxruntime.capi.onnxruntime_inference_collection",
    "onnxruntime.capi.onnxruntime_pybind11_state",
]


def install() -> None:
    """From now on this process imports Rabbet for `onnxruntime`, whether or not that is installed."""
    package = sys.modules["rabbet.onnxruntime"]
    previous = sys.modules.get("onnxruntime")
    if previous is package:
        return
    if previous is not None:
        warnings.warn(
            "the modules that have already imported ONNX Runtime keep it: call install() before them",
            stacklevel=2,
        )
    sys.modules["onnxruntime"] = package

    contents = {name: getattr(package, name) for name in package.__all__}
    contents |= {name: value for name, value in vars(errors).items() if isinstance(value, type)}
    for name in _INNER_MODULES:
        module = importlib.util.module_from_spec(ModuleSpec(name, loader=None, is_package=True))
        vars(module).update(contents)
        sys.modules[name] = module
        parent, _, child = name.rpartition(".")
        setattr(sys.modules[parent], child, module)
