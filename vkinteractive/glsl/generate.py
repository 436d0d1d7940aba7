"""The shader of a group of values that run as one dispatch."""

from __future__ import annotations

from collections.abc import Collection

from ..ir.values import Launch, Value
from ..layout import Layout
from ..limits import Limits
from ..shader_files import read_shader
from .formulas import FormulaWriter
from .shader import Shader, Tensor, assemble
from .tensors import TensorForm
from .types import vector_type


def generate(result: Value, fused: Collection[Value], limits: Limits) -> tuple[Shader, Layout]:
    """The shader that computes `result` from `fused`, and the layout by which it walks over `result`.

    `fused` holds formulas and at most one launch, which the formulas then follow in its `result_store`.
    """
    launched = next((value for value in fused if isinstance(value.recipe, Launch)), None)
    launch = launched.recipe if launched and isinstance(launched.recipe, Launch) else None
    lanes = launch.lanes if launch else {}
    result_form = TensorForm.of("result", result.layout, writes=True, lanes=lanes.get("result"))
    writer = FormulaWriter(fused, launched)
    statements = writer.write(result, result_form.lanes)

    as_row = not launch and writer.is_pointwise and _in_one_order(result, writer.loaded)
    tensors = [Tensor(result_form, result, _as_row(result.layout) if as_row else result.layout)]
    named = [*(launch.inputs.items() if launch else ()), *((name, v) for v, name in writer.loaded.items())]
    for name, value in named:
        form = TensorForm.of(name, value.layout, lanes=lanes.get(name))
        tensors.append(Tensor(form, value, _as_row(value.layout) if as_row else value.layout))

    parameters = writer.block.parameters
    if launched and launch:
        store = f"void result_store(ivec4 at, {vector_type(launched.dtype)} texel) {{\n  {statements}\n}}"
        texts = [store, launch.source] if "result_store" in launch.source else [launch.source]
        shader = assemble(texts, tensors, {**launch.parameters, **parameters}, launch.constants, limits.preserves_nan)
    else:
        main = read_shader("kernels/formula.glsl").replace("FORMULA", statements)
        shader = assemble([main], tensors, parameters, {}, limits.preserves_nan)
    return shader, tensors[0].layout


def _in_one_order(result: Value, loaded: Collection[Value]) -> bool:
    """Whether all are buffers that line up element by element, so that their rows do not matter."""
    layout = result.layout
    return not layout.is_texture and all(
        value.layout.numel == 1
        or (not value.layout.is_texture and value.shape == layout.shape and value.layout.lane_axis == layout.lane_axis)
        for value in loaded
    )


def _as_row(layout: Layout) -> Layout:
    if layout.numel == 1:
        return layout
    return Layout((layout.numel, *[1] * layout.lane_axis), "buffer", layout.packing, dtype=layout.dtype)
