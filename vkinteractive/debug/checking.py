"""`check`: from a kernel and a reference to a report."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import cycle, product
from typing import Any

import numpy as np

from ..builder.graph import ComputeGraph
from ..builder.sources import about
from ..dtypes import FLOAT32, DType, as_dtype
from ..errors import Error, one_of
from ..gpu.adapters import Adapter
from ..gpu.selection import choose
from ..layout import PACKINGS, STORAGES, Shape, as_shape
from ..progress import progress_bar
from .builtin import BuiltinKernel
from .kernel import Kernel
from .report import Report, causes_first
from .search import Runner, Search, Shapes
from .source import declared_local_size
from .sweep import SPECIAL, VALUE_SETS, default_shapes, neighbours
from .trials import Refused, Subject, Trial
from .worker import Job, Outcome, Worker

_SECONDS_BEFORE_PROGRESS = 2
# A check keeps several copies of each input, and three words of log for each element.
_MOST_ELEMENTS = 2**22
# The software driver compiles on one thread, and each layout is another shader.
_SOFTWARE_CHILDREN = 2


def check(
    kernel: Kernel,
    reference: Callable[..., Any] | None = None,
    *,
    shapes: Iterable[Any] | None = None,
    storage: str | Sequence[str] | None = None,
    packing: str | Sequence[str] | None = None,
    dtype: Any = None,
    parameters: Mapping[str, Any] | None = None,
    special_values: bool = False,
    tolerance: float | None = None,
    timeout: float = 3.0,
    device: Adapter | int | str | None = None,
) -> Report:
    """Runs a kernel, instrumented and in a child process, over shapes and values at which such kernels break.

    `reference` takes one NumPy array for each input, and any parameters that it names. Each entry of `shapes` is
    one shape for all inputs, or one per input; so is `dtype`. `special_values` adds NaN and infinities. `timeout`
    is the seconds that one run may take.
    """
    with about("check"):
        if not isinstance(kernel, Kernel):
            raise Error(f"it takes a vki.Kernel, got {kernel!r:.60}. For a node's own, use vki.Kernel.of(tensor).")
        if not (reference is None or callable(reference)):
            raise Error(f"the reference must be a function of NumPy arrays, got {reference!r:.60}.")
        for name, number in (("timeout", timeout), ("tolerance", 1 if tolerance in (None, 0) else tolerance)):
            if not (isinstance(number, numbers.Real) and 0 < float(number) < math.inf):
                raise Error(f"{name} must be a number above 0, got {number!r}.")
        value_sets = (*VALUE_SETS, SPECIAL) if special_values else VALUE_SETS
        subject = Subject(kernel, reference, _dtypes(kernel, dtype), parameters or {}, value_sets, tolerance, timeout)
        given = None if shapes is None else _given_shapes(shapes, len(kernel.inputs))
        storages, packings = kernel.default_layouts
        layouts = product(
            _choices("storage", storage, storages, STORAGES), _choices("packing", packing, packings, PACKINGS)
        )
        graphs = [ComputeGraph(*layout, device=choose(device), limits=kernel.limits) for layout in layouts]

    def work(worker: Worker, job: Job) -> list[Outcome]:
        outcomes = worker.run(job)
        bar.total = max(bar.total, bar.n + 1)
        bar.update()
        return outcomes

    device, runners = graphs[0].device, []
    with (
        progress_bar(desc=f"check {kernel.name}", total=0, delay=_SECONDS_BEFORE_PROGRESS) as bar,
        ExitStack() as threads,
        ExitStack() as children,  # They are ended first, which frees the threads.
    ):
        for _ in graphs[: _SOFTWARE_CHILDREN if device.is_software else 1]:
            runners.append(threads.enter_context(Runner(partial(work, children.enter_context(Worker(device))))))
        searches = [Search(subject, graph, runner) for graph, runner in zip(graphs, cycle(runners), strict=False)]
        try:
            rank = None if given else _rank(subject, graphs[0])
            sweeps = [given or _sweep(kernel, rank or 0, graph, brief=len(graphs) > 1) for graph in graphs]
            bar.total = sum(map(len, sweeps))
            for search, sweep in zip(searches, sweeps, strict=True):
                search.start(() if given else sweep)  # The user's shapes may be too large to hold all at once.
            for search, sweep in zip(searches, sweeps, strict=True):
                _explore(search, sweep, rank)
        except Error as error:
            raise type(error)(f"check: {error}") from error.__cause__
    return _report(searches, given or ())


def _explore(search: Search, sweep: Iterable[Shapes], rank: int | None) -> None:
    """Shapes that the user chose may be the only ones that the kernel is meant for, so they are not shrunk."""
    kernel = search.subject.kernel
    for shapes in sweep:
        search.attempt(shapes)
    if rank is not None and search.kinds and kernel.inputs and not search.is_stopped:
        search.start(sweep := _sweep(kernel, rank, search.graph, brief=False))
        for shapes in sweep:
            search.attempt(shapes)
        for kind in search.kinds:
            search.shrink(kind, kernel.input_shapes)


def _report(searches: Sequence[Search], given: Sequence[Shapes]) -> Report:
    tried = {shapes: verdict for search in searches for shapes, verdict in search.verdicts.items()}
    for shapes, refusal in searches[0].refusals.items():
        if shapes not in tried and (given or not tried):
            raise Error(f"check: {refusal}") from refusal.__cause__
    findings = causes_first([finding for search in searches for finding in search.findings(is_swept=not given)])
    layouts = sum(bool(search.verdicts) for search in searches)
    compared = next(iter(tried.values())).trial.has_reference
    return Report(
        searches[0].subject.kernel.name, findings, len(tried), layouts, searches[0].graph.device.name, compared
    )


def _sweep(kernel: Kernel, rank: int, graph: ComputeGraph, brief: bool) -> list[Shapes]:
    local_size = kernel.local_size or declared_local_size(kernel.source)
    swept = default_shapes(rank, PACKINGS.index(graph.packing), local_size, brief) if rank <= 4 else []
    if isinstance(kernel, BuiltinKernel) and kernel.inputs:
        # Its other inputs, such as weights, may fit only shapes like its node's.
        swept += neighbours(kernel.template.layouts[0].shape)
    return [shapes for shapes in map(kernel.input_shapes, swept) if _is_small(shapes)]


def _rank(subject: Subject, graph: ComputeGraph) -> int:
    """The most axes at which the kernel and the reference agree on the result's shape."""
    kernel = subject.kernel
    if isinstance(kernel, BuiltinKernel):
        return len(kernel.template.layouts[0].shape) if kernel.inputs else 0
    problems: list[Error] = []
    for rank, shape in product((4, 3, 2, 1), ((2, 3, 5, 7), (1, 8, 4, 4), (4, 4, 4, 4))):
        try:
            trial = Trial(subject, graph, kernel.input_shapes(shape[4 - rank :]))
        except Refused as refusal:
            problems.append(refusal)
            continue
        made, wanted = trial.node.values[0].shape, trial.expected[0] and trial.expected[0][0].shape
        if wanted in (None, made):
            return rank
        problems.append(Error(f"for {trial.shapes[0]} the result has shape {made}, but the reference gives {wanted}."))
    hint = "The reference gets one NumPy array for each input" if problems[0].__cause__ else "Check the out_shape"
    advice = f"{hint}. Give shapes= if the inputs' shapes differ, or if only some will do."
    raise Error(f"{problems[0]} {advice}") from problems[0].__cause__


def _dtypes(kernel: Kernel, dtype: Any) -> list[DType]:
    if dtype is None and isinstance(kernel, BuiltinKernel):
        return [layout.dtype for layout in kernel.template.layouts]
    if not isinstance(dtype, list | tuple):
        return [FLOAT32 if dtype is None else as_dtype(dtype)] * len(kernel.inputs)
    if len(dtype) != len(kernel.inputs):
        raise Error(f"dtype must be one for all inputs, or one for each of {list(kernel.inputs)}; got {dtype}.")
    return list(map(as_dtype, dtype))


def _choices(kind: str, given: Any, default: Sequence[str], known: Sequence[str]) -> Sequence[str]:
    names = given if isinstance(given, list | tuple) and given else [given]
    return default if given is None else [one_of(kind, name, known) for name in names]


def _given_shapes(entries: Any, count: int) -> list[Shapes]:
    found = []
    for entry in entries if np.iterable(entries) else [entries]:
        if not np.iterable(entry):
            raise Error(f"shapes must be a list of shapes, such as [(1, 6, 4, 4)]; got {entries!r}.")
        each: list[Shape] = [*map(as_shape, entry)] if any(map(np.iterable, entry)) else [as_shape(entry)] * count
        if len(each) != count:
            raise Error(f"{entry} has {len(each)} shapes for {count} inputs. Give one for all, or one for each.")
        if not _is_small(each):
            raise Error(f"{entry} is over the limit of {_MOST_ELEMENTS:,} elements. Faults show at small sizes too.")
        found.append(tuple(each))
    if not found:
        raise Error("shapes is empty. Leave it out for the default sweep.")
    return found


def _is_small(shapes: Iterable[Shape]) -> bool:
    return all(math.prod(shape) <= _MOST_ELEMENTS for shape in shapes)
