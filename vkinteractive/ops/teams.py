"""How many invocations work on each row of a reduction. shaders/kernels/rows/walk.glsl follows this."""

from __future__ import annotations

from typing import NamedTuple

from ..layout import ceil_div
from ..limits import Limits

# Older Mesa silently ends a shader's loops after 65,535 iterations in all, and a texel can take several.
_MOST_TEXELS_EACH = 4096
_TALLY_BYTES = 48
_INVOCATIONS = 256
# What keeps a large GPU's memory busy: this many workgroups, and 128 adjacent bytes to a request.
_ENOUGH_WORKGROUPS = 1024
_ADJACENT_TEXELS = 8
_SUBGROUP = 32
# Less work than this for each invocation takes less time than one more dispatch.
_TEXELS_WORTH_A_PASS = 32
_SOFTWARE_WORKGROUPS = 16
_SHORT_ROW = 256


class Work(NamedTuple):
    """A reduction's size, in texels."""

    rows: int
    length: int
    run: int
    """How many of a row's texels are adjacent in memory."""
    neighbours: int
    """How many rows have such runs side by side."""
    holds: bool
    """Whether the row is needed again after its tally, so had best stay in registers."""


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
    return min(_power_of_two(work.neighbours), max(_ADJACENT_TEXELS // _power_of_two(work.run), 1))


def _most_invocations(limits: Limits) -> int:
    most = min(limits.max_invocations, limits.max_local_size[0], limits.max_shared_bytes // _TALLY_BYTES)
    return 1 << most.bit_length() - 1


def candidate_builds(build: Build, limits: Limits) -> list[Build]:
    """For tuning: those that differ from `build` in one way."""
    sizes = [size for size in (64, 128, 256, 512) if limits.subgroup_size <= size <= _most_invocations(limits)]
    batches = (1, 2) if limits.is_software else (1, 2, 4, 8)
    return [*(build._replace(invocations=size) for size in sizes), *(build._replace(batch=n) for n in batches)]


def choose_build(work: Work, limits: Limits) -> Build:
    most = _most_invocations(limits)
    build = Build(min(_INVOCATIONS, most), 1 if limits.is_software else 4, two_passes=True)
    if choose_teams(work, build, limits).parts > 1:
        return build
    build = build._replace(two_passes=False)
    if limits.is_software:
        return build
    held = work.length * _least_abreast(work) if work.holds else 0
    if held > build.invocations * build.batch:
        return Build(min(build.invocations * (2 if held > build.invocations * 8 else 1), most), 8, False)
    return build._replace(batch=2) if work.length <= 2 * choose_teams(work, build, limits).size else build


def choose_teams(work: Work, build: Build, limits: Limits) -> Teams:
    """With more than one part, there are two passes whatever `build` says: one would be too long."""
    rows, length = max(work.rows, 1), work.length
    least_abreast = 1 if limits.is_software else _least_abreast(work)
    size = _software_team(work, limits) if limits.is_software else _gpu_team(work, build)
    size = min(size, build.invocations // least_abreast)
    if length > size * _MOST_TEXELS_EACH and not build.two_passes:
        size = min(_power_of_two(ceil_div(length, _MOST_TEXELS_EACH)), build.invocations)
    abreast = min(_power_of_two(work.neighbours), build.invocations // size)
    if work.run >= min(_ADJACENT_TEXELS, length):
        abreast = 1

    each, workgroups = ceil_div(length, size), ceil_div(rows * size, build.invocations)
    parts = ceil_div(each, _MOST_TEXELS_EACH)
    if build.two_passes and limits.is_software:
        parts = max(parts, min(_SOFTWARE_WORKGROUPS // workgroups, each // _SHORT_ROW))
    elif build.two_passes and each > _TEXELS_WORTH_A_PASS and workgroups < _ENOUGH_WORKGROUPS // 4:
        parts = max(parts, min(_ENOUGH_WORKGROUPS // workgroups, each // 8))
    return Teams(size, abreast, max(parts, 1))


def _gpu_team(work: Work, build: Build) -> int:
    # Past one subgroup a team needs barriers, which are worth it only once every batch is full.
    widest = max(_power_of_two(ceil_div(work.length, build.batch)), min(_power_of_two(work.length), _SUBGROUP))
    to_fill_device = _power_of_two(_ENOUGH_WORKGROUPS * _INVOCATIONS // max(work.rows, 1))
    to_coalesce = min(_power_of_two(ceil_div(work.run, build.batch)), _SUBGROUP) if work.run > 2 else 1
    to_share_evenly = _power_of_two(ceil_div(work.length, build.batch if work.holds else 32))
    return min(max(to_fill_device, to_coalesce, to_share_evenly, min(work.run, 2)), widest)


def _software_team(work: Work, limits: Limits) -> int:
    """A processor runs one subgroup after another, so a larger team only adds barriers and long strides."""
    if work.rows >= limits.subgroup_size and (work.run == 1 or work.length < _SHORT_ROW):
        return 1
    return min(_power_of_two(work.length), _power_of_two(limits.subgroup_size))
