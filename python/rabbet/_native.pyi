import os
from collections.abc import Mapping
from typing import Any, Protocol, final

import numpy as np
from numpy.typing import NDArray

from rabbet.signature import TensorInfo

__version__: str

class _DLPack(Protocol):
    def __dlpack__(self) -> object: ...

@final
class Options:
    threads: int

@final
class Model:
    @property
    def inputs(self) -> list[TensorInfo]: ...
    @property
    def outputs(self) -> list[TensorInfo]: ...
    def run(
        self, inputs: Mapping[str, NDArray[Any] | np.generic | _DLPack], /
    ) -> dict[str, NDArray[Any]]: ...
    def stats(self) -> dict[str, int]: ...
    def wait(self) -> None: ...

def load_file(path: str | os.PathLike[str], options: Options, /) -> Model: ...
def load_bytes(onnx: bytes, options: Options, /) -> Model: ...
