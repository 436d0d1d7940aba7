"""Launches the kernels in shaders/kernels/rows/, which work along any dims of a tensor.

A kernel is a walk over the rows, a kind of tally, and a main: `reduce` gives one answer for each row,
`normalize` one for each element from its row's tally, and `scan` a running sum.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ..dtypes import FLOAT32, INT32, DType, Scalar, vector_type
from ..ir.index import Offset
from ..ir.placement import ROW_MAJOR
from ..ir.scope import scope
from ..ir.values import Value
from ..layout import LANES, Layout, N, Shape, W, ceil_div
from .kernels import is_aligned, launch
from .primitives import moved
from .teams import Build, Teams, Work, choose_build, choose_teams
from .walks import RowWalk, choose_lanes, digits_of, radix

_TEXELS_OF_A_TALLY = 3


@dataclass(frozen=True)
class Reduction:
    name: str
    tally: str
    """The file that says how elements are merged."""
    floats: bool
    """Whether they are merged as floats."""
    answer: str = "tally.value"
    """In GLSL, from the row's `tally` and, when normalizing, the `element`."""
    term: str = "texel"
    """In GLSL, what is merged for a `texel` of the input."""
    common: str = "vec4(0)"
    """In GLSL, the `common_term` of a row's answers when normalizing, which is computed once."""
    defines: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, Scalar] = field(default_factory=dict)
    fuses: bool = True


def reduced_shape(shape: Shape, dims: Collection[int], keepdim: bool) -> Shape:
    return tuple(1 if dim in dims else size for dim, size in enumerate(shape) if keepdim or dim not in dims)


def reduce_rows(reduction: Reduction, x: Value, dims: Collection[int], keepdim: bool, dtype: DType) -> Value:
    """One answer for all the elements that differ only along `dims`."""
    shape = reduced_shape(x.shape, dims, keepdim)
    walk = RowWalk(x.layout, digits_of(x.shape, dims, shape), x.layout.lane_axis)
    if walk.lane_digit and not walk.lanes_reduced:
        lanes = walk.lane_digit.target.axis
    elif keepdim:
        lanes = walk.lanes
    else:
        # A lone answer is stored along an axis that the result lacks.
        layout = scope().layout(shape, dtype)
        lanes = layout.lane_axis if layout.is_texture else N
        if lanes < len(shape):
            return moved(reduce_rows(reduction, x, dims, True, dtype), shape, Offset())
    return launch_rows(reduction, "reduce", x, walk, shape, dtype, lanes)


def along_rows(reduction: Reduction, main: str, x: Value, dims: Collection[int], dtype: DType) -> Value:
    """A result in the shape of `x`, from the main "normalize" or "scan"."""
    walk = RowWalk(x.layout, digits_of(x.shape, dims, x.shape), choose_lanes(x.layout, dims))
    return launch_rows(reduction, main, x, walk, x.shape, dtype, walk.lanes)


def launch_rows(
    reduction: Reduction, main: str, x: Value, walk: RowWalk, shape: Shape, dtype: DType, lanes: int
) -> Value:
    """The result, stored along `lanes`. If rows are shared out in parts, a first pass tallies each."""
    limits = scope().limits
    work = walk.work(main)._replace(exponentiates=reduction.tally == "exponentials")
    build = scope().choose(f"{reduction.name} {main}", choose_build(work, limits))
    teams = choose_teams(work, build, limits)
    kernel = _Kernel(reduction, x, walk, build)
    parts_shape = (teams.parts, work.rows, _TEXELS_OF_A_TALLY * LANES)
    if teams.parts == 1 and (not build.two_passes or limits.obstacle(Layout(parts_shape, "buffer", dtype=INT32))):
        return kernel.launch(main, work, teams, shape, dtype, lanes)
    parts = kernel.launch("first_pass", work, teams, parts_shape, INT32, W)
    if main == "reduce":
        work = Work(main, work.rows, teams.parts)
        teams = choose_teams(work, build._replace(batch=1, two_passes=False), limits)
    return kernel.launch(main, work, teams, shape, dtype, lanes, parts)


@dataclass(frozen=True)
class _Kernel:
    """What the two passes have in common."""

    reduction: Reduction
    x: Value
    walk: RowWalk
    build: Build

    def launch(
        self, main: str, work: Work, teams: Teams, shape: Shape, dtype: DType, lanes: int, parts: Value | None = None
    ) -> Value:
        reduction, walk, (invocations, batch, _) = self.reduction, self.walk, self.build
        workgroups = ceil_div(work.rows * teams.size, invocations)
        length = walk.work(work.main).batches(batch)
        files = ["walk", reduction.tally, *["adding"] * reduction.tally.endswith("sum"), "team", main]
        return launch(
            reduction.name + ("_parts" if main == "first_pass" else ""),
            [f"rows/{file}.glsl" for file in ["subgroups"] * scope().limits.subgroup_arithmetic + files],
            {"x": self.x, **({"parts": parts} if parts else {})},
            shape,
            dtype,
            grid=(workgroups * teams.parts * invocations if all(shape) else 0, 1, 1),
            local_size=(invocations, 1, 1),
            parameters={
                "row_count": work.rows,
                "row_length": length,
                "part_count": teams.parts,
                "part_length": ceil_div(length, teams.parts * teams.size) * teams.size,
                "tallied_parts": parts.shape[0] if parts else 0,
                "team_bits": teams.size.bit_length() - 1,
                "abreast_bits": teams.abreast.bit_length() - 1,
                "groups_radix": radix(workgroups),
                "aligned": is_aligned(self.x.layout),
                **reduction.parameters,
                **walk.parameters(batch, in_order=work.main == "scan"),
            },
            constants={"batch": batch, **walk.constants()},
            defines={
                "VALUE": vector_type(FLOAT32 if reduction.floats else INT32),
                "TO_BITS": "floatBitsToInt" if reduction.floats else "ivec4",
                "FROM_BITS": "intBitsToFloat" if reduction.floats else "ivec4",
                "TERM(texel)": f"({reduction.term})",
                "ALIGNED": "true" if self.x.layout.is_texture else "aligned",
                "ANSWER": f"({reduction.answer})",
                "COMMON": f"({reduction.common})",
                **reduction.defines,
                **({"SECOND_PASS": 1} if parts else {}),
            },
            lanes={"x": walk.lanes, "result": lanes},
            linear=True,
            fuses=reduction.fuses and main != "first_pass",
            temporary=ROW_MAJOR if main == "first_pass" else None,
        )
