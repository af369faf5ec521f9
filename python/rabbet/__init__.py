"""Runs ONNX models whose shapes change from call to call."""

from rabbet._native import Model, Operator, Plan, __version__
from rabbet.errors import (
    Error,
    InternalError,
    InvalidInputError,
    InvalidModelError,
    OutOfMemoryError,
    UnsupportedError,
)
from rabbet.installed import get_include, get_library_dir
from rabbet.loading import load
from rabbet.signature import TensorInfo

__all__ = [
    "Error",
    "InternalError",
    "InvalidInputError",
    "InvalidModelError",
    "Model",
    "Operator",
    "OutOfMemoryError",
    "Plan",
    "TensorInfo",
    "UnsupportedError",
    "__version__",
    "get_include",
    "get_library_dir",
    "load",
]
