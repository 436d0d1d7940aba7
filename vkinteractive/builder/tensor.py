"""The handle by which users refer to one result of one node."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..drawable import Drawable
from ..dtypes import Array, DType, as_dtype
from ..errors import Error
from ..ir.nodes import Ref
from ..ir.placement import Placement
from ..ir.values import Value
from ..layout import PACKINGS, STORAGES, Layout, Shape
from .methods import OperatorMethods
from .sources import about
from .syntax import Syntax

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from .graph import ComputeGraph


class Tensor(OperatorMethods, Syntax, Drawable):
    """A tensor of a graph. Each operator method records a node and returns its result."""

    __slots__ = ("__weakref__", "graph", "ref")

    def __init__(self, graph: ComputeGraph, ref: Ref) -> None:
        self.graph = graph
        self.ref = ref

    def __repr__(self) -> str:
        layout = self.layout
        return f"<Tensor {self.name!r}: {layout.shape} {layout.dtype}, {layout.storage}, {layout.packing}-packed>"

    @property
    def value(self) -> Value:
        """The tensor as lowered at the current sizes."""
        with self.graph.lock:
            return self.graph.ir.value(self.ref)

    @property
    def layout(self) -> Layout:
        return self.value.layout

    @property
    def shape(self) -> Shape:
        return self.layout.shape

    @property
    def dtype(self) -> DType:
        return self.layout.dtype

    @property
    def name(self) -> str:
        return self.ref.name

    def to(
        self,
        dtype: DTypeLike | None = None,
        *,
        storage: str | None = None,
        packing: str | None = None,
        axis_map: Sequence[int] | None = None,
    ) -> Tensor:
        """A copy in another layout or type. What is left out stays as it is."""
        if isinstance(dtype, str) and dtype in (*STORAGES, *PACKINGS):
            keyword = "storage" if dtype in STORAGES else "packing"
            raise Error(f'to: the first argument is a dtype. Write .to({keyword}="{dtype}").')
        keywords = {} if dtype is None else {"dtype": as_dtype(dtype)}
        with about("to"):
            placement = Placement.asked(storage, packing, axis_map)
        return self.graph.record("aten._to_copy.default", (self,), keywords, placement)

    def output(self, name: str | None = None) -> Tensor:
        """Marks this tensor as an output, in place of any other of that name, and returns it."""
        self.graph.set_output(self.name if name is None else name, self)
        return self

    def numpy(self) -> Array:
        """The elements, from the inputs' last values."""
        return self.graph.look(self, raw=False)

    def texels(self) -> Array:
        """The device's memory for this tensor, untouched: (z, y, x, 4), padding included."""
        return self.graph.look(self, raw=True)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self.numpy().astype(dtype or self.dtype, copy=False)
