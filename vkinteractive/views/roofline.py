"""What-ifs as points under a device's roofline."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ..tuning import WhatIf, WhatIfs, peak_gflop_per_s
from .bandwidth import copy_gb_per_s
from .scene import Group, Lines, Point, Rect, Scene, Text, label, row
from .text import duration, rate

COLOURS = {"current": "ink", "layout": "accent", "workgroup": "second", "dtype": "good"}
_WIDTH, _HEIGHT = 480, 260
_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 468, 24, 222
_LEGEND = {"current": "as it is", "layout": "layout", "workgroup": "workgroup", "dtype": "dtype"}


def gflop_per_s(trial: WhatIf) -> float:
    return trial.operations / trial.node_us / 1000 if trial.node_us else 0.0


def roofline_scene(found: WhatIfs) -> Scene:
    bandwidth, peak = copy_gb_per_s(found.device), peak_gflop_per_s(found.device)
    points = {
        trial: (trial.operations / trial.bytes, gflop_per_s(trial)) for trial in found.trials if gflop_per_s(trial)
    }
    if not (points and bandwidth and peak):
        return label(
            "No roofline: " + ("the device's limits could not be timed." if points else "nothing is computed.")
        )
    intensities, speeds = zip(*points.values(), strict=True)
    ridge = peak / bandwidth
    least, most = min(*intensities, ridge / 8) / 2, max(*intensities, ridge * 6) * 2
    lowest, highest = min(*speeds, least * bandwidth) / 1.5, max(*speeds, peak) * 2
    to_x, to_y = _logarithmic(least, most, _LEFT, _RIGHT), _logarithmic(lowest, highest, _BOTTOM, _TOP)

    scene = Scene(_WIDTH, _HEIGHT)
    for tick in _ticks(least, most):
        scene.add(Lines([[(to_x(tick), _TOP), (to_x(tick), _BOTTOM)]], "line"))
        scene.add(Text(to_x(tick), _BOTTOM + 14, f"{tick:,g}", 11, "muted", "middle"))
    for tick in _ticks(lowest, highest):
        scene.add(Lines([[(_LEFT, to_y(tick)), (_RIGHT, to_y(tick))]], "line"))
        scene.add(Text(_LEFT - 6, to_y(tick) + 4, f"{tick:,g}", 11, "muted", "end"))
    roof = [(_LEFT, to_y(least * bandwidth)), (to_x(ridge), to_y(peak)), (_RIGHT, to_y(peak))]
    scene.add(
        Rect(_LEFT, _TOP, _RIGHT - _LEFT, _BOTTOM - _TOP, stroke="faint"),
        Lines([roof], "muted", 2),
        Text(0, 12, "GFLOP/s", 11, "muted"),
        Text((_LEFT + _RIGHT) / 2, _BOTTOM + 30, "operations for each byte", 11, "muted", "middle"),
        Text(_RIGHT, 12, f"roofs: a copy, {rate(bandwidth)}; float32, {peak:,.0f} GFLOP/s", 11, "muted", "end"),
    )
    places = {trial: (to_x(intensity), to_y(speed)) for trial, (intensity, speed) in points.items()}
    for trial in sorted(places, key=lambda trial: (trial is found.winner, trial.kind == "current")):
        hint = f"{trial.label}: {duration(trial.node_us)}, {gflop_per_s(trial):,.3g} GFLOP/s"
        ring = [_dot((0, 0), 8, None, "mark")] * (trial is found.winner)
        scene.add(Group([*ring, _dot((0, 0), 4.5, COLOURS[trial.kind], "paper")], *places[trial], hint=hint))
    scene.place(_legend(list(places)), _LEFT, _HEIGHT)
    return scene


def _dot(centre: Point, radius: float, fill: str | None, stroke: str | None = None) -> Rect:
    return Rect(centre[0] - radius, centre[1] - radius, 2 * radius, 2 * radius, fill, stroke, radius, 1 if fill else 2)


def _legend(trials: Sequence[WhatIf]) -> Scene:
    kinds = {trial.kind for trial in trials}
    marks = {text: _dot((6, 8), 4.5, COLOURS[kind]) for kind, text in _LEGEND.items() if kind in kinds}
    marks["winner"] = _dot((6, 8), 6, None, "mark")
    return row((row([Scene(12, 18, [mark]), label(text, 11)], 4) for text, mark in marks.items()), 14)


def _logarithmic(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    return lambda value: start + (end - start) * math.log(value / low) / math.log(high / low)


def _ticks(low: float, high: float) -> list[float]:
    return [10.0**power for power in range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1)]
