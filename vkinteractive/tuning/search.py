"""Looks for the edits that make a whole graph faster."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from itertools import batched

from ..errors import Error
from ..ir.nodes import Node, Ref
from ..layout import PACKINGS, STORAGES
from ..planning import Dispatch
from .bench import Bench, Version, signature
from .edits import Edit, Edits, has_named_layout, has_own_kernel, merged
from .knobs import Knob, knobs_of, layout_edit
from .progress import progress

# Another layout means new shaders for a tensor's writer and readers, so only the costliest are tried.
_MOST_LAYOUT_GROUPS = 6
_COMPILED_AT_ONCE = 16


def better_layouts(bench: Bench, nodes: Sequence[Node]) -> Edits:
    """For one group of tensors after another: the best packing, then the best storage, for the plan as a whole."""
    edits: Edits = {}
    current = bench.version(edits)
    bench.compile(current.jobs)
    bench.time_us(progress("timing", current.jobs))
    groups = _layout_groups(bench, current, nodes)[:_MOST_LAYOUT_GROUPS]
    for group, options in progress(
        "tuning layouts", [(g, options) for g in groups for options in (PACKINGS, STORAGES)]
    ):
        layout = current.draft.value(Ref(group[0])).layout
        best, best_us = None, bench.time_us(current.jobs)
        versions = []
        for option in options:
            if option in (layout.storage, layout.packing):
                continue
            edit = layout_edit(layout, *((layout.storage, option) if options is PACKINGS else (option, layout.packing)))
            tried = merged(edits, {node.origin.id: edit for node in group})
            with suppress(Error):
                versions.append((tried, bench.version(tried)))
        bench.compile(job for _, version in versions for job in version.jobs)
        for tried, version in versions:
            with suppress(Error):
                if (time_us := bench.time_us(version.jobs, give_up_at=best_us)) < best_us:
                    best, best_us = (tried, version), time_us
        if best and bench.duel(current.jobs, best[1].jobs).is_won:
            edits, current = best
    return edits


def _layout_groups(bench: Bench, version: Version, nodes: Sequence[Node]) -> list[list[Node]]:
    """The nodes whose results reach memory, those written alike together, the costliest first."""
    writers = {dispatch.result: dispatch for dispatch in version.dispatches}
    touching = defaultdict(list)
    for dispatch in version.dispatches:
        for value in (*dispatch.reads, dispatch.result):
            touching[value].append(dispatch)
    groups: defaultdict[Hashable, list[Node]] = defaultdict(list)
    costs_us: defaultdict[Hashable, float] = defaultdict(float)
    for node in nodes:
        if has_named_layout(node) or has_own_kernel(node) or node.is_sequence:
            continue
        value = version.draft.value(Ref(node))
        if value.origin is node.origin and (value in writers or node.origin.op == "input"):
            key = signature(writers[value]) if value in writers else value.layout
            groups[key].append(node)
            costs_us[key] += bench.time_us(touching[value])
    return [groups[key] for key in sorted(groups, key=lambda key: -costs_us[key])]


def better_choices(bench: Bench, edits: Edits) -> Edits:
    """`edits`, with the best workgroup, tile or team for each dispatch.

    These leave other nodes' work alone, so one plan tries a candidate on every node at once.
    """
    knobs: defaultdict[int, dict[Knob, None]] = defaultdict(dict)
    for dispatch in bench.version(edits).dispatches:
        for knob in knobs_of(dispatch, bench.graph.ir.limits):
            knobs[knob.node][knob] = None
    # A node's knobs are turned one after another.
    for turn in range(max(map(len, knobs.values()), default=0)):
        turned = [list(own)[turn] for own in knobs.values() if turn < len(own)]
        edits = merged(edits, _best_turns(bench, edits, turned))
    return edits


def _best_turns(bench: Bench, edits: Edits, knobs: Sequence[Knob]) -> Edits:
    current = _by_node(bench.version(edits))
    trials = []
    for number in range(max(len(knob.others) for knob in knobs)):
        tried = {knob.node: knob.edit(knob.others[number]) for knob in knobs if number < len(knob.others)}
        trials += _planned(bench, edits, list(tried.items()))
    best: dict[int, tuple[Edit, list[Dispatch]]] = {}
    for batch in progress("tuning workgroups", list(batched(trials, _COMPILED_AT_ONCE))):
        bench.compile(dispatch for _, _, dispatches in batch for dispatch in dispatches)
        for node, edit, dispatches in batch:
            with suppress(Error):
                if bench.time_us(dispatches) < bench.time_us(best[node][1] if node in best else current[node]):
                    best[node] = edit, dispatches
    duels = progress("confirming", list(best.items()))
    return {node: edit for node, (edit, dispatches) in duels if bench.duel(current[node], dispatches).is_won}


def _planned(bench: Bench, edits: Edits, tried: list[tuple[int, Edit]]) -> list[tuple[int, Edit, list[Dispatch]]]:
    """Each node's dispatches after its edit. Edits that are refused are found by halving, and left out."""
    try:
        dispatches = _by_node(bench.version(merged(edits, dict(tried))))
    except Error:
        half = len(tried) // 2
        return _planned(bench, edits, tried[:half]) + _planned(bench, edits, tried[half:]) if half else []
    return [(node, edit, dispatches[node]) for node, edit in tried]


def _by_node(version: Version) -> defaultdict[int, list[Dispatch]]:
    dispatches = defaultdict(list)
    for dispatch in version.dispatches:
        for origin in dispatch.origins:
            dispatches[origin.id].append(dispatch)
    return dispatches
