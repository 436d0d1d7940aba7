"""Declares one tensor to a shader: its binding, its sizes and its accessors."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ..dtypes import DType, vector_type
from ..ir.index import Divisor
from ..ir.values import ParameterValue
from ..layout import Layout
from ..shader_files import read_shader
from .library import definitions
from .types import SPELLINGS, scalar_type

COMPONENTS = "xyzw"
_AXIS_NAMES = "whcn"


def _by_count(axis: int) -> Callable[[Layout], Divisor]:
    return lambda layout: Divisor(layout.texel_counts[axis])


# The parameters that come with every tensor, by the suffix of their names.
SIZE_PARAMETERS: Mapping[str, Callable[[Layout], ParameterValue]] = {
    "sizes": lambda layout: layout.sizes,
    "steps": lambda layout: layout.steps,
    "counts": lambda layout: layout.texel_counts,
    "limits": lambda layout: layout.extents,
    "numel": lambda layout: layout.numel,
    "by_row": lambda layout: Divisor(layout.sizes[layout.lane_axis]),
    **{f"by_{name}": _by_count(axis) for axis, name in enumerate(_AXIS_NAMES)},
}


class TensorForm(NamedTuple):
    """All that a shader's text knows of a tensor. It holds no size."""

    name: str
    storage: str
    dtype: DType
    stacking: tuple[tuple[int, ...], ...]
    lane_axis: int
    lanes: int
    """The axis that `_load` and `_store` run along."""
    hashed: int
    writes: bool

    @classmethod
    def of(cls, name: str, layout: Layout, writes: bool = False, lanes: int | None = None) -> TensorForm:
        lanes = layout.lane_axis if lanes is None else lanes
        return cls(name, layout.storage, layout.dtype, layout.stacking, layout.lane_axis, lanes, layout.hashed, writes)

    @property
    def descriptor(self) -> str:
        if self.storage == "buffer":
            return "storage buffer"
        return "storage image" if self.writes else "sampled image"

    @property
    def extension(self) -> str | None:
        return SPELLINGS[self.dtype].extension if self.storage == "buffer" else None

    def declaration(self, binding: int, used: Container[str]) -> str:
        spelling, name = SPELLINGS[self.dtype], self.name
        if self.storage != "buffer":
            kind = f"{spelling.prefix}{'image' if self.writes else 'sampler'}{self.storage[-2]}D"
            if self.writes:
                return f"layout(binding = {binding}, {spelling.image_format}) uniform writeonly {kind} {name};"
            return f"layout(binding = {binding}) uniform {kind} {name};"
        start = f"layout(binding = {binding}, std430) {'' if self.writes else 'readonly '}buffer"
        scalars = f"{start} {name}_as_scalars {{ {spelling.stored_scalar} {name}[]; }};"
        views = {"pairs": spelling.stored_pair, "texels": spelling.stored_vector, "chunks": "uvec4"}
        views["unchecked"] = spelling.stored_scalar
        return scalars + "".join(
            f"\n{start} {name}_as_{view} {{ {kind} {name}_{view}[]; }};"
            for view, kind in views.items()
            if f"{name}_{view}" in used
        )


@lru_cache(maxsize=1024)
def accessors(form: TensorForm) -> dict[str, str]:
    """The definitions in shaders/tensors/, filled in for one tensor."""
    spelling = SPELLINGS[form.dtype]
    fillings = {
        "VEC": vector_type(form.dtype),
        "SCALAR": scalar_type(form.dtype),
        "WIDE_VEC": f"{spelling.prefix}vec4",
        "WIDE_SCALAR": spelling.wide_scalar,
        "STORED_VEC": spelling.stored_vector,
        "STORED_PAIR": spelling.stored_pair,
        "STORED_SCALAR": spelling.stored_scalar,
        "XYZ": "xy" if form.storage == "texture2d" else "xyz",
        "LANE_AXIS": str(form.lane_axis),
        "STACK": _stack(form),
        "UNSTACK": _unstack(form),
        "OUTER_DIGITS": "\n  ".join(
            f"at.{COMPONENTS[axis]} = next_digit(offset, NAME_sizes.{COMPONENTS[axis]}, NAME_by_{_AXIS_NAMES[axis]});"
            for axis in form.stacking[0][1:-1]
        ),
    }
    own = read_shader(f"tensors/{'buffer' if form.storage == 'buffer' else 'texture'}.glsl")
    text = f"const int NAME_lanes = {form.lanes};\n\n{own}\n{read_shader('tensors/any.glsl')}"
    text = re.sub(r"\b[A-Z_]+\b", lambda token: fillings.get(token[0], token[0]), text)
    return definitions(re.sub(r"\bNAME", form.name, text))


def _stack(form: TensorForm) -> str:
    """x, y and z from an index in texels."""

    def term(axis: int, is_innermost: bool) -> str:
        at = f"at.{COMPONENTS[axis]}"
        return at if is_innermost else f"{at} * NAME_steps.{COMPONENTS[axis]}"

    return ", ".join(" + ".join(term(axis, axis == axes[0]) for axis in axes) or "0" for axes in form.stacking)


def _unstack(form: TensorForm) -> str:
    """Statements that set `at`, in texels, from `pos`."""
    lines = []
    for component, axes in zip(COMPONENTS, form.stacking, strict=False):
        if axes:
            lines.append(f"at.{COMPONENTS[axes[0]]} = pos.{component};")
        for inner, outer in pairwise(axes):
            at_inner, at_outer = f"at.{COMPONENTS[inner]}", f"at.{COMPONENTS[outer]}"
            lines.append(f"{at_outer} = divide({at_inner}, NAME_by_{_AXIS_NAMES[inner]});")
            lines.append(f"{at_inner} -= {at_outer} * NAME_counts.{COMPONENTS[inner]};")
    return "\n  ".join(lines)
