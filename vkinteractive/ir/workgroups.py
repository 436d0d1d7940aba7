"""The workgroup of a dispatch that has one invocation for each texel."""

import math
from functools import lru_cache

from ..layout import Layout, Triple, ceil_div
from ..limits import Limits

_INVOCATIONS = 256
# Below this many, idle invocations cost nothing that can be measured.
_FEW_INVOCATIONS = 2048


def workgroup_counts(grid: Triple, local_size: Triple) -> Triple:
    x, y, z = map(ceil_div, grid, local_size)
    return x, y, z


@lru_cache(maxsize=1024)
def choose_local_size(layout: Layout, limits: Limits) -> Triple:
    invocations = min(_INVOCATIONS, limits.max_invocations, limits.max_local_size[0])
    if not layout.is_texture:
        return invocations, 1, 1
    # A GPU stores a texture in blocks that are taller than they are wide.
    width = 16 if limits.is_software else 8
    usual = (width, invocations // width, 1)
    launched = math.prod(workgroup_counts(layout.extents, usual)) * invocations
    if launched <= max(2 * math.prod(layout.extents), _FEW_INVOCATIONS):
        return usual
    local = [1, 1, 1]
    while math.prod(local) < invocations:
        growable = [axis for axis in range(3) if local[axis] < limits.max_local_size[axis]]
        local[
            min(
                growable,
                key=lambda axis: (local[axis] >= layout.extents[axis], local[axis] >= width, axis == 2, local[axis]),
            )
        ] *= 2
    return local[0], local[1], local[2]
