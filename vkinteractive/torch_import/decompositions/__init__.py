"""Operators in terms of others, where PyTorch has no decomposition or only a slow one. They run on fake tensors."""

from . import functions, layers, ordering, windows, writes
from .table import DECOMPOSITIONS

__all__ = ["DECOMPOSITIONS", "functions", "layers", "ordering", "windows", "writes"]
