"""What a model declares about its inputs and outputs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TensorInfo:
    name: str
    dtype: str | None
    """NumPy's name for the type, such as "float32". Only an output's may be unknown."""
    shape: tuple[int | str | None, ...] | None
    """A size that may change is its name in the file, or None. The shape is None if even the rank is open."""
