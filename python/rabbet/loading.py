"""Checks the options, and hands a model to the engine."""

import operator
import os

from rabbet import _native
from rabbet.errors import InvalidInputError, UnsupportedError

_MOST_THREADS = 2**31 - 1  # What the engine's option holds.


def load(
    path_or_bytes: str | os.PathLike[str] | bytes | bytearray | memoryview,
    threads: int | None = None,
    precision: str = "f32",
    cache_dir: str | os.PathLike[str] | None = None,
) -> _native.Model:
    """Reads an ONNX model. It compiles on the first call of each family of shapes.

    Args:
        path_or_bytes: The file, or its contents. A model with external data must be given by its path.
        threads: The most that one call uses. The default is RABBET_NUM_THREADS, or else all that the
            process may use.
        precision: What float32 models compute in. Only "f32" is supported.
        cache_dir: Must be None, as compiled code is kept in memory only.
    """
    if precision != "f32":
        raise UnsupportedError(f"unsupported: the precision {precision!r}; expected 'f32'")
    if cache_dir is not None:
        raise UnsupportedError("unsupported: a cache_dir; compiled code is kept in memory only")
    options = _native.Options()
    if threads is not None:
        if operator.index(threads) < 0:
            raise InvalidInputError(f"threads is {threads}; expected a positive number, or None")
        options.threads = min(threads, _MOST_THREADS)

    if isinstance(path_or_bytes, str | os.PathLike):
        return _native.load_file(path_or_bytes, options)
    if isinstance(path_or_bytes, bytes | bytearray | memoryview):
        return _native.load_bytes(bytes(path_or_bytes), options)
    raise InvalidInputError(f"expected the path or the bytes of a model, got {type(path_or_bytes).__name__}")
