"""OrtValue: a NumPy array under ONNX Runtime's names."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rabbet.onnxruntime.element_types import numpy_dtype, onnx_number, type_string


def require_cpu(device_type: str) -> None:
    if device_type.lower() != "cpu":
        raise RuntimeError(f"Rabbet has no memory on the device {device_type!r}; expected 'cpu'")


class OrtValue:
    """Shares its elements with the array that it is made from, and with the one that it gives back."""

    def __init__(self, array: NDArray[Any]) -> None:
        self._array = array

    @classmethod
    def ortvalue_from_numpy(
        cls, array: NDArray[Any], /, device_type: str = "cpu", device_id: int = 0
    ) -> OrtValue:
        require_cpu(device_type)
        return cls(np.asarray(array, numpy_dtype(array.dtype), order="C"))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls, shape: Sequence[int], element_type: DTypeLike | int, device_type: str = "cpu", device_id: int = 0
    ) -> OrtValue:
        require_cpu(device_type)
        return cls(np.zeros(shape, numpy_dtype(element_type)))

    def numpy(self) -> NDArray[Any]:
        return self._array

    def shape(self) -> list[int]:
        return list(self._array.shape)

    def data_type(self) -> str:
        return type_string(self._array.dtype.name)

    def element_type(self) -> int:
        return onnx_number(self._array.dtype)

    def data_ptr(self) -> int:
        return self._own_array().ctypes.data

    def tensor_size_in_bytes(self) -> int:
        return self._array.nbytes

    def device_name(self) -> str:
        return "cpu"

    def is_tensor(self) -> bool:
        return True

    def has_value(self) -> bool:
        return True

    def update_inplace(self, data: NDArray[Any] | OrtValue) -> None:
        source, target = np.asarray(data), self._own_array()
        if (source.dtype, source.shape) != (target.dtype, target.shape):
            raise RuntimeError(
                f"cannot write {source.dtype} of shape {list(source.shape)} "
                f"into {target.dtype} of shape {self.shape()}"
            )
        target[...] = source

    def _own_array(self) -> NDArray[Any]:
        """Dense and writable, which a KV cache that has grown in place is not."""
        self._array = np.require(self._array, requirements=["C", "W"])
        return self._array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._array, dtype) if copy else np.asarray(self._array, dtype)

    def __dlpack__(self, **options: Any) -> object:
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._array.__dlpack_device__()
