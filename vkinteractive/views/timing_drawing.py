"""The charts of a profile: timeline, bars, host time, memory, and a comparison with another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import Error
from ..runtime.profile import Profile, Timing
from .bandwidth import copy_gb_per_s
from .memory_drawing import memory_scene
from .scene import Group, Lines, Rect, Scene, Shape, Text, column, label, titled
from .text import count, duration, fitted, rate, shorten, size

WIDTH = 540
_NAMES = 136
_ROW = 20


class Bar(NamedTuple):
    name: str
    time_us: float
    samples_us: Sequence[float] = ()
    remark: str = ""
    key: str | None = None
    fill: str = "accent"
    hint: str | None = None


def checked_profile(profile: object) -> Profile | None:
    if profile is None or isinstance(profile, Profile):
        return profile
    raise Error(f"profile and baseline take what g.profile() returns, got {shorten(repr(profile), 80)}.")


def device_label(profile: Profile) -> str:
    return f"Software driver: these are CPU times ({profile.device})" if profile.is_software else profile.device


def profile_scene(profile: Profile, baseline: Profile | None = None) -> Scene:
    """Short enough for a still picture, whatever the size of the graph."""
    return column(timing_charts(profile, baseline, most_rows=16, most_marks=150), 16)


def timing_charts(profile: Profile, baseline: Profile | None, most_rows: int, most_marks: int) -> list[Scene]:
    if not profile.dispatches:
        return [Scene(WIDTH, 20, label("Nothing was dispatched, so there is nothing to time.").shapes)]
    copy = copy_gb_per_s(profile.device)
    against = f"% is of a copy here, {rate(copy)}" if copy else "no copy could be timed"
    nodes = [_bar(timing, timing.name, "second", copy) for timing in profile.nodes]
    dispatches = [_bar(t, f"{n}  {_short_name(t)}", "accent", copy) for n, t in enumerate(profile.dispatches)]
    longest = _reach([*nodes, *dispatches])
    runs = len(profile.total_samples_us)
    spread = f"Medians of {runs} runs; lines span the middle 80%; {against}" if runs > 1 else f"One run; {against}"
    device = label(shorten(device_label(profile), 80), 12, "mark" if profile.is_software else "muted")
    charts = [
        column([device, _timeline(profile, most_marks)], 6),
        *([_comparison(profile, baseline, most_rows)] if baseline else []),
        titled("Each node alone", spread, _bars(nodes, most_rows, longest)),
        titled("The optimised plan", "One bar a dispatch, to the same scale", _bars(dispatches, most_rows, longest)),
        _host(profile),
        memory_scene(profile.plan, WIDTH, _NAMES, most_marks),
    ]
    return [Scene(WIDTH, chart.height, chart.shapes) for chart in charts]


def _bar(timing: Timing, name: str, fill: str, copy: float | None) -> Bar:
    remark = rate(timing.gb_per_s) + (f" · {timing.gb_per_s / copy:.0%}" if copy else "")
    return Bar(name, timing.gpu_us, timing.samples_us, remark, timing.name, fill, _hint(timing))


def _short_name(dispatch: Timing) -> str:
    return dispatch.nodes[0] + (f" +{len(dispatch.nodes) - 1}" if dispatch.nodes[1:] else "")


def _spread(samples_us: Sequence[float]) -> tuple[float, float]:
    low, high = np.percentile(samples_us, (10, 90)).tolist()
    return low, high


def _hint(timing: Timing) -> str:
    spread = f"{duration(min(timing.samples_us))} to {duration(max(timing.samples_us))}"
    nodes = shorten(" + ".join(timing.nodes), 200)
    return f"{nodes}: {timing.op}\n{duration(timing.gpu_us)} ({spread}), {size(timing.bytes)}"


def _reach(bars: Sequence[Bar]) -> float:
    """The time at the end of the scale. It takes in the spread, but a few slow runs must not flatten every bar."""
    longest = max((bar.time_us for bar in bars), default=0)
    return min(max([longest, *(_spread(bar.samples_us)[1] for bar in bars if bar.samples_us)]), 2 * longest)


def _bars(bars: Sequence[Bar], most: int, longest_us: float = 0) -> Scene:
    """The slowest `most`, in their own order."""
    kept = sorted(sorted(range(len(bars)), key=lambda n: -bars[n].time_us)[:most])
    room = WIDTH - _NAMES - 178
    scale = room / (longest_us or _reach(bars) or 1)
    scene = Scene(WIDTH, _ROW * len(kept))
    for position, bar in enumerate(bars[n] for n in kept):
        shapes: list[Shape] = [
            Rect(0, 0, WIDTH, _ROW, "paper", radius=3),
            Text(4, 14, fitted(bar.name, _NAMES - 8, 11.5), 11.5),
            Rect(_NAMES, 4, max(bar.time_us * scale, 1), 12, bar.fill, radius=2),
            Text(WIDTH - 120, 14, duration(bar.time_us), 11.5, anchor="end"),
            Text(WIDTH - 4, 14, bar.remark, 11, "muted", "end"),
        ]
        if bar.samples_us:
            low, high = (_NAMES + end * scale for end in _spread(bar.samples_us))
            caps = [[(x, 7), (x, 13)] for x in (low, high) if x <= _NAMES + room + 0.5]
            shapes.append(Lines([[(min(low, _NAMES + room), 10), (min(high, _NAMES + room), 10)], *caps], "ink"))
        scene.add(Group(shapes, 0, position * _ROW, bar.key, bar.hint))
    if len(kept) == len(bars):
        return scene
    rest = sum(bar.time_us for bar in bars) - sum(bars[n].time_us for n in kept)
    return column(
        [scene, label(f"The slowest {len(kept)}. The other {len(bars) - len(kept):,} take {duration(rest)}.", 11)]
    )


def _timeline(profile: Profile, most: int) -> Scene:
    lanes = (("each node alone", profile.nodes, "second"), ("optimised plan", profile.dispatches, "accent"))
    totals = [sum(timing.gpu_us for timing in timings) for _, timings, _ in lanes]
    room = WIDTH - _NAMES - 4
    scale = room / (max(totals) or 1)
    scene = Scene(WIDTH, 80)
    for lane, (name, timings, fill) in enumerate(lanes):
        top = lane * 28
        scene.add(Text(4, top + 15, name, 11.5), Rect(_NAMES, top + 9, totals[lane] * scale, 4, fill))
        for timing in sorted(timings, key=lambda timing: -timing.gpu_us)[:most]:
            width = timing.gpu_us * scale
            shapes: list[Shape] = [Rect(0, 0, max(width, 0.5), 22, fill, "paper" if width > 3 else None, 2)]
            if width > 44:
                ink = "paper" if fill == "accent" else "#111"
                shapes.append(Text(5, 15, fitted(" + ".join(timing.nodes), width - 9, 11), 11, ink))
            scene.add(Group(shapes, _NAMES + timing.start_us * scale, top, timing.name, _hint(timing)))
    low, high = (_NAMES + min(end * scale, room) for end in _spread(profile.total_samples_us))
    scene.add(Lines([[(low, 53), (high, 53)], *([(x, 50), (x, 56)] for x in (low, high))], "ink"))
    ticks = [_NAMES + room * quarter / 4 for quarter in range(5)]
    scene.add(Lines([[(ticks[0], 61), (ticks[-1], 61)], *([(x, 61), (x, 65)] for x in ticks)]))
    for quarter, x in enumerate(ticks):
        scene.add(Text(x, 77, duration(max(totals) * quarter / 4), 10, "muted", "end" if quarter == 4 else "middle"))
    samples = profile.total_samples_us
    subtitle = (
        f"{count(len(profile.nodes), 'node')} alone: {duration(totals[0])}. "
        f"{count(len(profile.dispatches), 'dispatch')}: {duration(profile.total_us)} "
        f"({duration(min(samples))} to {duration(max(samples))})"
    )
    return titled("Timeline", subtitle, scene)


def _host(profile: Profile) -> Scene:
    remarks = {"upload": "host, into staging", "submit": "host, until done", "download": "host, out of staging"}
    bars = [Bar(step, time_us, remark=remarks.get(step, ""), fill="faint") for step, time_us in profile.host_us.items()]
    bars.insert(2, Bar("   dispatches", profile.total_us, profile.total_samples_us, "device"))
    subtitle = f"A whole run takes {duration(sum(profile.host_us.values()))}"
    return titled("Host and device", subtitle, _bars(bars, len(bars)))


def _comparison(profile: Profile, baseline: Profile, most: int) -> Scene:
    before, after = ({timing.name: timing for timing in side.nodes} for side in (baseline, profile))
    slowest = {name: max(side[name].gpu_us for side in (before, after) if name in side) for name in before | after}

    def pair(name: str, old: Bar | None, new: Bar | None) -> list[Bar]:
        if not (old and new):
            return [
                bar._replace(name=name, remark=f"only {when}") for bar, when in ((old, "before"), (new, "now")) if bar
            ]
        ratio = new.time_us / old.time_us if old.time_us else 0
        change = f"{1 / ratio:.2f}× faster" if 0 < ratio < 1 else f"{ratio:.2f}× slower" if ratio > 1 else ""
        return [old._replace(name=name, remark="before"), new._replace(name="", remark=change)]

    old, new = (Bar("", p.total_us, p.total_samples_us, fill=f) for p, f in ((baseline, "faint"), (profile, "accent")))
    bars = pair("optimised plan", old, new)
    for name in sorted(slowest, key=lambda name: -slowest[name])[: most // 2]:
        sides = ((before, "faint"), (after, "second"))
        bars += pair(name, *(_bar(side[name], "", fill, None) if name in side else None for side, fill in sides))
    where = "" if baseline.device == profile.device else f", from {shorten(device_label(baseline), 44)}"
    return titled("Compared", f"Grey is the baseline{where}; nodes are matched by name", _bars(bars, len(bars)))
