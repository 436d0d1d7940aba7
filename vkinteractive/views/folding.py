"""Decides which boxes stand for a graph's nodes: modules fold into one, and weights into their users."""

from __future__ import annotations

import itertools
from collections.abc import Collection
from dataclasses import dataclass, field

from .survey import Entry, Survey

_MOST_CONSTANTS_DRAWN = 4
_MOST_BOXES_AT_FIRST = 40


@dataclass(eq=False)
class Box:
    entries: list[Entry]
    module: str | None = None
    """Set if it stands for several nodes of that module."""
    constants: list[Entry] = field(default_factory=list)
    """The hidden nodes that it is the first to use."""

    @property
    def key(self) -> str:
        return self.entries[-1].name


def fold(survey: Survey, depth: int, opened: Collection[str] = ()) -> list[Box]:
    """Modules `depth` levels down are one box each, unless `opened`.

    Only nodes made one after another share a box, so a module that is called twice makes no cycle.
    """
    hidden = _weights(survey)
    shown = (entry for entry in survey.entries.values() if entry.name not in hidden)
    boxes = []
    for module, run in itertools.groupby(shown, lambda entry: _folded_into(entry.origin.module, depth, opened)):
        entries = list(run)
        boxes += [Box(entries, module)] if module and len(entries) > 1 else [Box([entry]) for entry in entries]
    for box in boxes:
        waiting = list(box.entries)
        while waiting:
            found = [hidden.pop(name) for name in waiting.pop().parents if name in hidden]
            box.constants += found
            waiting += found
    return boxes


def deepest(survey: Survey) -> int:
    """The depth at which nothing is folded."""
    return 1 + max((len(_parts(entry.origin.module)) for entry in survey.entries.values()), default=0)


def first_depth(survey: Survey) -> int:
    """The most detail that can be taken in at a glance."""
    return next((d for d in range(deepest(survey), 1, -1) if len(fold(survey, d)) <= _MOST_BOXES_AT_FIRST), 1)


def _parts(module: str) -> list[str]:
    return module.split(".") if module else []


def _folded_into(module: str, depth: int, opened: Collection[str]) -> str | None:
    parts = _parts(module)
    paths = (".".join(parts[:length]) for length in range(depth, len(parts) + 1))
    return next((path for path in paths if path not in opened), None)


def _weights(survey: Survey) -> dict[str, Entry]:
    """Constants, and what is computed from constants alone, where they feed something that is drawn."""
    entries = survey.entries.values()
    if sum(entry.origin.op == "constant" for entry in entries) <= _MOST_CONSTANTS_DRAWN:
        return {}
    fixed = set()
    for entry in entries:
        if entry.origin.op == "constant" or (entry.parents and all(name in fixed for name in entry.parents)):
            fixed.add(entry.name)
    feeding = set()
    for entry in reversed(entries):
        if entry.name not in fixed or entry.name in feeding:
            feeding.update(entry.parents)
    return {
        entry.name: entry for entry in entries if entry.name in fixed and entry.name in feeding and not entry.outputs
    }
