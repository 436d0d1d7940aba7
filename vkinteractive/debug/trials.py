"""Runs a kernel at one set of shapes in one layout, on clean and on poisoned memory."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..builder.graph import ComputeGraph
from ..dtypes import FLOAT16, Array, DType
from ..errors import Error, ShaderError
from ..glsl.bounds import BOUNDED
from ..ir.values import Constant, Value
from ..layout import Layout, Shape
from ..planning.aliases import same_memory
from .bench import tensors_of
from .builtin import BuiltinKernel
from .kernel import Kernel
from .options import call_reference
from .own_work import own_dispatches, own_values
from .snapshots import reference_of
from .sweep import poison, sample
from .traces import Trace
from .watching import watched
from .worker import Job, Outcome

# One workgroup for all shapes, so one pipeline; most sizes leave it partial along every axis.
_LOCAL_SIZES = {"texture3d": (4, 4, 4), "texture2d": (8, 8, 1)}


class Refused(Error):
    """The kernel or the reference does not take these shapes."""


class Feed(NamedTuple):
    values: str
    arrays: Sequence[Array]
    poisoned: bool = False


class Step(NamedTuple):
    """One dispatch."""

    source: str
    """The text that its lines are counted in."""
    result: Value
    traces: list[Trace]
    """One for each feed, up to one that did not end."""
    ended: bool


@dataclass(frozen=True)
class Subject:
    """All of a check that stays the same from trial to trial."""

    kernel: Kernel
    reference: Callable[..., Any] | None
    dtypes: Sequence[DType]
    settings: Mapping[str, Any]
    value_sets: Sequence[str]
    tolerance: float | None
    timeout: float


@dataclass
class Trial:
    subject: Subject
    graph: ComputeGraph
    shapes: tuple[Shape, ...]
    steps: list[Step] = field(default_factory=list)

    def __post_init__(self) -> None:
        subject, rng = self.subject, np.random.default_rng(0)
        try:
            self.node = subject.kernel.stage(self.graph, self.shapes, subject.dtypes, subject.settings)
        except Error as error:
            # The last line says where the node was made, which was here.
            message = str(error).rpartition("\n  ")[0] or str(error)
            raise (ShaderError if isinstance(error, ShaderError) else Refused)(message) from None
        self.inputs = [self.graph.ir.value(ref) for ref in dict.fromkeys(self.node.inputs)]
        self.clean: list[Feed] = []
        for values in subject.value_sets:
            arrays = [sample(value.shape, value.dtype, values, rng) for value in self.inputs]
            if isinstance(subject.kernel, BuiltinKernel):
                for position, own in subject.kernel.template.integers.items():
                    arrays[position] = np.resize(own, arrays[position].shape)
            self.clean.append(Feed(values, arrays))
        self.expected = [self.reference(feed.arrays) for feed in self.clean]
        self.has_reference = self.expected[0] is not None
        has_padding = any(value.layout.padding_lanes for value in self.inputs)
        self.feeds = [*self.clean, *(feed._replace(poisoned=True) for feed in self.clean if has_padding), self.clean[0]]
        """The clean ones; the same with poisoned padding, if there is any; and the first once more."""
        for value in own_values(self.node.values, self.node.origin):
            value.local_size = _LOCAL_SIZES.get(value.layout.storage, value.local_size)
        self._dispatches = []
        for dispatch in own_dispatches(self.node.values, self.node.origin, self.graph.ir.limits):
            source = subject.kernel.source if BOUNDED in dispatch.shader.source else dispatch.shader.texts[-1]
            self._dispatches.append((dispatch, source, watched(dispatch, source)))

    def reference(self, arrays: Sequence[Array]) -> list[Array] | None:
        """The reference's results, in the shapes of the kernel's if only axes of size 1 differ."""
        subject = self.subject
        copies = [array.astype(np.float32 if array.dtype == FLOAT16 else array.dtype) for array in arrays]
        try:
            with np.errstate(all="ignore"):
                if subject.reference:
                    settings = {**subject.kernel.parameters, **subject.kernel.constants, **subject.settings}
                    results = call_reference(subject.reference, copies, settings)
                else:
                    results = reference_of(self.node, dict(zip(dict.fromkeys(self.node.inputs), copies, strict=True)))
                    if results is None:
                        return None
                results = results if self.node.is_sequence else [results]
                return [_fitted(result, value) for result, value in zip(results, self.node.values, strict=True)]
        except Exception as error:
            raise Refused(f"the reference raised {error!r} for {' and '.join(map(str, self.shapes))}.") from error

    def run(self, work: Callable[[Job], list[Outcome]]) -> None:
        texels: dict[Value, Sequence[Array]] = {
            value: [_packed(value.layout, feed, position) for feed in self.feeds]
            for position, value in enumerate(self.inputs)
        }

        def texels_of(value: Value) -> Sequence[Array]:
            if isinstance(value.recipe, Constant) and value not in texels:
                return [value.layout.pack(value.recipe.data)] * len(self.feeds)
            if value not in texels and (source := same_memory(value)):
                return [array.reshape(value.layout.texels_shape) for array in texels_of(source)]
            return texels[value]

        for dispatch, source, (instrumented, names) in self._dispatches:
            layout = dispatch.result.layout
            # What the kernel never writes, or reads before writing, must not pass for right.
            stale = [layout.pack(np.full(layout.shape, poison(layout.dtype, ""), layout.dtype))] * len(self.feeds)
            feeds = list(zip(stale, *map(texels_of, tensors_of(dispatch)[1:]), strict=True))
            outcomes = work(Job(instrumented, feeds, self.subject.timeout))
            traces = [Trace(dispatch, names, outcome.texels, outcome.log) for outcome in outcomes]
            self.steps.append(Step(source, dispatch.result, traces, outcomes[-1].ended))
            if not outcomes[-1].ended:
                return
            texels[dispatch.result] = [trace.texels for trace in traces]

    def forget_arrays(self) -> None:
        self.clean, self.feeds, self.expected, self.steps = [], [], [], []


def _packed(layout: Layout, feed: Feed, position: int) -> Array:
    return layout.pack(feed.arrays[position], poison(layout.dtype, feed.values) if feed.poisoned else 0)


def _fitted(result: Any, value: Value) -> Array:
    array = np.asarray(result)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"it must return an array of numbers, not {result!r:.40}")
    fits = array.squeeze().shape == tuple(size for size in value.shape if size != 1)
    return (array.reshape(value.shape) if fits else array).astype(value.dtype)
