"""Runs a package's parse and tiling functions without a model or the hardware."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rabbet import _native
from rabbet._native import Platform, platform_names
from rabbet.errors import InvalidInputError
from rabbet.installed import announce_packages

__all__ = ["Argument", "Function", "Platform", "Registry", "Tiling", "get_platform", "platform_names"]

_File: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True)
class Argument:
    """An input or an output. A constant has `values`: its elements' bytes, or a file that holds only them."""

    dtype: DTypeLike
    shape: Sequence[int]
    format: str = "ND"
    stored_shape: Sequence[int] | None = None
    stored_format: str | None = None
    values: bytes | _File | None = None


@dataclass(frozen=True)
class Tiling:
    key: int
    block_count: int
    data: bytes
    workspaces: list[int]


_Instance: TypeAlias = Argument | NDArray[Any]
_Declared: TypeAlias = _Instance | list[_Instance] | None


def get_platform(name: _File | Platform = "host") -> Platform:
    """One of platform_names(), or the path of a CANN .ini file. Its fields may be changed."""
    return name if isinstance(name, Platform) else _native.platform(name)


def _bytes_of(values: bytes | _File | None) -> bytes | None:
    try:
        return values if isinstance(values, bytes | None) else Path(values).read_bytes()
    except OSError as error:
        raise InvalidInputError(f"cannot read a constant: {error}") from error


def _native_argument(given: _Instance) -> _native.Argument:
    if isinstance(given, np.ndarray):
        given = Argument(given.dtype, given.shape, values=given.astype(given.dtype.name).tobytes())
    if not isinstance(given, Argument):
        raise InvalidInputError(f"expected an Argument or an array, got {type(given).__name__}")
    dtype = given.dtype if isinstance(given.dtype, str) else np.dtype(given.dtype).name
    return _native.Argument(
        dtype, given.shape, given.format, given.stored_shape, given.stored_format, _bytes_of(given.values)
    )


def _native_arguments(declared: Sequence[_Declared]) -> list[list[_native.Argument]]:
    lists = [each if isinstance(each, list) else [] if each is None else [each] for each in declared]
    return [[_native_argument(instance) for instance in instances] for instances in lists]


class Function:
    """An operator's parse and tiling functions. It keeps their library open."""

    def __init__(self, native: _native.TilingFunction) -> None:
        self._native = native
        self.package = native.package

    def parse(self, text: str | None = None, platform: _File | Platform = "host") -> bytes:
        """The compile info, from `text` or else from the operator's own. Empty without a parse function."""
        return self._native.parse(text, get_platform(platform))

    def tile(
        self,
        inputs: Sequence[_Declared],
        outputs: Sequence[_Declared],
        attributes: Mapping[str, object] | None = None,
        *,
        platform: _File | Platform = "host",
        compile_info: bytes | None = None,
        node_name: str = "",
        opset: int = 1,
        data_capacity: int | None = None,
        workspace_capacity: int | None = None,
    ) -> Tiling:
        """Runs the tiling function.

        Args:
            inputs: One for each that the operator declares: an Argument, an array for a constant, None for
                one that is left out, or a list for one that repeats.
            outputs: Likewise.
            attributes: Ints, bools, floats, strings, lists of one of those, and lists of lists of ints.
            compile_info: What `parse` gave. The default is to parse the operator's own text.
            data_capacity: Tiling data beyond this many bytes is an error. The default is 64 KiB.
            workspace_capacity: And so are more workspaces than this. The default is 16.
        """
        context = _native.TilingContext(
            _native_arguments(inputs), _native_arguments(outputs), dict(attributes or {}), compile_info
        )
        context.platform = get_platform(platform)
        context.node_name = node_name
        context.opset = opset
        if data_capacity is not None:
            context.data_capacity = data_capacity
        if workspace_capacity is not None:
            context.workspace_capacity = workspace_capacity
        return Tiling(*self._native.tile(context))


class Registry:
    """The functions in one library or, without one, those that a model would use if it were loaded now."""

    def __init__(self, library: _File | None = None) -> None:
        announce_packages()
        self._native = _native.TilingRegistry() if library is None else _native.TilingRegistry(library)

    def find(self, name: str) -> Function:
        """`name` is such as "TopK" or "com.example.Scale"."""
        return Function(self._native.find(name))
