"""Makes the dispatch for a group of values."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..errors import Error
from ..glsl.generate import generate
from ..ir.values import Launch, Value
from ..ir.workgroups import workgroup_counts
from ..layout import Triple, ceil_div
from ..limits import Limits
from .plan import Dispatch

_MOST_NAMED = 4


def make_dispatch(fused: Sequence[Value], limits: Limits) -> Dispatch:
    """`fused` ends in the result."""
    result = fused[-1]
    shader, walk = generate(fused, limits)
    launch = next((value.recipe for value in fused if isinstance(value.recipe, Launch)), None)
    grid = (launch and launch.grid) or walk.grid
    local_size = (launch and launch.local_size) or (
        (math.prod(result.local_size), 1, 1) if walk.tile else result.local_size
    )
    owns_texels = not (launch and launch.grid)
    workgroups = workgroup_counts(grid, local_size)
    if (launch and launch.linear) or (owns_texels and walk.is_linear):
        workgroups = _folded(math.prod(workgroups), limits)
    if any(count > most for count, most in zip(workgroups, limits.max_workgroups, strict=True)):
        raise Error(
            f"{result.origin.label}: a grid of {grid} needs {workgroups} workgroups, over the device's limit of "
            f"{limits.max_workgroups}. Use a larger local_size.\n  made at {result.origin.line}"
        )
    name = _kernel_name(fused)
    return Dispatch(name, result, tuple(fused), shader, grid, local_size, workgroups, walk if owns_texels else None)


def _folded(count: int, limits: Limits) -> Triple:
    rows = max(ceil_div(count, limits.max_workgroups[0]), 1)
    return ceil_div(count, rows), rows, 1


def _kernel_name(fused: Sequence[Value]) -> str:
    by_node = {value.origin: value.origin.label for value in fused}
    by_node |= {value.origin: value.recipe.name for value in fused if isinstance(value.recipe, Launch)}
    labels = list(by_node.values())
    if len(labels) > _MOST_NAMED:
        labels[_MOST_NAMED - 1 :] = [f"and_{len(labels) - _MOST_NAMED + 1}_more"]
    return "_".join([*labels, fused[-1].layout.storage, fused[-1].dtype.name])
