"""ComputeGraph: records operators, and runs them."""

from __future__ import annotations

__lazy_modules__ = [
    "vkinteractive.gpu.adapters",
    "vkinteractive.gpu.selection",
    "vkinteractive.planning",
    "vkinteractive.runtime.profile",
    "vkinteractive.runtime.profiler",
    "vkinteractive.runtime.session",
    "vkinteractive.runtime.staging",
]

import os
import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import numpy as np

from .. import ops
from ..drawable import Drawable, load_views
from ..dtypes import Array, Scalar, as_array, as_dtype
from ..errors import Error, one_of, unknown
from ..gpu.adapters import Adapter
from ..gpu.selection import choose
from ..ir.graph import Graph
from ..ir.nodes import Node, Ref
from ..ir.placement import INHERITED, ROW_MAJOR, Placement
from ..ir.values import Value
from ..layout import DEFAULT_AXIS_MAP, PACKINGS, STORAGES
from ..limits import Limits
from ..planning import Plan, make_plan
from ..runtime.profile import Profile
from ..runtime.profiler import profile
from ..runtime.session import Session
from ..runtime.staging import owned_copy
from .run import Run
from .sources import about, lower_constant, lower_input, read_input, require_same_rank
from .tensor import Tensor

if TYPE_CHECKING:
    from ipywidgets import Widget
    from numpy.typing import DTypeLike

    from ..tuning import Tuning, WhatIfs


class ComputeGraph(Drawable):
    """A graph of tensor operators that runs as Vulkan dispatches.

    `storage` ("texture3d", "texture2d", "buffer" or "auto") and `packing` ("width", "height" or
    "channels") are the defaults for new tensors. With `fuse=False` every node is its own dispatch.
    `device` is a position in `vki.devices()` or part of a name. `limits` plans as if for a smaller device.
    """

    def __init__(
        self,
        storage: str = "texture3d",
        packing: str = "channels",
        fuse: bool = True,
        device: Adapter | int | str | None = None,
        limits: Limits | None = None,
    ) -> None:
        self.storage = one_of("storage", storage, (*STORAGES, "auto"))
        self.packing = one_of("packing", packing, PACKINGS)
        if not isinstance(limits, Limits | None):
            raise Error(f"limits must be a vki.Limits or None, got {limits!r}.")
        self.fuse = fuse
        self.device = choose(device)
        limits = self.device.limits.within(limits) if limits else self.device.limits
        auto = storage == "auto"
        self.ir = Graph(limits, ROW_MAJOR if auto else Placement(storage, packing, DEFAULT_AXIS_MAP), auto)
        self.session = Session(self.device, limits)
        self.lock = threading.RLock()
        self.feeds = 0
        """Grows each time that an input gets a value."""
        self._tensors: WeakValueDictionary[Ref, Tensor] = WeakValueDictionary()
        self._prepared: tuple[int, dict[str, Ref], tuple[Value, ...]] = (-1, {}, ())

    def __repr__(self) -> str:
        return f"<ComputeGraph of {len(self.ir.nodes)} nodes on {self.device.name}>"

    @property
    def inputs(self) -> dict[str, Tensor]:
        return {name: self.tensor(Ref(node)) for name, node in self.ir.inputs.items()}

    @property
    def outputs(self) -> dict[str, Tensor]:
        return {name: self.tensor(ref) for name, ref in self.ir.outputs.items()}

    def tensor(self, which: str | Ref) -> Tensor:
        """The tensor of this name."""
        if isinstance(which, Ref):
            return self._tensors.setdefault(which, Tensor(self, which))
        node = self.ir.named(which)
        if node and not node.is_sequence:
            return self.tensor(Ref(node))
        refs = (Ref(node, position) for node in self.ir.nodes for position in range(len(node.values)))
        by_name = {**self.ir.outputs, **{ref.name: ref for ref in refs}}
        return self.tensor(by_name[one_of("tensor", which, by_name)])

    def input(
        self,
        data: Any,
        *,
        dtype: DTypeLike | None = None,
        name: str | None = None,
        storage: str | None = None,
        packing: str | None = None,
    ) -> Tensor:
        """A tensor that each run may replace, from its first value or from a shape as a tuple.

        With a name in use it returns that input, with the new value.
        """
        with self.lock:
            with about("input"):
                node = None if name is None else self.ir.inputs.get(_checked_name(name))
                placement = Placement.asked(storage, packing)
                array, shape, element_type, named = read_input(data, dtype, node)
            args, kwargs = (shape, element_type), {"dtype_is_named": named}
            if node is None:
                node = self.ir.add("input", "input", lower_input, args, kwargs, placement, name)
                self.ir.inputs[node.origin.name] = node
            elif (args, placement := placement.over(node.placement)) != (node.args, node.placement):
                require_same_rank(node, shape)
                self.ir.change({node: {"args": args, "kwargs": kwargs, "placement": placement}})
            elif array is None:
                return self.tensor(Ref(node))
            self._feed(node, array)
            return self.tensor(Ref(node))

    def constant(
        self,
        data: Any,
        *,
        dtype: DTypeLike | None = None,
        name: str | None = None,
        storage: str | None = None,
        packing: str | None = None,
    ) -> Tensor:
        """A tensor that holds a copy of `data`: an array, a list or a PyTorch tensor."""
        with about("constant"):
            placement = Placement.asked(storage, packing)
            array = owned_copy(as_array(data, None if dtype is None else as_dtype(dtype)))
        with self.lock:
            node = self.ir.add("constant", "constant", lower_constant, (array,), {}, placement, _checked_name(name))
        return self.tensor(Ref(node))

    def full(
        self,
        shape: Sequence[int] | int,
        value: Scalar,
        *,
        dtype: DTypeLike | None = None,
        name: str | None = None,
        storage: str | None = None,
        packing: str | None = None,
    ) -> Tensor:
        """A tensor filled with `value`, whose type it takes unless `dtype` is given."""
        return self._make("full", (shape, value), dtype, name, storage, packing)

    def zeros(
        self,
        shape: Sequence[int] | int,
        *,
        dtype: DTypeLike | None = None,
        name: str | None = None,
        storage: str | None = None,
        packing: str | None = None,
    ) -> Tensor:
        """A tensor of zeros."""
        return self._make("zeros", (shape,), dtype, name, storage, packing)

    def ones(
        self,
        shape: Sequence[int] | int,
        *,
        dtype: DTypeLike | None = None,
        name: str | None = None,
        storage: str | None = None,
        packing: str | None = None,
    ) -> Tensor:
        """A tensor of ones."""
        return self._make("ones", (shape,), dtype, name, storage, packing)

    def call(self, operator: str, /, *args: Any, **kwargs: Any) -> Any:
        """Any operator by its ATen name, with the schema's arguments. Gives a tensor or a tuple of them."""
        return self.record(str(operator), args, kwargs)

    def record(
        self,
        aten_name: str,
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        placement: Placement = INHERITED,
        name: str | None = None,
        operator: ops.Operator | None = None,
    ) -> Any:
        """`call`, with a layout and a name for the result, or another `operator` than the registry's."""
        operator = operator or ops.find(aten_name)
        with about(operator.name):
            frozen = self.freeze(args), {key: self.freeze(argument) for key, argument in kwargs.items()}
        with self.lock:
            node = self.ir.add(aten_name, operator.name, operator, *frozen, placement, _checked_name(name))
        results = tuple(self.tensor(Ref(node, position)) for position in range(len(node.values)))
        return results if node.is_sequence else results[0]

    def freeze(self, argument: Any) -> Any:
        """An argument as a node keeps it: tensors as references, and nothing that the caller can change later."""
        if isinstance(argument, Tensor):
            if argument.graph is not self:
                raise Error(
                    f"tensor {argument.name!r} belongs to another graph. Copy it in with g.input(t.numpy()), "
                    "or run the cell that made it again."
                )
            return argument.ref
        if isinstance(argument, np.ndarray | np.generic):
            argument = argument.tolist()
        if isinstance(argument, list | tuple | range) and not isinstance(argument, Ref):
            return tuple(map(self.freeze, argument))
        return argument

    def set_output(self, name: str, tensor: Tensor) -> None:
        """The same as `tensor.output(name)`."""
        with self.lock:
            self.ir.set_output(_checked_name(name), self.freeze(tensor))

    def drop_output(self, name: str) -> None:
        """Stops computing an output, and checking that new sizes fit it."""
        with self.lock:
            self.ir.drop_output(one_of("output", name, self.ir.outputs))

    def run(self, /, *args: Any, **kwargs: Any) -> Run:
        """Computes the outputs. Inputs go by name or in the order made; those left out keep their last value."""
        with self.lock:
            if args or kwargs:
                self._set_inputs(args, kwargs)
            revision, outputs, targets = self._prepared
            if revision != self.ir.revision:
                outputs = dict(self.ir.outputs)
                targets = tuple(map(self.ir.value, outputs.values()))
                self._prepared = self.ir.revision, outputs, targets
            return Run(outputs, self.session.run(targets, self.fuse))

    def look(self, tensor: Tensor, raw: bool) -> Array:
        """The same as `tensor.numpy()` or, with `raw`, `tensor.texels()`."""
        with self.lock:
            return self.session.look(self.ir.value(self.freeze(tensor)), self.fuse, raw)

    def plan(self, fuse: bool | None = None) -> Plan:
        """The dispatches, barriers and memory of a run. Making it runs nothing."""
        with self.lock:
            return make_plan(self.ir.targets(), self.ir.limits, self.fuse if fuse is None else fuse)

    def profile(self, repeats: int | None = None) -> Profile:
        """Times every node alone, and the optimised plan. By default it repeats each for about 0.3 s."""
        if repeats is not None and not (isinstance(repeats, int) and repeats > 0):
            raise Error(f"profile: repeats must be a whole number above 0, got {repeats!r}.")
        with self.lock:
            return profile(self.session, self.ir.targets(), self.fuse, repeats)

    def what_ifs(self, tensor: Tensor | str) -> WhatIfs:
        """Times one node in other layouts, workgroups and dtypes. Nothing changes until the result's `apply()`."""
        from ..tuning import what_ifs

        return what_ifs(self, tensor)

    def tune(self, *, layouts: bool | None = None, again: bool = False) -> Tuning:
        """Gives each dispatch its fastest workgroup, and remembers that for the device unless asked to time `again`.

        With `layouts`, the default for storage="auto", it also moves tensors whose layout was not named.
        """
        from ..tuning import tune

        return tune(self, layouts, again)

    def explore(self, **options: Any) -> Widget:
        """The graph, its texels and its timings as one linked widget."""
        return load_views().explore(self, **options)

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Writes the explorer as one file that needs no kernel and no network."""
        load_views().save_html(self, path)

    def _make(self, stem: str, args: Sequence[Any], dtype: Any, name: Any, storage: Any, packing: Any) -> Tensor:
        with about(stem):
            placement = Placement.asked(storage, packing)
        return self.record(f"aten.{stem}.default", args, {"dtype": dtype}, placement, name)

    def _set_inputs(self, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        inputs = self.ir.inputs
        if len(args) > len(inputs):
            raise Error(f"run: got {len(args)} values for the {len(inputs)} inputs {list(inputs)}.")
        for name, data in zip(inputs, args, strict=False):
            if name in kwargs:
                raise Error(f"run: input {name!r} was given twice, by position and by name. Give it once.")
            kwargs[name] = data
        arrays, resized = [], {}
        for name, data in kwargs.items():
            node = inputs.get(name)
            if node is None:
                raise Error(f"run: {unknown('input', name, inputs)}")
            shape, dtype = node.args
            try:
                array = as_array(data, dtype)
            except Error as error:
                raise Error(f"input {name!r}: {error}") from None
            arrays.append((node, array))
            if array.shape != shape:
                require_same_rank(node, array.shape)
                resized[node] = {"args": (array.shape, dtype)}
        if resized or self._prepared[0] != self.ir.revision:
            self.session.sources.require_values(self.ir.needed_inputs(besides=kwargs))
        if resized:
            self.ir.change(resized)
        for node, array in arrays:
            self._feed(node, array)

    def _feed(self, node: Node, array: Array | None) -> None:
        self.feeds += 1
        self.session.feed(node.values[0], array)


def _checked_name[T](name: T) -> T:
    if name is not None and not (isinstance(name, str) and name):
        raise Error(f"a name must be a string that is not empty, got {name!r}.")
    return name
