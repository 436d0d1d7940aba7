"""The graph of an imported model."""

from __future__ import annotations

__lazy_modules__ = ["vkinteractive.debug", "vkinteractive.debug.comparison"]

import math
import weakref
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import torch
from torch._guards import detect_fake_mode
from torch.export import ExportedProgram
from torch.export.graph_signature import OutputKind
from torch.fx import Interpreter, Node

from ..builder.graph import ComputeGraph
from ..builder.tensor import Tensor
from ..debug import Comparison, first_departure
from ..debug.comparison import Row
from ..dtypes import FLOAT16, FLOATS, Array, DType, as_dtype
from ..errors import Error
from ..ir.nodes import Node as GraphNode
from ..ir.nodes import Ref
from . import signature
from .exporting import Arguments, is_the_models
from .mutation import require_no_state, without_shared_writes
from .recorder import Recorder
from .sizes import Sizes
from .traced import Traced, element_type, to_array, with_sentinels_moved
from .translator import Translator
from .walker import Walker

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

# Rounding errors add up from layer to layer, so these are wider than for one operator.
_FLOAT32_TOLERANCE, _FLOAT16_TOLERANCE = 1e-3, 5e-2


class ImportedGraph(ComputeGraph):
    """A `ComputeGraph` that remembers the PyTorch program it came from. `vki.from_torch` makes one."""

    def __init__(
        self, program: ExportedProgram, arguments: Arguments | None, dtype: DTypeLike | None, **options: Any
    ) -> None:
        floats = None if dtype is None else as_dtype(dtype)
        if floats is not None and floats not in FLOATS:
            raise Error(f'dtype must be "float32", "float16" or None for the model\'s own, got {floats}.')
        super().__init__(**options)
        self._program = without_shared_writes(program)
        # Not tensors: they refer to the graph, which then would hold its device memory until the collector ran.
        self._inputs: dict[Node, Ref] = {}
        self._counterparts: dict[Node, tuple[weakref.ref[GraphNode], int]] = {}
        for node, name, example in signature.inputs(self._program, arguments):
            fake = node.meta["val"]
            data = tuple(map(_traced_size, fake.shape)) if example is None else to_array(example)
            self._inputs[node] = self.input(data, dtype=element_type(fake.dtype), name=name).ref
        self._translate(floats)

    def compare(self, *, tolerance: float | None = None) -> Comparison:
        """Runs PyTorch on the inputs' last values and compares every node; `.first` is the earliest that departs."""
        with self.lock:
            if tolerance is None:
                is_narrow = any(value.dtype == FLOAT16 for node in self.ir.nodes for value in node.values)
                tolerance = _FLOAT16_TOLERANCE if is_narrow else _FLOAT32_TOLERANCE
            refs = {key: Ref(made, at) for key, (weak, at) in self._counterparts.items() if (made := weak())}
            given = {node: weight.data for node, weight in signature.weights(self._program).items()}
            for node, ref in self._inputs.items():
                fake = node.meta["val"]
                given[node] = torch.from_numpy(self.tensor(ref).numpy()).to(fake.device, fake.dtype)
            interpreter = _Snapshots(self._program.graph_module, {node: ref.name for node, ref in refs.items()})
            with torch.no_grad():
                interpreter.run(
                    *(given.get(node, node.meta.get("val")) for node in signature.placeholders(self._program))
                )
            comparison = first_departure(self, interpreter.arrays, tolerance=math.inf)
        return replace(
            comparison, title="Departs from PyTorch", rows=tuple(_judged(row, tolerance) for row in comparison.rows)
        )

    def _translate(self, floats: DType | None) -> None:
        program = self._program
        fakes: dict[Node, Any] = {node: node.meta.get("val") for node in signature.placeholders(program)}
        sizes = Sizes({ref: fakes[node] for node, ref in self._inputs.items()}, program.range_constraints)
        sizes.check()
        sources = {node: Traced(fakes[node], w, is_constant=True) for node, w in signature.weights(program).items()}
        sources |= {node: Traced(fakes[node], self.tensor(ref)) for node, ref in self._inputs.items()}
        fake_mode = detect_fake_mode([node.meta.get("val") for node in program.graph.nodes])
        # Decompositions add to this list. A program that was loaded from a file starts with it empty.
        traced_guards = fake_mode.shape_env.guards if fake_mode and fake_mode.shape_env else []
        saved_guards = signature.saved_guards(program) if program.range_constraints and not traced_guards else []
        recorder = Recorder(self, sizes, floats)
        walker = Walker(recorder, Translator(recorder, fake_mode))
        results = walker.walk(program.graph_module, [sources.get(node, fake) for node, fake in fakes.items()])
        require_no_state(program)
        walker.require_all_supported()

        specs = program.graph_signature.output_specs
        returned = [result for result, spec in zip(results, specs, strict=True) if spec.kind == OutputKind.USER_OUTPUT]
        for name, result in zip(signature.output_names(program), returned, strict=True):
            if not isinstance(result, str | None):
                recorder.output(result).output(name)
        for condition in saved_guards:
            sizes.require(condition)
        for guard in traced_guards:
            sizes.require(guard.expr, is_branch=is_the_models(getattr(guard.sloc.framework_loc, "filename", None)))
        self.ir.check_inputs = sizes.check
        for node, value in walker.values.items():
            if isinstance(value, Traced) and isinstance(value.source, Tensor) and node not in walker.folded:
                self._counterparts[node] = weakref.ref(value.source.ref.node), value.source.ref.position


class _Snapshots(Interpreter):
    """Runs a program in PyTorch, and copies results out before an in-place operator can change them."""

    def __init__(self, module: torch.fx.GraphModule, names: dict[Node, str]) -> None:
        super().__init__(module)
        self._names = names
        self.arrays: dict[str, Array] = {}

    def run_node(self, n: Node) -> Any:
        result = super().run_node(n)
        if "empty" in str(n.target) and isinstance(result, torch.Tensor):
            result.zero_()  # as in the graph: whatever the memory held would be taken for a departure
        if n in self._names and self._names[n] not in self.arrays:
            self.arrays[self._names[n]] = to_array(with_sentinels_moved(result)).copy()
        return result


def _judged(row: Row, tolerance: float) -> Row:
    """By the tensor's largest element: deep in a model, small elements carry the rounding errors of large ones."""
    if row.departs or row.error is None or row.error <= tolerance:
        return row
    return replace(row, departs=True, message=f"it is off by {row.error:.2g} of PyTorch's largest element.")


def _traced_size(size: Any) -> int:
    return size if isinstance(size, int) else int(size.node.hint)
