"""Operators in terms of others, where PyTorch has no decomposition or only a slow one. They run on fake tensors."""

from . import functions, layers, windows, writes
from .table import DECOMPOSITIONS

__all__ = ["DECOMPOSITIONS", "functions", "layers", "windows", "writes"]
