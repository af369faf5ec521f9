"""IOBinding: inputs, and places for outputs, that are named once and serve many calls."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rabbet.onnxruntime.element_types import numpy_dtype
from rabbet.onnxruntime.options import RunOptions
from rabbet.onnxruntime.values import OrtValue, require_cpu

if TYPE_CHECKING:
    from rabbet.onnxruntime.session import InferenceSession


def _value_at(address: int, element_type: DTypeLike | int, shape: Sequence[int]) -> OrtValue:
    """Over the caller's memory, which the caller keeps alive."""
    dtype = numpy_dtype(element_type)
    size = math.prod(shape) * dtype.itemsize
    if size > 0 and not address:
        raise RuntimeError("the pointer to the buffer is null")
    return OrtValue(np.ndarray(shape, dtype, memoryview((ctypes.c_byte * size).from_address(address))))


class IOBinding:
    def __init__(self, session: InferenceSession) -> None:
        self._input_names = [argument.name for argument in session.get_inputs()]
        self._inputs: dict[str, NDArray[Any]] = {}
        self._targets: dict[str, OrtValue | None] = {}  # None leaves the memory to the engine.
        self._results: list[OrtValue] = []

    def bind_cpu_input(self, name: str, arr_on_cpu: NDArray[Any]) -> None:
        if name not in self._input_names:
            raise RuntimeError(f"the model has no input {name!r}: expected one of {self._input_names}")
        self._inputs[name] = arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self.bind_cpu_input(name, ortvalue.numpy())

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: DTypeLike | int,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        require_cpu(device_type)
        self.bind_ortvalue_input(name, _value_at(buffer_ptr, element_type, shape))

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._targets[name] = ortvalue

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: DTypeLike | int | None = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        require_cpu(device_type)
        if buffer_ptr is None:
            self._targets[name] = None
        elif element_type is None or shape is None:
            raise ValueError("a buffer_ptr needs an element_type and a shape")
        else:
            self._targets[name] = _value_at(buffer_ptr, element_type, shape)

    def get_outputs(self) -> list[OrtValue]:
        """Those of the last run, in the order of binding."""
        return list(self._results)

    def copy_outputs_to_cpu(self) -> list[NDArray[Any]]:
        return [value.numpy().copy() for value in self._results]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._targets.clear()
        self._results.clear()

    def synchronize_inputs(self) -> None:
        """A run is synchronous, so there is nothing to wait for."""

    synchronize_outputs = synchronize_inputs

    def _run(self, session: InferenceSession, options: RunOptions | None) -> None:
        if not self._targets:
            raise RuntimeError("no output is bound")
        arrays = session.run(list(self._targets), self._inputs, options)
        self._results.clear()
        for target, array in zip(self._targets.values(), arrays, strict=True):
            if target is not None:
                target.update_inplace(array)
            self._results.append(target or OrtValue(array))
