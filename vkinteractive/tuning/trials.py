"""One node's layouts, workgroups and dtypes, each timed without changing the graph."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..builder.graph import ComputeGraph
from ..builder.tensor import Tensor
from ..drawable import Drawable
from ..dtypes import FLOAT16, FLOAT32
from ..errors import Error
from ..ir.nodes import Ref, with_ancestors
from ..ir.placement import Placement
from ..layout import PACKINGS, STORAGES
from ..planning import Dispatch
from .arithmetic import operations
from .bench import Bench, Version
from .edits import Edit, Edits, apply, has_own_kernel, target_refs
from .knobs import describe, knobs_of, layout_edit
from .progress import progress

# Of the fastest, this many may try to beat the graph as it is.
_CHALLENGERS = 3


class _Change(NamedTuple):
    graph: ComputeGraph
    revision: int
    edits: Edits


@dataclass(frozen=True, eq=False)
class WhatIf:
    kind: str
    """ "current", "layout", "workgroup" or "dtype"."""
    label: str
    node_us: float
    """The dispatches that compute the node or, if it has none, those that read it."""
    plan_us: float
    """Every dispatch of the plan, and the conversions of its inputs and outputs."""
    bytes: int
    operations: int
    _change: _Change = field(repr=False)

    def apply(self) -> None:
        """Makes this change to the graph."""
        graph, revision, edits = self._change
        with graph.lock:
            if graph.ir.revision != revision:
                raise Error("apply: the graph has changed since these what-ifs were timed. Run them again.")
            apply(graph, edits)


@dataclass(frozen=True, eq=False, repr=False)
class WhatIfs(Drawable):
    node: str
    trials: tuple[WhatIf, ...]
    """The graph as it is, then the others from the fastest plan to the slowest."""
    winner: WhatIf
    """The fastest that beat the noise and keeps every dtype. If none did, the graph as it is."""
    refused: dict[str, str]
    """By label, why a what-if could not run."""
    device: str
    is_software: bool

    def __repr__(self) -> str:
        return f"<WhatIfs of {self.node!r}: {len(self.trials)} timed, and the winner is {self.winner.label}>"

    def apply(self) -> None:
        """Applies the winner."""
        self.winner.apply()


def what_ifs(graph: ComputeGraph, tensor: Tensor | str, shows_progress: bool = True) -> WhatIfs:
    if not isinstance(tensor, Tensor | str):
        raise Error(f"what_ifs: give a tensor or its name, got {tensor!r:.60}.")
    with graph.lock:
        ref: Ref = graph.freeze(graph.tensor(tensor) if isinstance(tensor, str) else tensor)
        if has_own_kernel(ref.node):
            raise Error(
                f"what_ifs: {ref.name!r} runs your own kernel, which may rely on its layouts and its workgroup. "
                "Vary them with kernel.edit(local_size=...) and t.to(...), and compare with g.profile()."
            )
        targets = target_refs(graph.ir)
        if ref.node not in with_ancestors(target.node for target in targets):
            targets.append(ref)
        bench = Bench(graph, targets)
        current = bench.version({})
        bench.time_us(current.jobs)
        tried: list[tuple[str, str, Edits, Version]] = [("current", "as it is", {}, current)]
        refused = {}
        for kind, label, edits in progress("what-ifs", list(_candidates(bench, ref, current)), shows_progress):
            try:
                version = bench.version(edits)
                _require_placed(version, ref, edits)
                if kind == "layout" and not bench.unshared(version.jobs, current.jobs):
                    raise Error("it would run the same dispatches: this tensor never reaches memory.")
                bench.compile(version.jobs)
                bench.time_us(version.jobs)
                tried.append((kind, label, edits, version))
            except Error as error:
                refused[label] = str(error).partition("\n")[0]
        bench.time_again(current.jobs)  # Every row is shown against these.
        versions = {_timed(bench, ref, *each): each[-1] for each in tried}
        first, *others = versions
        others, winner = _judged(bench, first, others, versions)
    return WhatIfs(ref.name, (first, *others), winner, refused, graph.device.name, graph.device.is_software)


def _judged(
    bench: Bench, first: WhatIf, others: Sequence[WhatIf], versions: dict[WhatIf, Version]
) -> tuple[list[WhatIf], WhatIf]:
    """The others in order, with the challengers' times as the duels found them, and the winner."""
    faster = [trial for trial in others if trial.kind != "dtype" and trial.plan_us < first.plan_us]
    trials, winners = {trial: trial for trial in others}, []
    for trial in sorted(faster, key=lambda trial: trial.plan_us)[:_CHALLENGERS]:
        duel = bench.duel(versions[first].jobs, versions[trial].jobs)
        # The first times of what it replaces are scaled, so that all rows keep one baseline.
        replaced_us = bench.time_us(bench.unshared(versions[first].jobs, versions[trial].jobs))
        gain_us = replaced_us * (1 - duel.challenger_us / duel.incumbent_us) if duel.incumbent_us else 0
        trials[trial] = replace(trial, plan_us=first.plan_us - gain_us)
        winners += [trials[trial]] * duel.is_won
    ordered = sorted(trials.values(), key=lambda trial: trial.plan_us)
    return ordered, min(winners, key=lambda trial: trial.plan_us, default=first)


def _candidates(bench: Bench, ref: Ref, current: Version) -> Iterator[tuple[str, str, Edits]]:
    layout = current.draft.value(ref).layout
    for storage, packing in itertools.product(STORAGES, PACKINGS):
        if (storage, packing) != (layout.storage, layout.packing):
            edit = layout_edit(layout, storage, packing)
            yield "layout", describe(edit.placement), {ref.node.origin.id: edit}
    own = _dispatches_of(current, ref)
    knobs = dict.fromkeys(knob for dispatch in own for knob in knobs_of(dispatch, bench.graph.ir.limits))
    for knob in knobs:
        for choice in knob.others:
            yield "workgroup", describe(choice), {knob.node: knob.edit(choice)}
    if other := {FLOAT32: FLOAT16, FLOAT16: FLOAT32}.get(layout.dtype):
        nodes = with_ancestors(target.node for target in bench.targets)
        sources = [n for n in nodes if n.origin.op in ("input", "constant") and n.values[0].dtype == layout.dtype]
        yield "dtype", f"all in {other}", {node.origin.id: Edit(dtype=other) for node in sources}


def _require_placed(version: Version, ref: Ref, edits: Edits) -> None:
    """A what-if that the node does not follow would be timed under a false label."""
    value, edit = version.draft.value(ref), edits.get(ref.node.origin.id, Edit())
    if edit.placement and describe(Placement.of(value.layout)) != describe(edit.placement):
        raise Error(f"it would be {value.note}" if value.note else "the operator keeps its input's layout.")
    if all(edit.dtype for edit in edits.values()) and value.dtype not in {edit.dtype for edit in edits.values()}:
        raise Error(f"{ref.name} stays {value.dtype}: its type does not follow the inputs and constants.")


def _dispatches_of(version: Version, ref: Ref) -> list[Dispatch]:
    own = [d for d in version.dispatches if any(origin.id == ref.node.origin.id for origin in d.origins)]
    value = version.draft.value(ref)
    return own or [dispatch for dispatch in version.dispatches if value in dispatch.reads]


def _timed(bench: Bench, ref: Ref, kind: str, label: str, edits: Edits, version: Version) -> WhatIf:
    own, change = _dispatches_of(version, ref), _Change(bench.graph, bench.graph.ir.revision, edits)
    moved, counted = sum(dispatch.bytes for dispatch in own), sum(map(operations, own))
    return WhatIf(kind, label, bench.time_us(own), bench.time_us(version.jobs), moved, counted, change)
