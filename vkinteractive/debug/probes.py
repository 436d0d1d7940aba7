"""Reads what `PROBE(name, value)` records."""

from __future__ import annotations

import math
import re

import numpy as np

from ..builder.tensor import Tensor
from ..dtypes import INT32, Array
from ..errors import Error, require
from ..glsl.library import without_comments
from ..ir.workgroups import workgroup_counts
from ..layout import Layout
from ..planning import Dispatch
from ..shader_files import read_shader
from .bench import Bench, log_declarations, tensors_of, with_log
from .kernel import kernel_of
from .own_work import own_dispatches
from .source import IDLE_PROBE

_PROBE = re.compile(r'(?<!#define )\bPROBE\s*\(\s*(?:"([^"\n]*)"|(\w+))\s*,')
_WORDS_EACH = 5


def probes_of(tensor: Tensor) -> dict[str, Array]:
    """What each `PROBE` in a tensor's kernel was last given, by name. Empty for any other node.

    An array is indexed [z, y, x] by `gl_GlobalInvocationID`, with one more axis for a vector. If some invocations
    never reach the probe, it is float64 with NaN for those. Probes cost nothing until this runs the kernel again.
    """
    require("probes_of", tensor, Tensor, "the tensor that a kernel gives, as in probes_of(kernel(x))")
    graph, node = tensor.graph, tensor.ref.node
    if not kernel_of(node):
        return {}
    with graph.lock:
        graph.ir.value(tensor.ref)
        dispatches = own_dispatches(node.values, node.origin, graph.ir.limits)
        dispatch = next((d for d in dispatches if IDLE_PROBE in d.shader.source), None)
        if dispatch is None:
            return {}
        code = without_comments(dispatch.shader.source)
        names = list(dict.fromkeys(map("".join, _PROBE.findall(code))))
        code = _PROBE.sub(lambda call: f"vki_probe({names.index(call[1] or call[2] or '')},", code)
        code = code.replace(IDLE_PROBE, "\n".join([log_declarations(dispatch), read_shader("debug/probe.glsl")]))
        words = 1 + _WORDS_EACH * math.prod(dispatch.workgroups) * math.prod(dispatch.local_size)
        if obstacle := graph.ir.limits.obstacle(Layout((words,), "buffer", dtype=INT32)):
            raise Error(f"probes_of: {tensor.name!r} has too many invocations: {obstacle}. Use smaller inputs.")
        result, *inputs = tensors_of(dispatch)
        texels = [np.zeros(result.layout.texels_shape, result.dtype)]
        texels += [graph.session.look(value, graph.fuse, raw=True) for value in inputs]
        bench = Bench(graph.session.device, with_log(dispatch, words, code))
        return {name: _decoded(bench.run(texels, number)[1][1:], dispatch) for number, name in enumerate(names)}


def _decoded(log: Array, dispatch: Dispatch) -> Array:
    x, y, z = dispatch.grid
    if dispatch.workgroups == workgroup_counts(dispatch.grid, dispatch.local_size):
        launched = [count * size for count, size in zip(dispatch.workgroups, dispatch.local_size, strict=True)]
        records = log.reshape(*reversed(launched), _WORDS_EACH)[:z, :y, :x]
    else:  # one row, folded into several
        records = log.reshape(-1, _WORDS_EACH)[: x * y * z].reshape(z, y, x, _WORDS_EACH)
    types = records[..., 0]
    family, components = divmod(int(types.max(initial=0)) or 1, 8)
    words = np.ascontiguousarray(records[..., 1 : 1 + components])
    values: Array = words != 0 if family == 3 else words.view((np.float32, np.int32, np.uint32)[family])
    if not types.all():
        values = np.where(types[..., None] != 0, values.astype(np.float64), np.nan)
    return values[..., 0] if components == 1 else values
