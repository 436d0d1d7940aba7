"""Puzzles on dispatches: workgroups, barriers, resizes and bytes moved. Plans judge them, never clocks."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..builder.graph import ComputeGraph
from ..debug import Kernel
from ..errors import Error
from ..ir.values import Value
from ..layout import Triple, as_ints
from ..planning import Dispatch, Plan
from ..views.text import count, size
from .drawings import dispatches_scene, photos_scene, workgroups_scene
from .layouts import counting, judge_extents
from .moves import judge_photo, small_photo
from .puzzles import Judgement, Puzzle, numbers, recorded, too, wrong_axes

_COPY = "void main() { ivec4 at; if (result_locate(at)) result_write(at, x_load(at)); }"
_COVERED_SHAPE, _GIVEN_LOCAL_SIZE = (1, 6, 10, 20), (8, 4, 1)
_FITTED_SHAPE, _INVOCATIONS = (1, 8, 12, 24), 64
_BUILT_SHAPE, _RESIZED_SHAPE = (1, 4, 2, 2), (1, 5, 1, 3)
_TIMED_SHAPE = (1, 4, 10, 10)


def _copy_dispatch(shape: tuple[int, ...], local_size: Triple) -> Dispatch:
    y = Kernel(_COPY, local_size=local_size)(counting(shape)).output("y")
    return y.graph.plan().dispatches[-1]


def _count_workgroups(answer: Any) -> Judgement:
    x, y, z = given = numbers(answer, "x", "y", "z")
    if min(given) < 1:
        raise Error("A dispatch needs at least one workgroup along each axis.")
    dispatch = _copy_dispatch(_COVERED_SHAPE, _GIVEN_LOCAL_SIZE)
    wrong = wrong_axes(given, dispatch.workgroups)
    message = wrong or f"The fewest that cover extents {dispatch.grid}."
    return Judgement(not wrong, message, workgroups_scene(dispatch.grid, dispatch.local_size, (x, y, z)))


def _local_size(answer: Any) -> Judgement:
    x, y, z = given = numbers(answer, "x", "y", "z")
    if min(given) < 1 or math.prod(given) != _INVOCATIONS:
        raise Error(f"The three sizes must be positive, and multiply to {_INVOCATIONS}; got {given}.")
    dispatch = _copy_dispatch(_FITTED_SHAPE, (x, y, z))
    ragged = [axis for axis, extent, side in zip("xyz", dispatch.grid, given, strict=True) if extent % side]
    message = f"The extents are {dispatch.grid}, and {dispatch.idle_invocations} invocations are idle."
    message += f" Workgroups stick out along {' and '.join(ragged)}." if ragged else ""
    return Judgement(not dispatch.idle_invocations, message, workgroups_scene(dispatch.grid, dispatch.local_size))


def _branches() -> Plan:
    x = counting((1, 4, 2, 2), fuse=False)
    a, b = x.sin().output("a"), x.cos().output("b")
    c = (a * b).output("c")
    d = a.exp().output("d")
    (c + d).output("e")
    return x.graph.plan()


def _barriers(answer: Any) -> Judgement:
    given, plan = set(as_ints("The answer", answer)), _branches()
    if not given <= set(range(len(plan.dispatches))):
        raise Error(f"The dispatches are numbered 0 to {len(plan.dispatches) - 1}; got {sorted(given)}.")
    remarks, wrong = [], []
    unfinished: list[Value] = []
    for position, dispatch in enumerate(plan.dispatches):
        at_risk = [value.origin.name for value in dispatch.reads if value in unfinished]
        if position in given:
            remarks.append("waits" if at_risk else "waits, with no need")
            unfinished.clear()
        else:
            remarks.append(f"may read {' and '.join(at_risk)} too early" if at_risk else "")
        wrong += [position] if bool(at_risk) != (position in given) else []
        unfinished.append(dispatch.result)
    ok = given == {position for position, dispatch in enumerate(plan.dispatches) if dispatch.barriers}
    message = "The planner puts them there too." if ok else "The outlined dispatches wait too little or too much."
    return Judgement(ok, message, dispatches_scene(plan, remarks, wrong))


def _resized_extents(answer: Any) -> Judgement:
    x = counting(_BUILT_SHAPE)
    y = x.upsample_nearest2d(scale_factors=2).permute(0, 3, 2, 1).output("y")
    x.graph.run(x=np.zeros(_RESIZED_SHAPE))
    return judge_extents(y.layout, answer)


def _any_size(answer: Any) -> Judgement:
    photo, graph = small_photo(), ComputeGraph()
    recorded(answer, graph.input(photo, name="x"))
    for stage, fed in (("At the size it was built for", photo), ("After a resize", photo[..., 20:110, 25:145])):
        ok, message, picture = judge_photo(graph.run(x=fed)["y"], fed.repeat(2, axis=2))
        if not ok:
            return Judgement(False, f"{stage}, {fed.shape}: {message}", picture)
    return Judgement(True, "Every pixel matches, before and after a resize.", picture)


def _count_bytes(answer: Any) -> Judgement:
    (given,) = numbers(answer, "the bytes")
    x = counting(_TIMED_SHAPE, fuse=False)
    (x.relu() + x).output("y")
    plan = x.graph.plan()
    wanted = _traffic(plan)
    message = "Fused, it would read x once and write y once." if given == wanted else too(given, wanted)
    remarks = [f"{count(len(d.reads) + 1, 'tensor')} of {x.layout.numel} elements" for d in plan.dispatches]
    return Judgement(given == wanted, message, dispatches_scene(plan, remarks))


def _traffic(plan: Plan) -> int:
    return sum(dispatch.bytes for dispatch in plan.dispatches)


def _fewer_bytes(answer: Any) -> Judgement:
    photo = small_photo()
    slow = ComputeGraph(fuse=False).input(photo).upsample_nearest2d(scale_factors=4).sqrt().neg().add(1).output()
    y = recorded(answer, ComputeGraph(fuse=False).input(photo, name="x"))
    if not (same := judge_photo(y.numpy(), slow.numpy())).ok:
        return same
    plan, before = y.graph.plan(), _traffic(slow.graph.plan())
    message = f"The result is the same, and it moves {size(_traffic(plan))}, against {size(before)} before."
    return Judgement(4 * _traffic(plan) <= before, message, dispatches_scene(plan))


PUZZLES = {
    "count_workgroups": Puzzle(
        f"A kernel has one invocation for each texel of a channels-packed texture of shape `{_COVERED_SHAPE}`. Its "
        f"local size is `{_GIVEN_LOCAL_SIZE}`. How many workgroups are needed? Answer `(x, y, z)`.",
        _count_workgroups,
    ),
    "local_size": Puzzle(
        f"Choose a local size `(x, y, z)` of {_INVOCATIONS} invocations that leaves none idle on a channels-packed "
        f"texture of shape `{_FITTED_SHAPE}`.",
        _local_size,
    ),
    "barriers": Puzzle(
        "These dispatches are recorded in order, and each result has memory of its own. Which need a barrier before "
        "them? Use as few as you can, each as late as you can. Answer with a list of their numbers.",
        _barriers,
        lambda: dispatches_scene(plan := _branches(), [""] * len(plan.dispatches)),
    ),
    "resized_extents": Puzzle(
        f"`y = x.upsample_nearest2d(scale_factors=2).permute(0, 3, 2, 1)` is built for shape `{_BUILT_SHAPE}`, "
        f"channels-packed. Then it runs on `{_RESIZED_SHAPE}`. What are the extents of `y` now? Answer `(x, y, z)`.",
        _resized_extents,
    ),
    "any_size": Puzzle(
        "Write a function that makes a photograph `x` twice as high, and no wider. It is called once, and its graph "
        "must still be right after a resize.",
        _any_size,
        lambda: photos_scene({"x": (photo := small_photo()), "Wanted": photo.repeat(2, axis=2)}),
    ),
    "count_bytes": Puzzle(
        f"`x` is float32 of shape `{_TIMED_SHAPE}`. With fusion off, how many bytes does `x.relu() + x` read and "
        "write in all?",
        _count_bytes,
    ),
    "fewer_bytes": Puzzle(
        "With fusion off, write a function that gives the same as "
        "`x.upsample_nearest2d(scale_factors=4).sqrt().neg().add(1)`, and moves at most a quarter of the bytes.",
        _fewer_bytes,
    ),
}
