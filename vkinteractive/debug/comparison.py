"""What a look at a whole graph found, node by node."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..drawable import Drawable

_MOST_ROWS_PRINTED = 20


@dataclass(frozen=True)
class Row:
    """One tensor of the graph."""

    name: str
    op: str
    made_at: str
    """The PyTorch module, if there is one, and the source line."""
    error: float | None
    """The largest difference, as a share of the largest expected element. None if nothing was compared."""
    departs: bool = False
    message: str = ""
    """What is wrong, or why nothing was compared."""

    def __str__(self) -> str:
        return f"{self.name!r} ({self.op}): {self.message}\n  made {self.made_at}"


@dataclass(frozen=True, repr=False)
class Comparison(Drawable):
    title: str
    rows: tuple[Row, ...] = field(repr=False)
    """In the order that they run."""

    @property
    def first(self) -> Row | None:
        """The earliest tensor that departs."""
        return next((row for row in self.rows if row.departs), None)

    @property
    def ok(self) -> bool:
        return self.first is None

    def __bool__(self) -> bool:
        return self.ok

    @property
    def summary(self) -> str:
        skipped = sum(row.error is None and not row.departs and bool(row.message) for row in self.rows)
        count = f"{sum(row.departs for row in self.rows) or 'none'} of {len(self.rows) - skipped} tensors"
        return f"{self.title}: {count}" + (f" ({skipped} more not compared)." if skipped else ".")

    def __repr__(self) -> str:
        lines = [self.summary, *([f"The first is {self.first}"] if self.first else [])]
        if measured := [row for row in self.rows if row.error is not None]:
            worst = sorted(measured, key=lambda row: (not row.departs, -(row.error or 0)))[:_MOST_ROWS_PRINTED]
            width = max(len(row.name) for row in worst)
            lines += [f"  {r.name:{width}}  {r.error:9.2e}  {r.op}" for r in measured if r in worst]
        return "\n".join(lines)
