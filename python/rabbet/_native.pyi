import os
from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from rabbet.signature import TensorInfo

__version__: str

class _DLPack(Protocol):
    def __dlpack__(self) -> object: ...

_Inputs: TypeAlias = Mapping[str, NDArray[Any] | np.generic | _DLPack]

@final
class Options:
    threads: int
    target: str
    cache_dir: str | os.PathLike[str] | None
    max_variants: int
    max_code_bytes: int
    specialize: bool

@final
class Model:
    @property
    def inputs(self) -> list[TensorInfo]: ...
    @property
    def outputs(self) -> list[TensorInfo]: ...
    @property
    def metadata(self) -> dict[str, str]: ...
    def run(self, inputs: _Inputs, /) -> dict[str, NDArray[Any]]: ...
    def pin(self, inputs: _Inputs, /) -> None: ...
    def unpin_all(self) -> None: ...
    def explain(self) -> str: ...
    def stats(self) -> dict[str, int]: ...
    def wait(self) -> None: ...

def load_file(path: str | os.PathLike[str], options: Options, /) -> Model: ...
def load_bytes(onnx: bytes, options: Options, /) -> Model: ...
