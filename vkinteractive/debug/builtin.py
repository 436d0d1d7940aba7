"""Opens the shader of a built-in node as a kernel."""

from __future__ import annotations

import contextlib
import dataclasses
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..builder.graph import ComputeGraph
from ..builder.tensor import Tensor
from ..dtypes import INT32, Array, DType
from ..errors import Error
from ..glsl.tensors import SIZE_PARAMETERS
from ..ir.nodes import Node, Ref
from ..ir.placement import INHERITED, Placement
from ..ir.scope import scope
from ..ir.values import Launch, Value
from ..layout import Layout, Shape
from ..limits import Limits
from ..ops import Operator
from ..planning import Dispatch
from ..planning.dispatches import make_dispatch
from . import source as glsl
from .kernel import Kernel, blank_input, graph_of, with_rule
from .own_work import own_dispatches
from .snapshots import retargeted


@dataclass(frozen=True)
class Template:
    """The node that a kernel was opened from."""

    node: Node
    operator: Operator
    step: int
    body: str
    """The shader before any edit."""
    declarations: str
    layouts: tuple[Layout, ...]
    """Of the node's inputs, each once."""
    size_classes: tuple[object, ...]
    """Inputs that share one are known to have one shape, so the shader does not broadcast between them."""
    home: Layout
    """The first of those, or the result's."""
    auto: bool
    limits: Limits
    choices: Mapping[str, Any]
    """What the rule picked from the node's sizes. Other picks would give another shader."""
    integers: Mapping[int, Array]
    """By position, the values of integer inputs after the first. They may be indices, so a check keeps them."""


@dataclass(frozen=True, eq=False, repr=False)
class BuiltinKernel(Kernel):
    """Its operator's rule still works out the shapes, the grid and the parameters, also after a resize."""

    template: Template = field(kw_only=True)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        graph = graph_of(self.name, args)
        made = self._record(graph, args, kwargs)
        results = tuple(graph.tensor(Ref(made, position)) for position in range(len(made.values)))
        return results if made.is_sequence else results[0]

    def declarations(self, *tensors: Tensor) -> str:
        """Those of the node that it was opened from."""
        return self.template.declarations

    @property
    def default_layouts(self) -> tuple[Sequence[str], Sequence[str]]:
        return [self.template.home.storage], [self.template.home.packing]

    @property
    def limits(self) -> Limits:
        return self.template.limits

    def input_shapes(self, first: Shape) -> tuple[Shape, ...]:
        layouts = self.template.layouts
        return tuple(first if layout.shape == layouts[0].shape else layout.shape for layout in layouts)

    def stage(
        self, graph: ComputeGraph, shapes: Sequence[Shape], dtypes: Sequence[DType], settings: Mapping[str, Any]
    ) -> Node:
        template = self.template
        at_home = (graph.storage, graph.packing) == (template.home.storage, template.home.packing)
        graph.ir.auto = at_home and template.auto
        placements = [Placement.of(layout) if at_home else INHERITED for layout in template.layouts]
        tensors = [blank_input(graph, *each) for each in zip(shapes, dtypes, placements, strict=True)]
        shared: dict[tuple[object, Shape], object] = {}
        for tensor, size_class in zip(tensors, template.size_classes, strict=True):
            tensor.value.size_class = shared.setdefault((size_class, tensor.shape), tensor.value.size_class)
        return self._record(graph, tensors, settings)

    @cached_property
    def operator(self) -> Operator:
        return with_rule(self.template.operator, self, self._lower)

    def _record(self, graph: ComputeGraph, tensors: Sequence[Any], settings: Mapping[str, Any]) -> Node:
        node = self.template.node
        if settings or len(tensors) != len(self.inputs) or not all(isinstance(t, Tensor) for t in tensors):
            raise Error(f"{self.name}: it takes {len(self.inputs)} tensors, and keeps its node's other arguments.")
        refs = dict(zip(dict.fromkeys(node.inputs), graph.freeze(tensors), strict=True))
        args, kwargs = retargeted(node.args, refs), {key: retargeted(v, refs) for key, v in node.kwargs.items()}
        with graph.lock:
            return graph.ir.add(node.origin.op, self.name, self.operator, args, kwargs, node.placement)

    def _require_fitting_fields(self) -> None:
        """It may have no inputs, as a fill has none."""
        if self.out_shape or self.out_dtype or self.grid or self.parameters or self.constants:
            raise Error("a built-in shader gets its shapes, grid and parameters from its operator. Edit its source.")

    def _in_place_of(self, node: Node, settings: dict[str, Any]) -> dict[str, Any]:
        if settings:
            raise Error(f"{self.name}: a built-in shader gets its parameters from its operator.")
        if not isinstance(node.lower, Operator) or node.lower.name != self.template.operator.name:
            raise Error(f"{self.name}: it can replace only a node of its own operator, not {node.origin.name!r}.")
        return {"lower": self.operator}

    def _standing_in(self, operator: Operator, settings: Mapping[str, Any]) -> Operator:
        if operator.name != self.template.operator.name:
            raise Error(f"{self.name}: it can replace only its own operator, not {operator.name}.")
        return self.operator

    def _lower(self, given: Mapping[str, Any]) -> Any:
        template, limits = self.template, scope().limits
        scope().origin.choices.update(template.choices)
        scope().kept = {}  # An edit must not reach a value that other lowerings share.
        results = template.operator.rule(**given)
        dispatches = own_dispatches([results] if isinstance(results, Value) else results, scope().origin, limits)
        if template.step >= len(dispatches) or _body(dispatches[template.step]) != template.body:
            raise Error(
                "this kernel was opened from a shader for other layouts, sizes or arguments. "
                "Open this node's own with Kernel.of, and edit that."
            )
        dispatch = dispatches[template.step]
        # The value is this lowering's own, and nothing has been planned from it yet.
        value = dispatch.result
        value.recipe = self._launch(dispatch)
        vars(value).pop("operands", None)
        glsl.require_compiles(make_dispatch([value], limits).shader, self.source, limits)
        return results

    def _launch(self, dispatch: Dispatch) -> Launch:
        shader = dispatch.shader
        tensors = {binding.name: binding.value for binding in shader.bindings if binding.value}
        sizes = {f"{name}_{suffix}" for name in tensors for suffix in SIZE_PARAMETERS}
        is_tiled = dispatch.walk and dispatch.walk.tile
        formula = Launch("", "", {}, dispatch.grid if is_tiled else None, linear=bool(is_tiled))
        launch = next((value.recipe for value in dispatch.fused if isinstance(value.recipe, Launch)), formula)
        x, y, z = self.local_size or dispatch.local_size
        return dataclasses.replace(
            launch,
            name=f"edited_{self.name}",
            source=glsl.with_prelude(self.source, [value.layout for value in tensors.values()], scope().limits),
            inputs={name: value for name, value in tensors.items() if name != "result"},
            local_size=(x, y, z) if self.local_size or launch.local_size or is_tiled else None,
            parameters={name: value for name, value in shader.parameters if name not in sizes},
            fuses=False,
        )


def open_node(tensor: Tensor, step: int) -> BuiltinKernel:
    graph, node = tensor.graph, tensor.ref.node
    with graph.lock:
        result = graph.ir.value(tensor.ref)
        dispatches = own_dispatches(node.values, node.origin, graph.ir.limits)
        operands = [graph.tensor(ref) for ref in dict.fromkeys(node.inputs)]
        layouts = tuple(operand.layout for operand in operands)
    if not dispatches or not isinstance(node.lower, Operator):
        raise Error(f"Kernel.of: {tensor.name!r} has no shader of its own. Open a tensor that an operator computes.")
    if not -len(dispatches) <= step < len(dispatches):
        raise Error(f"Kernel.of: {tensor.name!r} has {len(dispatches)} shaders, so there is no step {step}.")
    operator = dataclasses.replace(node.lower, rule=inspect.unwrap(node.lower.rule))
    shader = dispatches[step].shader
    declarations = glsl.text_before(shader, shader.texts[-1])
    integers = {}
    for position, operand in enumerate(operands):
        if position and operand.dtype == INT32:
            with contextlib.suppress(Error):  # The graph's inputs may have no values yet.
                integers[position] = operand.numpy()
    template = Template(
        node,
        operator,
        step % len(dispatches),
        _body(dispatches[step]),
        declarations,
        layouts,
        tuple(operand.value.size_class for operand in operands),
        layouts[0] if layouts else result.layout,
        graph.ir.auto,
        graph.ir.limits,
        dict(node.origin.choices),
        integers,
    )
    inputs = [f"in{position}" for position in range(len(layouts))]
    return BuiltinKernel(template.body, inputs, name=node.origin.label, template=template)


def _body(dispatch: Dispatch) -> str:
    texts = dispatch.shader.texts
    if len(dispatch.fused) == 1:
        return texts[-1]
    # The kernel's launch will get a plain `result_store`, so the one with more steps needs another name.
    return "\n\n".join(texts).replace("result_store", "finish_and_store")
