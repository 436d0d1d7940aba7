"""How many invocations work on each row of a reduction. shaders/kernels/rows/walk.glsl follows this."""

from __future__ import annotations

from typing import NamedTuple

from ..layout import ceil_div
from ..limits import Limits

# Older Mesa silently ends a shader's loops after 65,535 iterations in all, and a texel can take several.
_MOST_TEXELS_EACH = 4096
_TALLY_BYTES = 48
_INVOCATIONS = 256
_BATCH = 8
_SUBGROUP = 32
# What keeps a large GPU's memory busy.
_ENOUGH_WORKGROUPS = 1024
_ENOUGH_INVOCATIONS = _ENOUGH_WORKGROUPS * _INVOCATIONS
# Less work than this for each invocation takes less time than one more dispatch.
_TEXELS_WORTH_A_PASS = 32
_SOFTWARE_WORKGROUPS = 16
_SHORT_ROW = 256


class Work(NamedTuple):
    """A reduction's size, in texels."""

    main: str
    """One of "reduce", "normalize" and "scan"."""
    rows: int
    length: int
    batched: int = 1
    """The length of the dim that batches lie along."""
    run: int = 1
    """How many of a row's texels are adjacent in memory."""
    neighbours: int = 1
    """How many rows have such runs side by side."""
    line: int = 1
    """How many adjacent texels a subgroup must take at once to use memory well."""
    lanes_reduced: bool = True
    exponentiates: bool = False

    def batches(self, batch: int) -> int:
        return self.length // max(self.batched, 1) * ceil_div(self.batched, batch)


class Build(NamedTuple):
    """What is compiled in. Any of these is right at every size."""

    invocations: int
    batch: int
    """The texels that an invocation loads at once."""
    two_passes: bool


class Teams(NamedTuple):
    """What reaches the shader as parameters, so follows a resize."""

    size: int
    abreast: int
    """The rows whose teams' invocations are interleaved."""
    parts: int
    """The teams that share one row, each in a workgroup of its own."""


def _power_of_two(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()


def _least_abreast(work: Work) -> int:
    return min(_power_of_two(work.neighbours), max(work.line // _power_of_two(work.run), 1))


def _most_invocations(limits: Limits) -> int:
    most = min(limits.max_invocations, limits.max_local_size[0], limits.max_shared_bytes // _TALLY_BYTES)
    return 1 << most.bit_length() - 1


def candidate_builds(build: Build, limits: Limits) -> list[Build]:
    """For tuning: those that differ from `build` in one way."""
    sizes = [size for size in (64, 128, 256, 512) if limits.subgroup_size <= size <= _most_invocations(limits)]
    batches = (1, 2) if limits.is_software else (1, 2, 4, 8, 16)
    return [*(build._replace(invocations=size) for size in sizes), *(build._replace(batch=n) for n in batches)]


def choose_build(work: Work, limits: Limits) -> Build:
    most = _most_invocations(limits)
    build = Build(min(_INVOCATIONS, most), 1 if limits.is_software else _gpu_batch(work), two_passes=True)
    if choose_teams(work, build, limits).parts > 1:
        build = build._replace(batch=min(build.batch, _BATCH // 2))
    else:
        invocations, batch = build[:2] if limits.is_software else _one_pass(work, build.batch)
        build = Build(min(invocations, most), batch, two_passes=False)
    size = choose_teams(work, build, limits).size
    rounds = [ceil_div(work.batches(batch), size) for batch in range(1, build.batch + 1)]
    # A larger batch that saves no round would hold only padding.
    return build._replace(batch=rounds.index(rounds[-1]) + 1)


def _gpu_batch(work: Work) -> int:
    """Large batches spread an invocation's fixed costs. A small tensor is done soonest with a texel for each."""
    if work.main == "scan" and work.run > 1:
        # A scan's batch is adjacent texels, so each load or store takes only its share of a line.
        return 2
    to_cover_row = ceil_div(work.length * _least_abreast(work), _INVOCATIONS)
    batch = min(2 * work.rows * work.length // _ENOUGH_INVOCATIONS, _BATCH)
    if work.run > 1:
        # Neighbouring members load neighbouring texels, so a short row must leave room for several.
        batch = min(batch, work.length // 2, _BATCH // 2 if work.main == "normalize" else _BATCH)
    return min(_power_of_two(max(batch, to_cover_row, 1 if work.lanes_reduced else 2)), _BATCH)


def _one_pass(work: Work, batch: int) -> tuple[int, int]:
    """The invocations and the batch. A row that is needed again after its tally had best stay in registers."""
    abreast = _least_abreast(work)
    if work.main != "normalize":
        # Batches take many registers, and smaller workgroups pack those more tightly.
        halves = batch > 1 and _gpu_team(work, batch) * abreast < _INVOCATIONS
        return _INVOCATIONS // 2 if halves else _INVOCATIONS, batch
    held = work.batches(_BATCH) * abreast
    if held > 2 * _INVOCATIONS:
        return 2 * _INVOCATIONS, 2 * _BATCH
    # Exponentials for four rows leave no registers for a double batch, so half of the row is read again.
    has_room = work.lanes_reduced or not work.exponentiates
    return _INVOCATIONS, 2 * _BATCH if held > _INVOCATIONS and has_room else batch


def choose_teams(work: Work, build: Build, limits: Limits) -> Teams:
    """With more than one part, there are two passes whatever `build` says: one would be too long."""
    rows, length = max(work.rows, 1), work.batches(build.batch) * build.batch
    least_abreast = 1 if limits.is_software else _least_abreast(work)
    size = _software_team(work, limits) if limits.is_software else _gpu_team(work, build.batch)
    size = min(size, max(build.invocations // least_abreast, 1))
    most_each = _MOST_TEXELS_EACH * (1 if limits.is_software else build.batch)
    if length > size * most_each and not build.two_passes:
        size = min(_power_of_two(ceil_div(length, most_each)), build.invocations)
    abreast = min(_power_of_two(work.neighbours), build.invocations // size)
    if work.run > 1:
        abreast = min(abreast, least_abreast)

    each, workgroups = ceil_div(length, size), ceil_div(rows * size, build.invocations)
    parts = ceil_div(each, most_each)
    if build.two_passes and limits.is_software:
        parts = max(parts, min(_SOFTWARE_WORKGROUPS // workgroups, each // _SHORT_ROW))
    elif build.two_passes and each > _TEXELS_WORTH_A_PASS and workgroups < _ENOUGH_WORKGROUPS // 4:
        parts = max(parts, min(_ENOUGH_WORKGROUPS // workgroups, each // build.batch))
    return Teams(size, abreast, max(parts, 1))


def _gpu_team(work: Work, batch: int) -> int:
    """A batch for each member where the row is held. Otherwise few members, since merging them has a cost."""
    whole_row = _power_of_two(work.batches(batch))
    if work.main == "normalize":
        return whole_row
    # A scan's members meet for every batch, not only once.
    scans = work.main == "scan"
    to_fill_device = _ENOUGH_INVOCATIONS // max(work.rows, 1) // (4 if scans else 1)
    to_coalesce = min(work.run, _SUBGROUP if scans else _SUBGROUP // 2)
    return min(_power_of_two(max(to_fill_device, to_coalesce, 2 if scans else 4)), whole_row)


def _software_team(work: Work, limits: Limits) -> int:
    """A processor runs one subgroup after another, so a larger team only adds barriers and long strides."""
    if work.rows >= limits.subgroup_size and (work.run == 1 or work.length < _SHORT_ROW):
        return 1
    return min(_power_of_two(work.length), _power_of_two(limits.subgroup_size))
