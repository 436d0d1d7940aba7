"""The shader of a group of values that run as one dispatch."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ..dtypes import vector_type
from ..ir.values import Launch, Value
from ..ir.walk import Walk
from ..layout import Layout
from ..limits import Limits
from ..shader_files import read_shader
from .formulas import FormulaWriter
from .shader import Shader, Tensor, assemble
from .tensors import TensorForm
from .tiling import tiled_start, tiled_walk


def generate(fused: Sequence[Value], limits: Limits) -> tuple[Shader, Walk]:
    """The shader that computes the last of `fused`, and how its invocations share that out.

    `fused` holds formulas and at most one launch, which the formulas then follow in its `result_store`.
    """
    for value in fused:
        if isinstance(value.recipe, Launch):
            return _launch_shader(fused, value, value.recipe, limits), Walk(fused[-1].layout)
    return _formula_shader(fused, limits)


def _launch_shader(fused: Sequence[Value], launched: Value, launch: Launch, limits: Limits) -> Shader:
    result = fused[-1]
    form = TensorForm.of("result", result.layout, writes=True, lanes=launch.lanes.get("result"))
    writer = FormulaWriter(set(fused), launched)
    statements = writer.write(result, form.lanes)
    tensors = [Tensor(form, result, result.layout)]
    for name, value in (*launch.inputs.items(), *((name, value) for value, name in writer.loaded.items())):
        tensors.append(Tensor(TensorForm.of(name, value.layout, lanes=launch.lanes.get(name)), value, value.layout))
    store = f"void result_store(ivec4 at, {vector_type(launched.dtype)} texel) {{\n  {statements}\n}}"
    texts = [store, launch.source] if "result_store" in launch.source else [launch.source]
    parameters = {**launch.parameters, **writer.block.parameters}
    return assemble(texts, tensors, parameters, launch.constants, limits.preserves_nan)


def _formula_shader(fused: Sequence[Value], limits: Limits) -> tuple[Shader, Walk]:
    result = fused[-1]
    writer = FormulaWriter(set(fused))
    statements = writer.write(result, result.layout.lane_axis)
    # Tiles serve a GPU's wide loads. A CPU's caches hold whole rows anyway.
    tiled = None if limits.is_software else tiled_walk(fused)
    walk = tiled or Walk(result.layout, as_row=writer.is_pointwise and _in_one_order(result, writer.loaded))
    main, parameters = read_shader("kernels/formula.glsl"), writer.block.parameters
    if walk.tile:
        start, tile_parameters = tiled_start(walk)
        main = read_shader("kernels/tiled_formula.glsl").replace("START", start)
        parameters = tile_parameters | parameters
    tensors = [
        Tensor(TensorForm.of(name, v.layout, writes=v is result), v, _as_row(v.layout) if walk.as_row else v.layout)
        for v, name in {result: "result", **writer.loaded}.items()
    ]
    return assemble([main.replace("FORMULA", statements)], tensors, parameters, {}, limits.preserves_nan), walk


def _in_one_order(result: Value, loaded: Collection[Value]) -> bool:
    """Whether all are buffers that line up element by element, so that their rows do not matter."""
    layout = result.layout
    return not layout.is_texture and all(
        not value.layout.is_texture
        and (value.layout.numel == 1 or (value.shape, value.layout.lane_axis) == (layout.shape, layout.lane_axis))
        for value in loaded
    )


def _as_row(layout: Layout) -> Layout:
    if layout.numel == 1:
        return layout
    return Layout((layout.numel, *[1] * layout.lane_axis), "buffer", layout.packing, dtype=layout.dtype)
