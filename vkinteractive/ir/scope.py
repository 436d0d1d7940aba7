"""What an operator knows of the node that it is lowering, and the one place where values are made."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field

from ..dtypes import DType
from ..layout import Layout, Shape
from ..limits import Limits
from .index import Axis, Index, Offset
from .origin import Origin
from .placement import INHERITED, ROW_MAJOR, Placement, place
from .values import Formula, Recipe, Value
from .walk import choose_flat_reach
from .workgroups import choose_local_size

_current: ContextVar[Scope] = ContextVar("scope")


@dataclass
class Scope:
    origin: Origin
    limits: Limits
    home: Placement
    """Where the node's results belong."""
    auto: bool
    """Whether an operator may leave its result in whichever layout is fastest."""
    kept: dict[str, tuple[object, Value]] = field(default_factory=dict)
    made: int = 0

    def run[T](self, lower: Callable[[], T]) -> T:
        token = _current.set(self)
        try:
            return lower()
        finally:
            _current.reset(token)

    def choose[T](self, key: str, choice: T) -> T:
        """`choice` the first time, and that same choice after every resize."""
        chosen: T = self.origin.choices.setdefault(key, choice)
        return chosen

    def keep(self, key: str, made_from: object, make: Callable[[], Value]) -> Value:
        """The same value through resizes while `made_from` is equal, so that packed weights stay packed.

        Call it before the node makes any other value, or a resize would change the order of its dispatches.
        """
        made = self.made
        if key not in self.kept or self.kept[key][0] != made_from:
            self.kept[key] = made_from, make()
        self.made = made
        return self.kept[key][1]

    def layout(self, shape: Shape, dtype: DType, placement: Placement = INHERITED) -> Layout:
        """The layout that `value` gives for these arguments."""
        return place(shape, dtype, placement.over(self.home), self.limits)[0]

    def value(
        self, shape: Shape, dtype: DType, recipe: Recipe, placement: Placement = INHERITED, note: str | None = None
    ) -> Value:
        if self.auto and _reorders(recipe):
            # Packing by channels suits an image, and what was C is now another axis.
            placement = placement.over(ROW_MAJOR)
        layout, fallback = place(shape, dtype, placement.over(self.home), self.limits)
        self.made += 1
        key = f"{self.made} {layout.storage} {layout.packing} {layout.axis_map}"
        local_size = self.choose(f"local size {key}", choose_local_size(layout, self.limits))
        flat_reach = self.choose(f"flat reach {key}", choose_flat_reach(layout, self.limits))
        return Value(layout, recipe, self.origin, local_size, flat_reach, fallback or note)


def _reorders(recipe: Recipe) -> bool:
    return isinstance(recipe, Formula) and any(
        isinstance(read.index, Offset) or (isinstance(read.index, tuple) and _moves_axes(read.index))
        for read in recipe.reads[:1]
    )


def _moves_axes(index: Sequence[Index | int]) -> bool:
    return any(isinstance(part, Axis) and part.from_right != axis for axis, part in enumerate(reversed(index)))


def scope() -> Scope:
    """The scope of the node that is being lowered."""
    return _current.get()
