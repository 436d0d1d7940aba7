"""Finds the values that depend on constants alone, such as packed weights, and are worth computing once."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ..ir.values import Constant, Formula, Value, needed_for


def find_prepared(values: Sequence[Value], targets: Collection[Value], across_nodes: bool) -> set[Value]:
    """Those that a run can take as sources. `values` come operands first.

    A target that needs no input is computed by every run, with all that leads to it: there would be
    nothing to see or time otherwise. Without `across_nodes`, no whole node is computed ahead.
    """
    varying = {value for value in values if value.varies}
    from_constants: set[Value] = set()
    for value in values:
        if isinstance(value.recipe, Constant) or not from_constants.isdisjoint(value.operands):
            from_constants.add(value)
    each_run = varying.union(needed_for(target for target in targets if target not in varying))

    prepared = set()
    for value in reversed(values):
        if value not in each_run:
            continue
        for operand in value.operands:
            if operand in each_run or operand.is_source:
                continue
            # Moving data inside a formula is free, and a broadcast would grow if it were stored.
            is_free = isinstance(value.recipe, Formula) and (only_moves(operand) or operand not in from_constants)
            if is_free or not (across_nodes or (operand.origin is value.origin and value in varying)):
                each_run.add(operand)
            else:
                prepared.add(operand)
    return prepared - each_run


def only_moves(value: Value) -> bool:
    recipe = value.recipe
    return (
        isinstance(recipe, Formula)
        and recipe.expression == "{0}"
        and len(recipe.reads) == 1
        and recipe.reads[0].value.dtype == recipe.operands[0].dtype == value.dtype
    )
