"""Checks the options, and hands a model to the engine."""

import copyreg
import operator
import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeAlias

from rabbet import _native, pickling
from rabbet.errors import InvalidInputError
from rabbet.installed import announce_packages

if TYPE_CHECKING:
    from torch.export import ExportedProgram

    _Source: TypeAlias = (
        str | os.PathLike[str] | bytes | bytearray | memoryview | ExportedProgram | _native.GraphBuilder
    )

copyreg.pickle(_native.Model, pickling.reduce)


def _count(name: str, value: int, least: int, bits: int) -> int:
    """The value, or the most that a signed integer of so many bits holds."""
    if operator.index(value) < least:
        raise InvalidInputError(f"{name} is {value}; expected a positive number, or None")
    return min(operator.index(value), (1 << (bits - 1)) - 1)


def load(
    path_or_bytes: "_Source",
    threads: int | None = None,
    precision: str = "f32",
    cache_dir: str | os.PathLike[str] | None = None,
    *,
    target: str | None = None,
    max_variants: int | None = None,
    max_code_bytes: int | None = None,
    specialize: bool = True,
    extend_in_place: bool = True,
    tensor_parallel: bool = False,
    executors: Mapping[str, Mapping[str, str | float]] | None = None,
) -> _native.Model:
    """Reads an ONNX model. It compiles on the first call of each family of shapes.

    Args:
        path_or_bytes: The file, or its contents. A model with external data must be given by its path.
            Or a program of torch.export.
        threads: The most that one call uses. The default is RABBET_NUM_THREADS, or else all that the
            process may use.
        precision: "f32", or "bf16" to round the factors of products with weights, which is faster.
        cache_dir: Where compiled code is kept between processes, or "" for nowhere. The default is
            RABBET_CACHE_DIR, or else "rabbet" in the user's cache folder.
        target: Such as "avx512" or "avx2". The default is RABBET_TARGET, or else the host's.
        max_variants: Past this many in a slice, those with the fewest recent hits leave. The default is 256.
        max_code_bytes: The same for the size of all the model's code. The default is 256 MiB.
        specialize: Whether sizes that most calls have are compiled again, in the background, as constants.
        extend_in_place: Whether a KV cache that is fed back grows without a copy, as a read-only view.
        tensor_parallel: Splits the weights of matrix products among the ranks of an MPI job. Each rank must
            then make the same calls.
        executors: Those to load now, each with its options, such as {"mpi": {"timeout": 10}}. Others are
            loaded if a node needs them.
    """
    options = _native.Options()
    options.precision = str(precision)
    options.target = target or ""
    options.specialize = bool(specialize)
    # torch.compile builds its graphs, and PyTorch has no read-only tensors.
    options.extend_in_place = bool(extend_in_place) and not isinstance(path_or_bytes, _native.GraphBuilder)
    options.tensor_parallel = bool(tensor_parallel)
    options.executors = {
        executor: {name: str(value) for name, value in values.items()}
        for executor, values in (executors or {}).items()
    }
    if cache_dir is not None:
        options.cache_dir = cache_dir
    if threads is not None:
        options.threads = _count("threads", threads, least=0, bits=32)
    if max_variants is not None:
        options.max_variants = _count("max_variants", max_variants, least=1, bits=64)
    if max_code_bytes is not None:
        options.max_code_bytes = _count("max_code_bytes", max_code_bytes, least=1, bits=64)

    announce_packages()
    if isinstance(path_or_bytes, str | os.PathLike):
        return _native.load_file(path_or_bytes, options)
    if isinstance(path_or_bytes, bytes | bytearray | memoryview):
        return _native.load_bytes(bytes(path_or_bytes), options)
    if isinstance(path_or_bytes, _native.GraphBuilder):
        return path_or_bytes.build(options)
    if "torch" in sys.modules and isinstance(path_or_bytes, sys.modules["torch"].export.ExportedProgram):
        from rabbet.torch.exported import builder_of

        return builder_of(path_or_bytes).build(options)
    raise InvalidInputError(f"expected the path or the bytes of a model, got {type(path_or_bytes).__name__}")
