"""What an operator knows of the node that it is lowering, and the one place where values are made."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass

from ..dtypes import DType
from ..layout import Layout, Shape
from ..limits import Limits
from .origin import Origin
from .placement import INHERITED, Placement, place
from .values import Recipe, Value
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

    def layout(self, shape: Shape, dtype: DType, placement: Placement = INHERITED) -> Layout:
        """The layout that `value` gives for these arguments."""
        return place(shape, dtype, placement.over(self.home), self.limits)[0]

    def value(
        self, shape: Shape, dtype: DType, recipe: Recipe, placement: Placement = INHERITED, note: str | None = None
    ) -> Value:
        layout, fallback = place(shape, dtype, placement.over(self.home), self.limits)
        self.made += 1
        key = f"local size {self.made} {layout.storage} {layout.packing} {layout.axis_map}"
        local_size = self.choose(key, choose_local_size(layout, self.limits))
        return Value(layout, recipe, self.origin, local_size, fallback or note)


def scope() -> Scope:
    """The scope of the node that is being lowered."""
    return _current.get()
