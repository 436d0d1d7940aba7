"""A user's own shader, as a node of a graph."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import itertools
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, Self

from ..builder.graph import ComputeGraph
from ..builder.sources import about, lower_input
from ..builder.tensor import Tensor
from ..dtypes import DType
from ..errors import Error, require
from ..glsl.library import identifiers, without_comments
from ..ir.nodes import Node, Ref
from ..ir.placement import INHERITED, Placement
from ..ir.scope import scope
from ..ir.values import Launch, Value
from ..layout import PACKINGS, STORAGES, Shape, as_shape
from ..limits import Limits
from ..ops import BY_ATEN_NAME, Operator
from ..planning.dispatches import make_dispatch
from . import options
from . import source as glsl

# With a grid of its own and no local size, a kernel need only check x.
_ROW_OF_INVOCATIONS = (64, 1, 1)
_displaced: dict[str, Operator] = {}


@dataclass(frozen=True, eq=False, repr=False)
class Kernel:
    """A compute shader in GLSL. Calling it with tensors adds a node; the library writes the declarations.

    `out_shape` and `grid` are functions of the input shapes; by default the result is like the first input, with
    one invocation for each texel. `parameters` and `constants` map names to defaults, which a call's keywords
    replace; only a new constant compiles anything. `reference` is the same function in NumPy.
    """

    source: str
    inputs: Sequence[str] = ("x",)
    _: KW_ONLY
    name: str = "kernel"
    out_shape: Callable[..., Sequence[int]] | None = None
    out_dtype: Any = None
    grid: Callable[..., Sequence[int] | int] | None = None
    local_size: Sequence[int] | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    constants: Mapping[str, Any] = field(default_factory=dict)
    reference: Callable[..., Any] | None = None

    def __post_init__(self) -> None:
        with about("Kernel"):
            vars(self).update(options.checked_fields(self))
            self._require_fitting_fields()

    def __repr__(self) -> str:
        return f"<Kernel {self.name}({', '.join([*self.inputs, *self.parameters, *self.constants])})>"

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], inputs: Sequence[str] = ("x",), **fields: Any) -> Self:
        """The kernel in a file, named after it."""
        try:
            source = Path(path).read_text(encoding="utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            raise Error(f"Kernel: cannot read {path}: {error}") from None
        return cls(source, inputs, **{"name": Path(path).stem, **fields})

    @staticmethod
    def of(tensor: Tensor, step: int = -1) -> Kernel:
        """The shader of a tensor's node, to read, `edit` and put back. `step` picks one if it has several."""
        from .builtin import open_node

        require("Kernel.of", tensor, Tensor, "a tensor")
        return kernel_of(tensor.ref.node) or open_node(tensor, step)

    def __call__(self, *args: Any, **kwargs: Any) -> Tensor:
        graph = graph_of(self.name, [*args, *kwargs.values()])
        with about(self.name):
            frozen = graph.freeze(args), {key: graph.freeze(argument) for key, argument in kwargs.items()}
        with graph.lock:
            return graph.tensor(Ref(graph.ir.add("kernel", self.name, self.operator, *frozen)))

    def edit(self, old: str | None = None, new: str = "", /, **fields: Any) -> Self:
        """A copy with `new` in place of `old` in the source, or with other fields, such as `source=`."""
        if old is not None:
            if old not in self.source:
                raise Error(f"edit: {old!r} is not in the source of {self.name}. Print its .source to see it.")
            fields["source"] = self.source.replace(old, new)
        return dataclasses.replace(self, **fields)

    def replace(self, tensor: Tensor, **settings: Any) -> Tensor:
        """Makes this kernel, with these parameters and constants, compute a tensor that is already in a graph."""
        require("replace", tensor, Tensor, "the tensor to compute")
        graph, node = tensor.graph, tensor.ref.node
        with about(self.name):
            frozen = {key: graph.freeze(value) for key, value in settings.items()}
        with graph.lock:
            graph.ir.change({node: self._in_place_of(node, frozen)})
        return tensor

    def register(self, name: str) -> Self:
        """Makes this the operator that `g.call(name, ...)` adds. Under a built-in name, its method uses it too."""
        if not (isinstance(name, str) and re.fullmatch(r"\w+(\.\w+)+", name)):
            raise Error(f'register: an operator\'s name has dots, as in "my.{self.name}.default"; got {name!r}.')
        if name in BY_ATEN_NAME and not hasattr(BY_ATEN_NAME[name].rule, "kernel"):
            _displaced[name] = BY_ATEN_NAME[name]
        BY_ATEN_NAME[name] = self._standing_in(_displaced[name], {}) if name in _displaced else self.operator
        return self

    def unregister(self) -> None:
        """Gives up this kernel's names. A built-in operator gets its own back."""
        for name in [name for name, found in BY_ATEN_NAME.items() if getattr(found.rule, "kernel", None) is self]:
            del BY_ATEN_NAME[name]
            if name in _displaced:
                BY_ATEN_NAME[name] = _displaced.pop(name)

    def declarations(self, *tensors: Tensor) -> str:
        """The GLSL that goes in front of the source for these tensors; by default, for float32 textures."""
        if not tensors:
            graph = ComputeGraph()
            tensors = tuple(graph.input((1, 4, 4, 4)) for _ in self.inputs)
        # Only what a source names is declared, and its main may not compile yet.
        named = [f"{name}_{suffix}" for name in ("result", *self.inputs) for suffix in ("sizes", "limits")]
        stub = f"#define NAMED {' '.join([*named, *identifiers(self.source)])}\nvoid main() {{}}"
        shader = make_dispatch([self.edit(source=stub)(*tensors).value], tensors[0].graph.ir.limits).shader
        return glsl.text_before(shader, stub)

    @property
    def limits(self) -> Limits | None:
        """Those that the source was generated for, if it was."""
        return None

    @property
    def default_layouts(self) -> tuple[Sequence[str], Sequence[str]]:
        """The storages and packings that the source is written for."""
        code, names = without_comments(self.source), "|".join(["result", *self.inputs])
        if re.search(rf"\b(texelFetch\w*|imageStore|({names})_position)\b", code):
            return ["texture3d"], ["channels"]
        if re.search(rf"\b({names})((_texels)?\s*\[|_(offset|scalars?|set)\b)", code):
            return ["buffer"], ["channels"]
        return STORAGES, PACKINGS

    def input_shapes(self, first: Shape) -> tuple[Shape, ...]:
        """For a check's sweep, which varies only the first."""
        return (first,) * len(self.inputs)

    def stage(
        self, graph: ComputeGraph, shapes: Sequence[Shape], dtypes: Sequence[DType], settings: Mapping[str, Any]
    ) -> Node:
        """A node for a check, on inputs that have no values."""
        return self(*map(blank_input, itertools.repeat(graph), shapes, dtypes), **settings).ref.node

    @functools.cached_property
    def operator(self) -> Operator:
        defaults = {**self.parameters, **self.constants}
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        arguments = [inspect.Parameter(name, kind, annotation="Value") for name in self.inputs]
        arguments += [
            inspect.Parameter(n, kind, default=v, annotation=options.annotation_of(v)) for n, v in defaults.items()
        ]

        def rule(**given: Any) -> Value:
            return self._lower(given)

        def reference(*given: Any) -> Any:
            count = len(self.inputs)
            settings = dict(zip(defaults, given[count:], strict=True))
            return options.call_reference(self.reference, given[:count], settings) if self.reference else None

        vars(rule).update(__signature__=inspect.Signature(arguments), kernel=self)
        return Operator(rule, (self.name,), reference, lambda _: [], self.name, False, False)

    def _require_fitting_fields(self) -> None:
        if not self.inputs:
            raise Error("a kernel needs at least one input, which gives it its graph and its layout.")

    def _in_place_of(self, node: Node, settings: dict[str, Any]) -> dict[str, Any]:
        """The fields of a node that this kernel takes over."""
        if not isinstance(node.lower, Operator) or len(node.inputs) != len(self.inputs) or node.is_sequence:
            raise Error(
                f"{self.name}: it makes one tensor from {len(self.inputs)}, so it cannot replace "
                f"{node.origin.name!r}, which makes {len(node.values)} from {len(node.inputs)}."
            )
        earlier = kernel_of(node)
        if not earlier or node.lower is not earlier.operator:
            return {"lower": self._standing_in(node.lower, settings)}
        # What was left at its default follows this kernel's.
        given = node.lower.signature.bind(*node.args, **node.kwargs).arguments
        kept = {key: value for key, value in given.items() if key in self.parameters or key in self.constants}
        tensors = tuple(given[name] for name in earlier.inputs)
        return {"lower": self.operator, "args": tensors, "kwargs": kept | settings}

    def _standing_in(self, operator: Operator, settings: Mapping[str, Any]) -> Operator:
        """A built-in operator, with its arguments and its reference, whose tensors go to this kernel."""

        def lower(given: Mapping[str, Any]) -> Any:
            flat = [item for one in given.values() for item in (one if isinstance(one, tuple) else [one])]
            shared = {key: given[key] for key in (*self.parameters, *self.constants) if given.get(key) is not None}
            return self.operator(*(item for item in flat if isinstance(item, Value)), **{**shared, **settings})

        return with_rule(operator, self, lower)

    def _lower(self, given: Mapping[str, Any]) -> Value:
        tensors: dict[str, Value] = {name: given[name] for name in self.inputs}
        shapes, first = [value.shape for value in tensors.values()], given[self.inputs[0]]
        shape = as_shape(options.of_shapes("out_shape", self.out_shape, shapes)) if self.out_shape else first.shape
        dtype = self.out_dtype or first.dtype
        layout, used = scope().layout(shape, dtype), set(identifiers(self.source))
        grid = options.as_grid(options.of_shapes("grid", self.grid, shapes)) if self.grid else None
        local_size = self.local_size or glsl.declared_local_size(self.source) or (grid and _ROW_OF_INVOCATIONS)
        launch = Launch(
            self.name,
            glsl.with_prelude(self.source, [layout, *(value.layout for value in tensors.values())], scope().limits),
            tensors,
            # `result_locate` walks a buffer row by row, which takes more invocations than it has texels.
            grid or (None if layout.is_texture or "result_locate" in used else layout.extents),
            options.fitting_local_size(local_size) if local_size else None,
            {name: options.like_default(default, name, given[name]) for name, default in self.parameters.items()},
            {name: options.like_default(default, name, given[name]) for name, default in self.constants.items()},
            linear=bool(used & {"linear_invocation", "linear_workgroup"}),
        )
        value = scope().value(shape, dtype, launch)
        glsl.require_compiles(make_dispatch([value], scope().limits).shader, self.source, scope().limits)
        return value


def kernel_of(node: Node) -> Kernel | None:
    """The user's kernel that computes a node, if one does."""
    return getattr(node.lower.rule, "kernel", None) if isinstance(node.lower, Operator) else None


def with_rule(operator: Operator, kernel: Kernel, lower: Callable[[Mapping[str, Any]], Any]) -> Operator:
    @functools.wraps(inspect.unwrap(operator.rule))
    def rule(**given: Any) -> Any:
        return lower(given)

    vars(rule)["kernel"] = kernel
    return dataclasses.replace(operator, rule=rule)


def blank_input(graph: ComputeGraph, shape: Shape, dtype: DType, placement: Placement = INHERITED) -> Tensor:
    """Unlike `graph.input`'s, it is freed with its last user."""
    node = graph.ir.add("input", "input", lower_input, (shape, dtype), {"dtype_is_named": True}, placement)
    return graph.tensor(Ref(node))


def graph_of(name: str, arguments: Sequence[Any]) -> ComputeGraph:
    graphs = [argument.graph for argument in arguments if isinstance(argument, Tensor)]
    if not graphs:
        raise Error(f"{name}: a kernel takes tensors of a graph. Make one with vki.ComputeGraph().input(data).")
    return graphs[0]
