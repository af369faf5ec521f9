"""Rabbet in PyTorch: the backend of torch.compile, and the operators of packages as torch.ops."""

from rabbet.torch.compiled import CompiledGraph, graphs
from rabbet.torch.dynamo import backend
from rabbet.torch.packages import register, register_packages

__all__ = ["CompiledGraph", "backend", "graphs", "register", "register_packages"]
