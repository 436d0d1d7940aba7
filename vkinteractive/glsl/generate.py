"""The shader of a group of values that run as one dispatch."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ..dtypes import vector_type
from ..ir.index import Index
from ..ir.values import Formula, Launch, Read, Value
from ..ir.walk import Walk
from ..limits import Limits
from .formulas import FlatWriter, FormulaWriter, LaneWriter
from .mains import formula_main
from .shader import Shader, Tensor, assemble
from .tensors import TensorForm
from .tiling import Crossing, crossing_load, tiled_walk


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
    texel = writer.write(result, form.lanes)
    statements = "\n  ".join([*writer.block.lines, f"result_write(at, {texel});"])
    tensors = [Tensor(form, result)]
    for name, value in (*launch.inputs.items(), *((name, value) for value, name in writer.loaded.items())):
        tensors.append(Tensor(TensorForm.of(name, value.layout, lanes=launch.lanes.get(name)), value))
    store = f"void result_store(ivec4 at, {vector_type(launched.dtype)} texel) {{\n  {statements}\n}}"
    texts, parameters = [launch.source], dict(launch.parameters)
    # An edited formula has parameters of the same names as an unused store's.
    if "result_store" in launch.source:
        texts, parameters = [store, *texts], parameters | writer.block.parameters
    return assemble(texts, tensors, parameters, launch.constants, limits)


def _formula_shader(fused: Sequence[Value], limits: Limits) -> tuple[Shader, Walk]:
    result = fused[-1]
    # Tiles and turns serve a GPU's wide loads. A CPU's caches hold whole rows anyway.
    crossing = None if limits.is_software else crossing_load(fused)
    kind = FlatWriter if _is_flat(fused) else LaneWriter if _suits_lanes(result, crossing) else FormulaWriter
    as_row = kind is not FormulaWriter
    writer = kind(set(fused), across=crossing.across if crossing and not as_row else None)
    texel = writer.write(result, result.layout.lane_axis)
    if crossing and not as_row:
        walk = tiled_walk(result.layout, crossing, in_squares=bool(writer.shared_loads))
    else:
        has_turns = not limits.is_software and (kind is FlatWriter or result.layout.is_texture)
        walk = Walk(result.layout, as_row, turns=_turns([result, *writer.loaded]) if has_turns else 1)
    main, parameters = formula_main(walk, writer.block.lines, texel, writer.shared_loads)
    named = {result: "result", **writer.loaded}
    tensors = [Tensor(TensorForm.of(name, v.layout, writes=v is result), v) for v, name in named.items()]
    return assemble([main], tensors, parameters | writer.block.parameters, {}, limits), walk


def _turns(tensors: Collection[Value]) -> int:
    """Narrow texels take several loads to keep as many bytes on their way as one of 16 does."""
    return 4 // max(value.dtype.itemsize for value in tensors)


def _suits_lanes(result: Value, crossing: Crossing | None) -> bool:
    if not (result.flat_reach and crossing):
        return bool(result.flat_reach)
    return crossing.along_lanes in result.layout.stacking[0][: result.flat_reach]


def _is_flat(fused: Sequence[Value]) -> bool:
    """Whether the formulas are pointwise, and read and write only buffers in one order."""
    result = fused[-1]
    sources = [o.source for value in fused if isinstance(value.recipe, Formula) for o in value.recipe.operands]
    reads = [source for source in sources if isinstance(source, Read)]
    if any(isinstance(source, Index) for source in sources) or any(r.index is not None or r.when for r in reads):
        return False
    loaded = {read.value for read in reads}.difference(fused)
    # Accessors merge the axes beyond the fourth, so they cannot broadcast one of them.
    return all(
        not value.layout.is_texture
        and value.layout.lane_axis == result.layout.lane_axis
        and (result.rank <= 4 or value.size_class is result.size_class)
        for value in (result, *loaded)
    )
