"""The methods by which an object shows itself. The views load only when one is called."""

from __future__ import annotations

from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ipywidgets import Widget
    from matplotlib.figure import Figure


def load_views() -> ModuleType:
    import vkinteractive.views as views

    return views


class Drawable:
    """Draws itself at the end of a cell, as a widget and as a figure."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        return load_views().static_html(self)

    def widget(self, **options: Any) -> Widget:
        """An interactive view, as an ipywidgets widget."""
        return load_views().widget(self, **options)

    def plot(self, **options: Any) -> Figure:
        """A matplotlib figure."""
        return load_views().plot(self, **options)
