"""What a check found."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from ..drawable import Drawable
from ..dtypes import Array
from ..layout import Layout, Shape, Triple

# Causes come before their effects.
KINDS = ("crash", "timeout", "out_of_bounds", "race", "unwritten", "padding_read", "mismatch", "padding_written")


@dataclass(frozen=True, eq=False)
class Evidence:
    """One run's result. Arrays are its texels: (z, y, x, 4)."""

    layout: Layout
    expected: Array
    actual: Array
    wrong: Array
    """The lanes that the finding is about."""
    written: Array
    moved: Mapping[tuple[int, ...], tuple[int, ...]] = field(default_factory=dict)
    """For a right value in a wrong place: from the index where it is, to the index where it belongs."""
    titles: tuple[str, str] = ("expected", "actual")


@dataclass(frozen=True, eq=False)
class Finding:
    kind: str
    shapes: tuple[Shape, ...]
    """The input shapes of the smallest failure found."""
    storage: str
    packing: str
    symptom: str
    """What went wrong at those shapes."""
    pattern: str = ""
    """What the failing shapes share."""
    cause: str = ""
    """The likely mistake, if it is a known one."""
    line: int | None = None
    code: str = ""
    """The text of that line."""
    invocation: Triple | None = None
    evidence: Evidence | None = field(default=None, repr=False)

    @property
    def place(self) -> str:
        return f"At line {self.line}" + (f", invocation {self.invocation}" if self.invocation else "")

    @property
    def message(self) -> str:
        place = f"{self.place}: {self.code}" if self.line else ""
        return "\n".join(filter(None, [self.symptom, place, self.pattern, self.cause]))

    @property
    def where(self) -> str:
        return f"{' and '.join(map(str, self.shapes))}, {self.storage}, {self.packing}-packed"

    def __str__(self) -> str:
        return f"{self.kind} at {self.where}\n{textwrap.indent(self.message, '  ')}"


@dataclass(frozen=True, eq=False, repr=False)
class Report(Drawable):
    kernel: str
    findings: list[Finding]
    """One for each kind and layout, causes first."""
    shapes_tried: int
    layouts_tried: int
    device: str
    compared: bool
    """Whether there was a reference."""

    @property
    def ok(self) -> bool:
        return not self.findings

    def __bool__(self) -> bool:
        return self.ok

    @property
    def summary(self) -> str:
        found = ", ".join(dict.fromkeys(finding.kind for finding in self.findings)) or "no findings"
        tried = f"{_count(self.shapes_tried, 'shape')} in {_count(self.layouts_tried, 'layout')}"
        unchecked = "" if self.compared else " With no reference, the values were not compared."
        return f"{self.kernel}: {found}. Tried {tried} on {self.device}.{unchecked}"

    def by_kind(self) -> list[tuple[Finding, str]]:
        """The first finding of each kind, with a sentence on the other layouts that have it. No cause is repeated."""
        shown: list[tuple[Finding, str]] = []
        for _, (first, *others) in groupby(self.findings, lambda finding: finding.kind):
            if any(earlier.cause == first.cause for earlier, _ in shown):
                first = replace(first, cause="")
            layouts = ", ".join(f"{other.storage}/{other.packing}" for other in others)
            shown.append((first, layouts and f"Also in {layouts}."))
        return shown

    def __repr__(self) -> str:
        return "\n\n".join([self.summary, *(f"{first}\n  {also}".rstrip() for first, also in self.by_kind())])


def causes_first(findings: Sequence[Finding]) -> list[Finding]:
    """A read of padding that has no explanation of its own is likely a side effect of the mismatch."""
    is_explained = any(finding.kind == "padding_read" and finding.cause for finding in findings)
    order = KINDS if is_explained else sorted(KINDS, key=lambda kind: kind.startswith("padding"))
    return sorted(findings, key=lambda finding: order.index(finding.kind))


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
