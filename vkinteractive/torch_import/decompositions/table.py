"""The decomposition of each operator. One may return NotImplemented, to leave a call to PyTorch's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload

aten = torch.ops.aten
DECOMPOSITIONS: dict[OpOverload, Callable[..., Any]] = {}


def decomposes[F: Callable[..., Any]](*ops: OpOverload) -> Callable[[F], F]:
    def register(function: F) -> F:
        DECOMPOSITIONS.update(dict.fromkeys(ops, function))
        return function

    return register


def positions(x: Tensor, dim: int) -> Tensor:
    """0, 1, 2 and so on, as many as `x` has along `dim`."""
    return torch.arange(x.shape[dim], device=x.device)
