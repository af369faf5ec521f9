"""Operators that PyTorch rewrites into mapped ones while it traces.

A rewrite costs far more compile time than a mapping, so what the usual models hold is mapped. Random
operators are in neither list: only PyTorch's own kernels draw the numbers that eager mode does.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch._decomp import get_decompositions

from rabbet.torch.aten import MAPPINGS
from rabbet.torch.aten.registry import aten

_POINTWISE = """
    addcdiv addcmul celu deg2rad elu frac glu hardshrink hardsigmoid hardswish heaviside isneginf isposinf
    lerp log_sigmoid_forward logaddexp logit nan_to_num _prelu_kernel rad2deg sinc softplus softshrink
    threshold xlogy
"""
_REARRANGING = """
    channel_shuffle diag_embed expand_copy eye im2col index_fill permute_copy pixel_shuffle
    pixel_unshuffle reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d
    replication_pad3d roll rot90 split_with_sizes_copy squeeze_copy stack t_copy transpose_copy unbind_copy
    unsafe_split unsafe_split_with_sizes unsqueeze_copy upsample_bicubic2d upsample_bilinear2d
    upsample_linear1d upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_trilinear3d
    _upsample_nearest_exact2d
"""
_REDUCING = """
    _adaptive_avg_pool2d addr aminmax count_nonzero linalg_cross linalg_vector_norm nansum native_batch_norm
    _native_batch_norm_legit _native_batch_norm_legit_functional _safe_softmax std std_mean
    _weight_norm_interface
"""
_LOSSES = """
    binary_cross_entropy binary_cross_entropy_with_logits huber_loss mse_loss smooth_l1_loss
    soft_margin_loss
"""
_GRADIENTS = """
    elu_backward embedding_dense_backward gelu_backward glu_backward hardsigmoid_backward hardswish_backward
    hardtanh_backward huber_loss_backward leaky_relu_backward _log_softmax_backward_data mish_backward
    mse_loss_backward native_batch_norm_backward native_dropout_backward native_group_norm_backward
    native_layer_norm_backward select_backward sigmoid_backward silu_backward slice_backward
    smooth_l1_loss_backward _softmax_backward_data softplus_backward tanh_backward threshold_backward
"""


def _linspace(*arguments: Any, dtype: torch.dtype | None = None, **keywords: Any) -> Any:
    """For integers, PyTorch's rewrite does not round as its kernel does."""
    if dtype is not None and not dtype.is_floating_point:
        return NotImplemented
    return torch._refs.linspace(*arguments, dtype=dtype, **keywords)


@functools.cache
def decompositions() -> dict[Any, Callable[..., Any]]:
    names = (_POINTWISE + _REARRANGING + _REDUCING + _LOSSES + _GRADIENTS).split()
    found = get_decompositions([getattr(aten, name) for name in names])
    found |= dict.fromkeys(get_decompositions([aten.linspace]), _linspace)
    return {target: rewrite for target, rewrite in found.items() if target not in MAPPINGS}
