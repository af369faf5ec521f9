"""Matrix products and attention."""

import math
from typing import Any

import torch

from rabbet.torch.aten.pointwise import scaled
from rabbet.torch.aten.reductions import reduce
from rabbet.torch.aten.registry import aten, maps
from rabbet.torch.aten.views import transpose
from rabbet.torch.values import (
    Number,
    Operand,
    UnmappedError,
    Value,
    expand,
    fixed,
    iota,
    op,
    tensor,
    unsqueeze,
    where,
    widened,
)


@maps(aten.mm, aten.bmm, aten.mv, aten.dot)
def _product(a: Value, b: Value) -> Value:
    return op("MatMul", widened(a), widened(b))


@maps(aten.addmm, aten.baddbmm, aten.addmv)
def _add_product(bias: Value, a: Value, b: Value, beta: Operand, alpha: Operand) -> Value:
    """With a beta of 0, a NaN in the bias does not count."""
    product = scaled(_product(a, b), alpha)
    return product if isinstance(beta, Number) and beta == 0 else product + scaled(widened(bias), beta)


def _log_sum_exp(queries: Value, keys: Value, is_causal: bool, mask: Value | None, scale: Operand) -> Value:
    """Of each query's scores, which the backward pass needs. A query with no key has 0."""
    transposed = transpose(widened(keys), 2, 3)
    if keys.shape[1] != queries.shape[1]:
        sharers = tensor(queries.size(1)) / keys.size(1)
        transposed = op("Gather", transposed, iota(queries.size(1)) / sharers, axis=1)
    scores = op("MatMul", widened(queries), transposed) * scale
    if mask is not None:
        scores = scores + mask
    if is_causal:
        scores = where(iota(keys.size(2)) > unsqueeze(iota(queries.size(2)), 1), -math.inf, scores)
    total = reduce("ReduceLogSumExp", scores, [-1], keeps=False)
    return where(total.equals(-math.inf), 0, total)


@maps(aten._scaled_dot_product_flash_attention_for_cpu)
def _attention(
    queries: Value,
    keys: Value,
    values: Value,
    dropout: float,
    is_causal: bool,
    mask: Value | None,
    scale: float | None,
) -> list[Value]:
    if fixed(dropout) != 0 or (mask is not None and mask.dtype == torch.bool):
        raise UnmappedError
    factor = tensor(queries.size(3), torch.float64).apply("Pow", -0.5) if scale is None else scale
    attributes: dict[str, Any] = {"is_causal": is_causal}
    scaled_queries = widened(queries)
    if isinstance(scale, float) and queries.dtype != torch.float64:  # An attribute is only a float32.
        attributes["scale"] = scale
    elif scale is not None:
        attributes["scale"], scaled_queries = 1.0, scaled_queries * scale
    # To the engine, a mask that is too short hides the other keys.
    whole_mask = mask and expand(mask, [keys.size(2)])
    result = op("Attention", scaled_queries, widened(keys), widened(values), whole_mask, **attributes)
    return [result, _log_sum_exp(queries, keys, is_causal, mask, factor)]
