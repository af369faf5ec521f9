"""ATen's operators in the engine's, one file for each family."""

from rabbet.torch.aten import (  # noqa: F401
    convolution,
    creation,
    indexing,
    normalization,
    numbers,
    pointwise,
    products,
    rearranging,
    reductions,
    transformer,
    views,
)
from rabbet.torch.aten.registry import MAPPINGS

__all__ = ["MAPPINGS"]
