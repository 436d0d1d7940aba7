"""Which tensors hold which memory, dispatch by dispatch."""

from __future__ import annotations

import itertools

from ..planning import Plan
from .scene import Group, Rect, Scene, Shape, Text, label, titled
from .text import count, fitted, size

_ROW = 20
_MOST_SLOTS = 24


def memory_scene(plan: Plan, whole_width: int, left: int, most: int) -> Scene:
    """The bars of the largest `most` tensors start at `left`, after the slots' names."""
    slots = sorted(range(len(plan.slot_bytes)), key=lambda slot: -plan.slot_bytes[slot])[:_MOST_SLOTS]
    rows = {slot: position for position, slot in enumerate(sorted(slots))}
    steps = len(plan.dispatches) + 1
    pitch = (whole_width - left - 4) / steps
    row = 5 * _ROW if len(rows) == 1 and len(plan.lifetimes) > 1 else _ROW  # room for what sits side by side
    bottom = row * len(rows)
    scene = Scene(whole_width, bottom + 16)
    for slot, position in rows.items():
        scene.add(Text(4, position * row + 14, f"slot {slot} · {size(plan.slot_bytes[slot])}", 11.5))
        scene.add(Rect(left, position * row + 1, steps * pitch, row - 2, "panel", radius=2))
    live = [0] * steps
    for value, (first, last, *_) in plan.lifetimes.items():
        live[first] += value.layout.nbytes
        live[min(last + 1, steps - 1)] -= value.layout.nbytes if last + 1 < steps else 0
    tenants = sorted(
        (value for value, life in plan.lifetimes.items() if life.slot in rows), key=lambda v: -v.layout.nbytes
    )
    for value in tenants[:most]:
        first, last, slot, offset = plan.lifetimes[value]
        # Buffers may share a slot side by side, so a bar is as tall as its share of the slot's bytes.
        per_byte = (row - 2) / max(plan.slot_bytes[slot], 1)
        height = max(value.layout.nbytes * per_byte, 1)
        width, name = (last - first + 1) * pitch, value.origin.name
        shapes: list[Shape] = [
            Rect(0, 1 + offset * per_byte, width, height, "tint2", "paper" if width > 3 else None, 3)
        ]
        if width > 36 and height > 0.7 * _ROW:
            shapes.append(Text(5, 14 + offset * per_byte, fitted(name, width - 9, 11), 11))
        until = "the end" if last == steps - 1 else last
        hint = f"{name}: {size(value.layout.nbytes)} in slot {slot}, from dispatch {first} to {until}"
        scene.add(Group(shapes, left + first * pitch, rows[slot] * row, name, hint))
    peak = max(range(steps), key=list(itertools.accumulate(live)).__getitem__)
    scene.add(Rect(left + peak * pitch, 0, pitch, bottom, None, "mark", 3, dashed=True))
    scene.add(Text(4, bottom + 13, "dispatch", 10, "muted"))
    for step in range(0, steps, -(-steps // 10)):
        text = "end" if step == steps - 1 else str(step)
        scene.add(Text(left + (step + 0.5) * pitch, bottom + 13, text, 10, "muted", "middle"))
    sources = sum(value.layout.nbytes for value in plan.sources)
    subtitle = (
        f"Peak {size(plan.peak_live_bytes)} (dashed); {size(plan.activation_bytes)} in "
        f"{count(len(plan.slot_bytes), 'slot')}; {size(sources)} of inputs and constants"
    )
    drawn = min(len(tenants), most)
    left_out = [label(f"The largest {drawn:,} of {len(plan.lifetimes):,} tensors.", 11)] * (drawn < len(plan.lifetimes))
    return titled("Memory", subtitle, scene, *left_out)
