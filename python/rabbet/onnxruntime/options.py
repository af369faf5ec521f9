"""ONNX Runtime's options. Most tune machinery that Rabbet does not have, and are only remembered."""

from dataclasses import dataclass, field
from enum import IntEnum

from rabbet.onnxruntime.errors import Fail


class GraphOptimizationLevel(IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


# Slots make a misspelt option an error, as it is in ONNX Runtime.
@dataclass(eq=False, slots=True)
class _Options:
    logid: str = ""
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    _entries: dict[str, str] = field(default_factory=dict, repr=False)

    def _add_entry(self, key: str, value: str, /) -> None:
        self._entries[key] = value

    def _get_entry(self, key: str, /) -> str:
        if key not in self._entries:
            raise RuntimeError(f"{type(self).__name__} has no configuration entry {key!r}")
        return self._entries[key]


@dataclass(eq=False, slots=True)
class SessionOptions(_Options):
    intra_op_num_threads: int = 0
    """The most threads that one call uses, or 0 for Rabbet's default. No other option has an effect."""
    inter_op_num_threads: int = 0
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    enable_profiling: bool = False
    profile_file_prefix: str = "onnxruntime_profile_"
    optimized_model_filepath: str = ""
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True

    add_session_config_entry = _Options._add_entry
    get_session_config_entry = _Options._get_entry


@dataclass(eq=False, slots=True)
class RunOptions(_Options):
    terminate: bool = False
    """Stops the calls that have these options, from any thread, and refuses new ones."""
    only_execute_path_to_fetches: bool = False

    add_run_config_entry = _Options._add_entry
    get_run_config_entry = _Options._get_entry

    def _check(self) -> None:
        if self.terminate:
            raise Fail("the call is stopped because RunOptions.terminate is set")
