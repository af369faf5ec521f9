"""What a model declares about its inputs and outputs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TensorInfo:
    name: str
    dtype: str | None
    """NumPy's name for the type, such as "float32", or "string". Only an output's may be unknown."""
    shape: tuple[int | str | None, ...] | None
    """A size that may change is its name in the file, or None. The shape is None if even the rank is open."""
    is_sequence: bool = False
    """It is a list of arrays, and the dtype and the shape are those of each."""
    is_optional: bool = False
    """It may be None. An input may also be left out."""
