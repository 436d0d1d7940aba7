"""The `main` around a formula: how an invocation finds the texels that its walk gives it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..dtypes import vector_type
from ..ir.index import Divisor
from ..ir.values import ParameterValue
from ..ir.walk import Walk
from ..layout import LANES
from ..shader_files import read_shader
from .tensors import COMPONENTS

_EACH_TURN = "[[unroll]] for (int turn = 0; turn < TURNS; turn++) {"


def formula_main(
    walk: Walk, statements: Sequence[str], texel: str, shared_loads: Sequence[str]
) -> tuple[str, dict[str, ParameterValue]]:
    """The text and its parameters. `statements` compute the variable `texel` from `at`."""
    start, parameters = _tiled_start(walk) if walk.tile else _spread_start(walk) if walk.turns > 1 else ([], {})
    turns = walk.turns if walk.across is None else LANES
    write = "result_write_four" if walk.as_row else "result_write"
    if turns > 1:
        file, formula = "several_texels", "\n    ".join([*statements, f"texels[turn] = {texel};"])
    else:
        file = "tiled_formula" if walk.tile else "flat_formula" if walk.as_row else "formula"
        formula = "\n  ".join([*statements, f"{write}(at, {texel});"])
    fillings = {
        "START": "\n  ".join(start),
        "SHARED_LOADS": "\n  ".join(shared_loads),
        "FORMULA": formula,
        "PLACE": "int" if walk.as_row else "ivec4",
        "WRITE": write,
        "COUNT": str(turns),
        "VEC": vector_type(walk.layout.dtype),
    }
    return re.sub("|".join(fillings), lambda token: fillings[token[0]], read_shader(f"kernels/{file}.glsl")), parameters


def _tiled_start(walk: Walk) -> tuple[list[str], dict[str, ParameterValue]]:
    assert walk.tile
    *inner, outer = (COMPONENTS[axis] for axis in walk.order)
    parameters: dict[str, ParameterValue] = {"tile": walk.tile, "tiles": walk.tile_counts}
    for name, radices in (("tile", walk.tile), ("tiles", walk.tile_counts)):
        parameters |= {f"by_{name}_{c}": Divisor(radix) for c, radix in zip(COMPONENTS, radices, strict=True)}
    del parameters[f"by_tiles_{outer}"]
    within = (COMPONENTS[axis] for axis in walk.tile_order)
    lines = [
        "int number = linear_invocation();",
        *(f"at.{c} = next_digit(number, tile.{c}, by_tile_{c});" for c in within),
        *(f"at.{c} += tile.{c} * next_digit(number, tiles.{c}, by_tiles_{c});" for c in inner),
        f"at.{outer} += tile.{outer} * number;",
        f"at *= ivec4{walk.spans};",
    ]
    if walk.across is not None:
        place = f"at + turn * ivec4{tuple(int(axis == walk.across) for axis in range(4))}"
        lines += _each_turn(place, "all(lessThan(places[turn], result_sizes))")
    return lines, parameters


def _spread_start(walk: Walk) -> tuple[list[str], dict[str, ParameterValue]]:
    if walk.as_row:
        lines = ["int number = linear_invocation();", "if (number >= turn_step) return;"]
        lines += _each_turn("number + turn * turn_step", "result_has_four(places[turn])")
        return lines, {"turn_step": walk.grid[0]}
    position = "pos + ivec3(0, turn * turn_step, 0)"
    lines = ["ivec3 pos = ivec3(gl_GlobalInvocationID);", "if (pos.y >= turn_step) return;"]
    lines += _each_turn(f"result_index({position})", f"all(lessThan({position}, result_limits))")
    return lines, {"turn_step": walk.grid[1]}


def _each_turn(place: str, exists: str) -> list[str]:
    return [_EACH_TURN, f"  places[turn] = {place};", f"  exists[turn] = {exists};", "}"]
