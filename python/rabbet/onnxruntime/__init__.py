"""ONNX Runtime's Python API, served by Rabbet: `import rabbet.onnxruntime as ort`, or call `install()`."""

from rabbet.onnxruntime.binding import IOBinding
from rabbet.onnxruntime.environment import (
    __version__,
    disable_telemetry_events,
    get_all_providers,
    get_available_providers,
    get_device,
    get_version_string,
    set_default_logger_severity,
    set_default_logger_verbosity,
)
from rabbet.onnxruntime.installation import install
from rabbet.onnxruntime.options import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
)
from rabbet.onnxruntime.session import InferenceSession, ModelMetadata, NodeArg
from rabbet.onnxruntime.values import OrtValue

__all__ = [
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "IOBinding",
    "InferenceSession",
    "ModelMetadata",
    "NodeArg",
    "OrtValue",
    "RunOptions",
    "SessionOptions",
    "__version__",
    "disable_telemetry_events",
    "get_all_providers",
    "get_available_providers",
    "get_device",
    "get_version_string",
    "install",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
]
