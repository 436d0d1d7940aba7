"""The vertical axis of a roofline: the operations of a dispatch, and the most that a device can do."""

from __future__ import annotations

from functools import cache

from ..builder.graph import ComputeGraph
from ..errors import Error
from ..ir.values import Launch, Value
from ..layout import C
from ..planning import Dispatch
from ..planning.preparation import only_moves
from .clocks import OPERATIONS_PER_STEP, multiply_adds
from .timer import Timer


def operations(dispatch: Dispatch) -> int:
    """Two for each term of a product. Any other operator counts one for each element, as does a plain copy."""
    return max(sum(map(_operations, dispatch.fused)), dispatch.result.layout.numel)


def _operations(value: Value) -> int:
    recipe, numel = value.recipe, value.layout.numel
    if not isinstance(recipe, Launch):
        return 0 if only_moves(value) else numel
    if not (numel and recipe.constants.keys() & {"ROWS", "PIXELS"}):
        return max([numel, *(operand.layout.numel for operand in value.operands)])
    # The terms are counted before the kernel's operands were padded.
    padded = recipe.inputs["a"], recipe.inputs["b"]
    a, b = (v.operands[0] if v.origin is value.origin and v.operands else v for v in padded)
    is_convolution = recipe.lanes["result"] == C
    return 2 * numel * (b.layout.numel // value.shape[1] if is_convolution else a.shape[-1] if a.rank else 1)


@cache
def peak_gflop_per_s(device: str) -> float | None:
    """Of float32 multiplications and additions that touch no memory. None if they cannot be timed."""
    try:
        graph = ComputeGraph("buffer", "width", device=device)
        texels, steps = (2**13, 64) if graph.device.is_software else (2**20, 128)
        dispatch = multiply_adds(graph, texels, steps)
        fastest_us = float(Timer(graph.session).samples_us([dispatch], 9).min())
    except Error:
        return None
    return OPERATIONS_PER_STEP * steps * texels / fastest_us / 1000 if fastest_us else None
