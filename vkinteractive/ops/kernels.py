"""Makes a value from a kernel in shaders/kernels/, and gives it the node's layout."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..dtypes import DType, Scalar
from ..ir.index import Divisor
from ..ir.placement import INHERITED, Placement
from ..ir.scope import scope
from ..ir.values import Launch, ParameterValue, Value
from ..layout import DEFAULT_AXIS_MAP, LANES, PACKINGS, Layout, Shape, Triple
from ..shader_files import read_shader
from .primitives import copy

CHANNELS_LAST = Placement("buffer", "channels", DEFAULT_AXIS_MAP)
# For what a kernel reads by offset. Too large a tensor is refused, and does not fall back to a texture.
BUFFER_ONLY = Placement("buffer", "width", DEFAULT_AXIS_MAP, strict=True)


def preferred(placement: Placement) -> Placement:
    """`placement` if the node may pick its result's layout, else the node's own."""
    return placement if scope().auto else INHERITED


def is_aligned(layout: Layout) -> bool:
    """Whether a kernel may read this tensor with `_aligned`: no texel straddles two rows."""
    return layout.is_texture or layout.sizes[layout.lane_axis] % LANES == 0


def with_divisors(radices: Mapping[str, int]) -> dict[str, ParameterValue]:
    return {**radices, **{f"by_{name}": Divisor(radix) for name, radix in radices.items()}}


def launch(
    name: str,
    shader_file: str | Sequence[str],
    inputs: Mapping[str, Value],
    shape: Shape,
    dtype: DType,
    *,
    grid: Triple | None = None,
    local_size: Triple | None = None,
    parameters: Mapping[str, ParameterValue] | None = None,
    constants: Mapping[str, Scalar] | None = None,
    defines: Mapping[str, Scalar | str] | None = None,
    lanes: Mapping[str, int] | None = None,
    linear: bool = False,
    fuses: bool = True,
    prefer: Placement = INHERITED,
    temporary: Placement | None = None,
) -> Value:
    """The result of a kernel. Keywords that `Launch` has mean the same here.

    `shader_file` is relative to shaders/kernels/; several are joined in order, after a `#define` for each
    of `defines`. A kernel whose `grid` depends on the axis that it stores along must name it in
    `lanes["result"]`. The result has the node's layout, or `prefer` where the node may pick. One that only
    the node itself reads stays in `temporary`.
    """
    files = [shader_file] if isinstance(shader_file, str) else shader_file
    header = "\n".join(f"#define {key} {int(v) if isinstance(v, bool) else v}" for key, v in (defines or {}).items())
    source = "\n\n".join(filter(None, [header, *(read_shader(f"kernels/{file}").strip() for file in files)])) + "\n"
    recipe = Launch(
        name, source, inputs, grid, local_size, parameters or {}, constants or {}, lanes or {}, linear, fuses
    )
    placement = temporary or preferred(prefer)
    wanted = scope().layout(shape, dtype, placement)
    along = recipe.lanes.get("result", wanted.lane_axis)
    # A buffer can be written along any axis, but `result_locate` walks it along its own.
    if along == wanted.lane_axis or (grid and not wanted.is_texture):
        return scope().value(shape, dtype, recipe, placement)
    why = f"the {name} kernel stores along {PACKINGS[along]}, so its result is repacked"
    stored = scope().value(shape, dtype, recipe, Placement(wanted.storage, PACKINGS[along]), why)
    return copy(stored, placement, note=why)
