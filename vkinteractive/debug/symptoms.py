"""Reads a trial's traces for each kind of finding."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from ..builder.graph import ComputeGraph
from ..dtypes import Array
from ..gpu.adapters import Adapter
from ..layout import Layout, Triple
from .kernel import Kernel
from .report import Evidence
from .sweep import SPECIAL
from .tolerance import departures, first_index
from .traces import Fault, Trace
from .trials import Step, Trial
from .watching import BAD_READ, BAD_WRITE, LONG_LOOP, SHARED_RACE

_OLD_MESA_TURNS = 65_535


class Symptom(NamedTuple):
    kind: str
    text: str
    line: int | None = None
    invocation: Triple | None = None
    source: str = ""
    """What `line` is counted in."""
    evidence: Evidence | None = None
    values: tuple[str, ...] = ()
    """The sets of values that show it, if that depends on them."""


def symptoms_of(trial: Trial) -> dict[str, Symptom]:
    found: dict[str, Symptom] = {}
    for step in trial.steps:
        if endless := _endless_loop(trial, step):
            return {"timeout": endless}
        for symptom in _of_step(trial, step):
            found.setdefault(symptom.kind, symptom._replace(source=step.source))
    return found


def _of_step(trial: Trial, step: Step) -> Iterator[Symptom]:
    layout, values = step.result.layout, trial.node.values
    clean, first = step.traces[: len(trial.clean)], step.traces[0]
    is_result = step.result in values
    wanted = [e[values.index(step.result)] if e and is_result else None for e in trial.expected]
    if wanted[0] is not None and wanted[0].shape != layout.shape:
        yield Symptom("mismatch", f"The result has shape {layout.shape}, but the reference gives {wanted[0].shape}.")
        wanted = [None] * len(clean)
    expected = [t.texels if w is None else layout.pack(w) for t, w in zip(clean, wanted, strict=True)]
    real = layout.real_lanes()

    def evidence(run: int, wrong: Array) -> Evidence:
        return Evidence(layout, expected[run], clean[run].texels, wrong, clean[run].written)

    for trace in clean:
        for kind, verb in ((BAD_WRITE, "writes"), (BAD_READ, "reads")):
            if fault := trace.fault(kind):
                yield Symptom("out_of_bounds", f"It {verb} {_outside(fault, trace)}.", fault.line, fault.invocation)
    # Any values that these two spoil are drawn with the mismatch.
    if race := _race(step, real):
        contested = first.contested & real
        yield race._replace(evidence=evidence(0, contested) if contested.any() else None)
    if not is_result:
        return

    mismatches = []
    for run, trace in enumerate(clean):
        if (missed := real & ~trace.written).any():
            text = f"It never writes {_share(missed, layout)}; the first is {_place(first_index(missed), layout)}."
            yield Symptom("unwritten", text, evidence=evidence(run, missed))
        settled = real & trace.written & ~trace.contested
        if trial.clean[run].values != SPECIAL:
            # GLSL leaves sqrt(-1) and the like undefined.
            settled &= np.isfinite(expected[run])
            if (dirty := ~real & (trace.texels != 0)).any():
                at = first_index(dirty)
                text = f"It leaves {trace.texels[at]:.6g} in {_place(at, layout)}."
                yield _blaming_writer("padding_written", text, trace, at, evidence(run, dirty))
        wrong = np.zeros_like(real)
        wrong[real] = departures(trace.texels[real], expected[run][real], trial.subject.tolerance)
        if (wrong := wrong & settled).any():
            mismatches.append((run, wrong))
    if mismatches:
        run, wrong = mismatches[0]
        values_that_fail = tuple(trial.clean[run].values for run, _ in mismatches)
        yield _mismatch(clean[run], evidence(run, wrong))._replace(values=values_that_fail)
    if not race:
        for trace, poisoned in zip(clean, step.traces[len(clean) : -1], strict=False):
            if (changed := _changed(trace, poisoned) & real).any():
                at = first_index(changed)
                text = (
                    f"When the inputs' padding is not zero, {_place(at, layout)} changes from "
                    f"{trace.texels[at]:.6g} to {poisoned.texels[at]:.6g}."
                )
                titles = "with zero padding", "with poisoned padding"
                shown = Evidence(layout, trace.texels, poisoned.texels, changed, poisoned.written, titles=titles)
                yield _blaming_writer("padding_read", text, poisoned, at, shown)


def _endless_loop(trial: Trial, step: Step) -> Symptom | None:
    trace = max(step.traces, key=lambda trace: trace.turns)
    if not step.ended:
        text = f"A loop was still running after {trace.turns - 1:,} turns; the timeout is {trial.subject.timeout:g} s."
    elif trace.turns >= _OLD_MESA_TURNS and ends_long_loops(trial.graph.device):
        text = f"A loop was still running after {_OLD_MESA_TURNS:,} turns, when this driver ended it without a word."
    else:
        return None
    fault = trace.fault(LONG_LOOP)
    return Symptom("timeout", text, fault and fault.line, fault and fault.invocation, step.source)


@cache
def ends_long_loops(adapter: Adapter) -> bool:
    count = Kernel(
        "void main() { for (int i = 0; i < x[0]; i++) if (gl_GlobalInvocationID.x == 0) result[0] = i + x[1]; }"
    )
    turns = ComputeGraph("buffer", device=adapter).input([2 * _OLD_MESA_TURNS, 1])
    return bool(count(turns).numpy()[0] != 2 * _OLD_MESA_TURNS)


def _race(step: Step, real: Array) -> Symptom | None:
    layout = step.result.layout
    for trace in step.traces:
        if (contested := trace.contested & real).any():
            at = first_index(contested)
            line, (one, other) = trace.writers(at)
            what = f"texel {at[2::-1]}" if layout.is_texture else _place(at, layout)
            return Symptom("race", f"Invocations {one} and {other} both write {what}.", line, other)
        if fault := trace.fault(SHARED_RACE):
            neighbour, writes, _ = fault.limits
            verb, theirs = ("writes", "reads") if writes else ("reads", "writes")
            text = (
                f"It {verb} shared {fault.variable} at index {fault.at[0]}, which invocation {neighbour} of its "
                f"workgroup {theirs} with no barrier() between them."
            )
            return Symptom("race", text, fault.line, fault.invocation)
    first, again = step.traces[0], step.traces[-1]
    if (changed := _changed(first, again) & real).any():
        at = first_index(changed)
        text = f"Two runs on the same inputs give {first.texels[at]:.6g} and {again.texels[at]:.6g}"
        return _blaming_writer("race", f"{text} for {_place(at, layout)}.", again, at, None)
    return None


def _mismatch(trace: Trace, evidence: Evidence) -> Symptom:
    layout, at = evidence.layout, first_index(evidence.wrong)
    text = (
        f"It gets {_share(evidence.wrong, layout)} wrong; {_place(at, layout)} is {evidence.actual[at]:.6g}, "
        f"and should be {evidence.expected[at]:.6g}."
    )
    return _blaming_writer("mismatch", text, trace, at, evidence)


def _blaming_writer(kind: str, text: str, trace: Trace, at: tuple[int, ...], evidence: Evidence | None) -> Symptom:
    line, invocations = trace.writers(at)
    return Symptom(kind, text, line, next(iter(invocations), None), evidence=evidence)


def _changed(one: Trace, other: Trace) -> Array:
    return (one.texels != other.texels) & ~(np.isnan(one.texels) & np.isnan(other.texels))


def _outside(fault: Fault, trace: Trace) -> str:
    used = max(sum(limit != 0 for limit in fault.limits), 1)
    at, limits, name = fault.at[:used], fault.limits[:used], fault.variable
    arrays = {b.name for b in trace.dispatch.shader.bindings if b.value and not b.value.layout.is_texture}
    is_texture = any(b.name == name for b in trace.dispatch.shader.bindings) and name not in arrays
    if all(0 <= index < limit for index, limit in zip(at, limits, strict=True)):
        return f"{name} at a level of detail other than 0" if is_texture else f"outside {name}"
    if is_texture or used > 1:
        return f"{name} at {at}, outside its extents {limits}"
    return f"{name}[{at[0]}], outside its {limits[0]} elements"


def _share(mask: Array, layout: Layout) -> str:
    return "its one element" if layout.numel == 1 else f"{int(mask.sum()):,} of {layout.numel:,} elements"


def _place(at: tuple[int, ...], layout: Layout) -> str:
    z, y, x, lane = at
    index = layout.index_at(x, y, z, lane)
    held = f"texel {x, y, z}, lane {lane}" if layout.is_texture else f"offset {4 * x + lane}"
    return f"the padding at {held}" if index is None else f"element {index} ({held})"
