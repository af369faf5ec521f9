"""The three names of an element type: NumPy's, ONNX's, and ONNX's number."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from rabbet.dtypes import ONNX_NUMBERS
from rabbet.onnxruntime import errors
from rabbet.signature import TensorInfo

_NAMES = {number: name for name, number in ONNX_NUMBERS.items()}
_SPELLINGS = {
    None: "undefined",
    "float32": "float",
    "float64": "double",
    "object": "string",
    "float8_e8m0fnu": "float8e8m0",
    "float6_e2m3fn": "float6e2m3",
    "float6_e3m2fn": "float6e3m2",
    "float4_e2m1fn": "float4e2m1",
}


def type_string(numpy_name: str | None) -> str:
    """Such as "tensor(float)"."""
    return f"tensor({_SPELLINGS.get(numpy_name, str(numpy_name).replace('_', ''))})"


def declared_type(info: TensorInfo) -> str:
    """Such as "optional(seq(tensor(float)))"."""
    inner = f"seq({type_string(info.dtype)})" if info.is_sequence else type_string(info.dtype)
    return f"optional({inner})" if info.is_optional else inner


def onnx_number(dtype: np.dtype[Any]) -> int:
    return ONNX_NUMBERS[dtype.name]


def numpy_dtype(element_type: DTypeLike | int) -> np.dtype[Any]:
    """ONNX Runtime takes a NumPy type or ONNX's number wherever it takes one of them."""
    name = _NAMES.get(element_type) if isinstance(element_type, int) else np.dtype(element_type).name
    if name is None or name not in ONNX_NUMBERS:
        raise errors.NotImplemented(f"unsupported: the element type {element_type!r}")
    return np.dtype(name)
