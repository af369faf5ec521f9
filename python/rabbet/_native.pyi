import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from rabbet.signature import TensorInfo

__version__: str

class _DLPack(Protocol):
    def __dlpack__(self) -> object: ...

_Array: TypeAlias = NDArray[Any] | np.generic | _DLPack
_Inputs: TypeAlias = Mapping[str, _Array | Sequence[_Array] | None]

@final
class Options:
    threads: int
    target: str
    precision: str
    cache_dir: str | os.PathLike[str] | None
    max_variants: int
    max_code_bytes: int
    specialize: bool
    extend_in_place: bool
    tensor_parallel: bool
    executors: dict[str, dict[str, str]]

@final
class Model:
    @property
    def inputs(self) -> list[TensorInfo]: ...
    @property
    def outputs(self) -> list[TensorInfo]: ...
    @property
    def metadata(self) -> dict[str, str]: ...
    @property
    def rank(self) -> int: ...
    @property
    def rank_count(self) -> int: ...
    def run(self, inputs: _Inputs, /) -> dict[str, NDArray[Any]]: ...
    def run_checking(self, inputs: _Inputs, check: Callable[[], object], /) -> dict[str, NDArray[Any]]: ...
    def pin(self, inputs: _Inputs, /) -> None: ...
    def unpin_all(self) -> None: ...
    def profile(self, inputs: _Inputs, /) -> str: ...
    def explain(self) -> str: ...
    def stats(self) -> dict[str, int]: ...
    def wait(self) -> None: ...

def load_file(path: str | os.PathLike[str], options: Options, /) -> Model: ...
def load_bytes(onnx: bytes, options: Options, /) -> Model: ...
def origin_of(model: Model, /) -> tuple[bytes | Path, Options]: ...

@final
class Platform:
    name: str
    family: str
    cores: int
    cube_cores: int
    vector_cores: int
    vector_bytes: int
    vector_registers: int
    ub_bytes: int
    l1_bytes: int
    l0a_bytes: int
    l0b_bytes: int
    l0c_bytes: int
    l2_bytes: int

def platform(name: str | os.PathLike[str], /) -> Platform: ...
def platform_names() -> list[str]: ...

@final
class Argument:
    def __init__(
        self,
        dtype: str,
        shape: Sequence[int],
        format: str,
        stored_shape: Sequence[int] | None,
        stored_format: str | None,
        values: bytes | None,
        /,
    ) -> None: ...

@final
class TilingContext:
    platform: Platform
    node_name: str
    opset: int
    data_capacity: int
    workspace_capacity: int
    def __init__(
        self,
        inputs: list[list[Argument]],
        outputs: list[list[Argument]],
        attributes: dict[str, object],
        compile_info: bytes | None,
        /,
    ) -> None: ...

@final
class TilingFunction:
    @property
    def package(self) -> str: ...
    def parse(self, text: str | None, platform: Platform, /) -> bytes: ...
    def tile(self, context: TilingContext, /) -> tuple[int, int, bytes, list[int]]: ...

@final
class TilingRegistry:
    def __init__(self, library: str | os.PathLike[str] = ..., /) -> None: ...
    def find(self, name: str, /) -> TilingFunction: ...

_Input: TypeAlias = NDArray[Any] | np.generic | _DLPack | None
_Output: TypeAlias = NDArray[Any] | _DLPack

@final
class Plan:
    @property
    def workspace_size(self) -> int: ...
    @property
    def outputs(self) -> list[TensorInfo]: ...
    def launch(self, workspace: _Output, inputs: Sequence[_Input], outputs: Sequence[_Output]) -> None: ...

@final
class Operator:
    def __init__(
        self,
        name: str,
        attributes: dict[str, Any] | None = None,
        *,
        outputs: int = 1,
        opset: int | None = None,
        threads: int | None = None,
    ) -> None: ...
    def plan(self, inputs: Sequence[_Input]) -> Plan: ...

@final
class GraphBuilder:
    def __init__(self, label: str, /) -> None: ...
    def input(self, name: str, dtype: int, sizes: Sequence[int | str], /) -> int: ...
    def constant(self, array: NDArray[Any] | _DLPack, copies: bool, /) -> int: ...
    def add(
        self, op: str, inputs: Sequence[int | None], attributes: dict[str, Any], outputs: int, name: str, /
    ) -> list[int]: ...
    def output(self, value: int, name: str, dtype: int, sizes: Sequence[int | str], /) -> None: ...
    def share_weights_with(self, other: Model, /) -> None: ...
    def build(self, options: Options, /) -> Model: ...

@final
class TorchFunction:
    def __init__(self, model: Model, tensor_type: type, output_orders: list[list[int]], /) -> None: ...
    def __call__(self, arguments: tuple[Any, ...], /) -> list[Any]: ...

_Port: TypeAlias = tuple[str, bool, bool]  # Its name, and whether it is optional and repeated.

def packaged_operators() -> list[str]: ...
def declaration(name: str, /) -> tuple[list[_Port], list[_Port], list[str]]: ...
def infer_shapes(
    name: str,
    attributes: dict[str, Any],
    forms: Sequence[tuple[int, list[int]] | None],
    sizes: Sequence[Any],
    outputs: int,
    /,
) -> tuple[list[Any], list[tuple[int, list[Any]]]]: ...
def log_info(message: str, /) -> None: ...
def log_warning(message: str, /) -> None: ...
