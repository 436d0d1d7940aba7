"""Launches the kernels in shaders/kernels/images/, which read an image pixel by pixel."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from ..dtypes import DType, Scalar, vector_type
from ..ir.index import Divisor
from ..ir.placement import Placement
from ..ir.scope import scope
from ..ir.values import ParameterValue, Value
from ..ir.walk import Walk
from ..layout import C, Layout, Shape, ceil_div
from .kernels import is_aligned, launch

_INVOCATIONS = 128
# Strips get longer only while this many invocations are left, which fill the device.
_ENOUGH_ON_A_GPU, _ENOUGH_ON_A_CPU = 2**19, 2**11


class Strips(NamedTuple):
    """An invocation makes several texels along an axis, so that they share some work."""

    axis: int
    longest: int
    """In texels. With 1, invocations sit on the result's texels as usual."""
    interleaved: bool = False
    """Whether a strip's texels lie `strip` elements apart, and not side by side over `strip` elements."""

    def parameters(self, result: Layout) -> tuple[int, dict[str, ParameterValue]]:
        """With the number of invocations."""
        walk = Walk(result)
        counts, spacing = list(walk.counts), list(walk.spans)
        enough = _ENOUGH_ON_A_CPU if scope().limits.is_software else _ENOUGH_ON_A_GPU
        longest = min(max(math.prod(counts) // enough, 1), self.longest)
        counts[self.axis] = ceil_div(counts[self.axis], longest)
        if self.interleaved:
            strip = counts[self.axis] * spacing[self.axis]
        else:
            strip = spacing[self.axis] = spacing[self.axis] * longest
        radices = tuple(counts[axis] for axis in walk.order[:3])
        divisors = {f"by_strips_{name}": Divisor(radix) for name, radix in zip("xyz", radices, strict=True)}
        return math.prod(counts), {"strip": strip, "strip_spacing": tuple(spacing), "strip_counts": radices, **divisors}


def launch_over_pixels(
    name: str,
    kernel: str,
    inputs: Mapping[str, Value],
    shape: Shape,
    dtype: DType,
    *,
    parameters: Mapping[str, ParameterValue],
    constants: Mapping[str, Scalar],
    defines: Mapping[str, str] | None = None,
    temporary: Placement | None = None,
    strips: Strips | None = None,
) -> Value:
    """One invocation for each texel of the result, or for each of `strips`. The image is `inputs["x"]`."""
    image = inputs["x"].layout
    # A second copy of the kernel for aligned sizes pays only where loads overlap.
    aligned = "false" if image.is_texture or scope().limits.is_software else "aligned"
    grid = local_size = None
    lanes = {"x": C}
    if strips:
        result, limits = scope().layout(shape, dtype), scope().limits
        count, placing = strips.parameters(result)
        parameters = {**parameters, **placing}
        if strips.longest > 1:
            invocations = min(_INVOCATIONS, limits.max_invocations, limits.max_local_size[0])
            grid, local_size, lanes["result"] = (count, 1, 1), (invocations, 1, 1), result.lane_axis
            defines = {**(defines or {}), "STRIP_ORDER": f"ivec3{tuple(Walk(result).order[:3])}"}
    return launch(
        name,
        ["images/pixels.glsl", f"images/{kernel}.glsl"],
        inputs,
        shape,
        dtype,
        parameters={"aligned": is_aligned(image), **parameters},
        constants=constants,
        defines={"VALUE": vector_type(image.dtype), "ALIGNED": aligned, **(defines or {})},
        grid=grid,
        local_size=local_size,
        lanes=lanes,
        linear=bool(grid),
        temporary=temporary,
    )
