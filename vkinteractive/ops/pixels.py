"""Launches the kernels in shaders/kernels/images/, which read an image pixel by pixel."""

from __future__ import annotations

from collections.abc import Mapping

from ..dtypes import DType, Scalar, vector_type
from ..ir.placement import Placement
from ..ir.scope import scope
from ..ir.values import ParameterValue, Value
from ..layout import C, Shape
from .kernels import is_aligned, launch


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
) -> Value:
    """One invocation for each texel of the result. The image is `inputs["x"]`."""
    image = inputs["x"].layout
    # A second copy of the kernel for aligned sizes pays only where loads overlap.
    aligned = "false" if image.is_texture or scope().limits.is_software else "aligned"
    return launch(
        name,
        ["images/pixels.glsl", f"images/{kernel}.glsl"],
        inputs,
        shape,
        dtype,
        parameters={"aligned": is_aligned(image), **parameters},
        constants=constants,
        defines={"VALUE": vector_type(image.dtype), "ALIGNED": aligned, **(defines or {})},
        lanes={"x": C},
        temporary=temporary,
    )
