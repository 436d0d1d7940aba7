"""Tunes a whole graph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..builder.graph import ComputeGraph
from ..errors import Error
from ..ir.nodes import Node, with_ancestors
from .bench import Bench, Version
from .edits import Draft, Edits, apply, target_refs
from .knobs import describe
from .memory import Found, key_of, recall, remember
from .search import better_choices, better_layouts
from .timer import Job


@dataclass(frozen=True, repr=False)
class Tuning:
    """What `tune` changed."""

    changes: dict[str, str]
    """By the names of nodes."""
    before_us: float
    after_us: float
    """The whole plan, and the conversions of its inputs and outputs."""
    is_remembered: bool
    """Whether the changes and times are an earlier call's, so that nothing was timed."""

    def __repr__(self) -> str:
        source = " (remembered)" if self.is_remembered else ""
        if not self.changes:
            return f"Nothing to change{source}: {self.after_us:,.1f} µs a run."
        lines = [f"  {name}: {change}" for name, change in self.changes.items()]
        return "\n".join([f"Tuned{source}: from {self.before_us:,.1f} to {self.after_us:,.1f} µs a run.", *lines])


def tune(graph: ComputeGraph, layouts: bool | None = None, again: bool = False) -> Tuning:
    if not (isinstance(layouts, bool | None) and isinstance(again, bool)):
        raise Error(f"tune: layouts and again must be True or False, got {layouts!r:.40} and {again!r:.40}.")
    layouts = graph.ir.auto if layouts is None else layouts
    with graph.lock:
        targets = target_refs(graph.ir)
        nodes = with_ancestors(target.node for target in targets)
        key = key_of(graph, nodes, layouts)
        recalled = None if again else recall(key, nodes)
        try:
            # A kernel of the user's that no output needs is not in the key.
            Draft(graph.ir, targets, recalled.edits if recalled else {})
        except Error:
            recalled = None
        found = recalled or _search(Bench(graph, targets), nodes, layouts)
        apply(graph, found.edits)
        if not recalled:
            remember(key, nodes, found)
            remember(key_of(graph, nodes, layouts), nodes, Found({}, found.after_us, found.after_us))
        return Tuning(_described(nodes, found.edits), found.before_us, found.after_us, bool(recalled))


def _search(bench: Bench, nodes: Sequence[Node], layouts: bool) -> Found:
    edits = better_choices(bench, better_layouts(bench, nodes) if layouts else {})
    # Dispatches that won alone, with their tensors in the caches, may still lose together.
    before, after = _whole(bench.version({})), _whole(bench.version(edits))
    duel = bench.duel(before, after)
    shared_us = bench.time_us(bench.unshared(before, bench.unshared(before, after)))
    before_us, after_us = shared_us + duel.incumbent_us, shared_us + duel.challenger_us
    return Found(edits, before_us, after_us) if edits and duel.is_won else Found({}, before_us, before_us)


def _whole(version: Version) -> list[Job]:
    is_all_timed = len(version.dispatches) == len(version.plan.dispatches)
    return [version.plan, *version.transfers] if version.dispatches and is_all_timed else version.jobs


def _described(nodes: Sequence[Node], edits: Edits) -> dict[str, str]:
    return {
        node.origin.name: "; ".join(
            dict.fromkeys(map(describe, filter(None, [edit.placement, *edit.choices.values()])))
        )
        for node in nodes
        if (edit := edits.get(node.origin.id))
    }
