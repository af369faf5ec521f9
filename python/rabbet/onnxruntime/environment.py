"""What programs ask of, and tell to, the library as a whole."""

__version__ = "1.32.0"
"""The release of ONNX Runtime whose API this follows, since programs choose what to call by it."""

CPU_PROVIDER = "CPUExecutionProvider"


def get_version_string() -> str:
    return __version__


def get_available_providers() -> list[str]:
    return [CPU_PROVIDER]


get_all_providers = get_available_providers


def get_device() -> str:
    return "CPU"


def set_default_logger_severity(severity: int, /) -> None:
    """Has no effect: RABBET_LOG says what Rabbet logs."""


set_default_logger_verbosity = set_default_logger_severity


def disable_telemetry_events() -> None:
    """Rabbet sends none."""
