"""Assembles a whole shader from its body and the tensors and parameters that the body names."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ..dtypes import Scalar
from ..ir.values import ParameterValue, Value
from ..layout import Layout
from ..limits import Limits
from .bounds import BOUNDED
from .library import identifiers, link, shared_functions
from .parameters import Parameter, glsl_type
from .tensors import SIZE_PARAMETERS, TensorForm, accessors

LOCAL_SIZE_CONSTANTS = ("local_size_x", "local_size_y", "local_size_z")
_EXTENSION = re.compile(r"^#extension .*$", re.MULTILINE)
_KEEP_NAN = """\
// SignedZeroInfNanPreserve: without it a driver may assume that no value is NaN or infinite.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);"""
_ANY_LAYOUT = Layout(())


class Binding(NamedTuple):
    """One descriptor. Its binding number is its position among the shader's."""

    name: str
    descriptor: str
    """A "storage image", "sampled image", "storage buffer" or "uniform buffer"."""
    value: Value | None = None
    """None for `parameters` and `bad_index`, which the runtime supplies."""
    writes: bool = False


class Tensor(NamedTuple):
    """A value as one shader sees it."""

    form: TensorForm
    value: Value


@dataclass(frozen=True)
class Shader:
    source: str
    bindings: tuple[Binding, ...]
    parameters: tuple[Parameter, ...]
    constants: tuple[Parameter, ...]
    """Specialization constants from id 3 on. The first three are the local size."""
    texts: tuple[str, ...]
    """The parts of `source` that are not declarations, accessors or library functions."""
    shortcuts: bool
    """Whether it is compiled with the software driver's shortcuts, which do not show in `source`."""
    spirv: bytes | None = None
    """What runs in place of the compiled `source`. Pipelines are still told apart by `source`."""

    @property
    def addressed(self) -> tuple[int, ...]:
        """The bindings that hold their buffer's address. Users' kernels keep descriptors, which know the bounds."""
        if not self.shortcuts or self.spirv or BOUNDED in self.source:
            return ()
        return tuple(
            n for n, binding in enumerate(self.bindings) if binding.value and not binding.value.layout.is_texture
        )


def assemble(
    texts: Sequence[str],
    tensors: Sequence[Tensor],
    parameters: Mapping[str, ParameterValue],
    constants: Mapping[str, Scalar],
    limits: Limits,
) -> Shader:
    """`texts` end the source, in order. The last one keeps its lines, so that errors can be traced to it."""
    layouts = {f"{t.form.name}_layout": t.form.hashed for t in tensors}
    specialized = tuple(Parameter(*item) for item in {**layouts, **constants}.items())
    source, sizes, has_report = _source(
        tuple(texts),
        tuple(tensor.form for tensor in tensors),
        tuple((name, glsl_type(value)) for name, value in parameters.items()),
        tuple(_constant(3 + number, constant) for number, constant in enumerate(specialized)),
        limits.preserves_nan,
    )
    described = {tensor.form.name: tensor.value.layout for tensor in tensors}
    members = [Parameter(f"{name}_{suffix}", SIZE_PARAMETERS[suffix](described[name])) for name, suffix in sizes]
    members += [Parameter(*item) for item in parameters.items()]
    bindings = [Binding(t.form.name, t.form.descriptor, t.value, t.form.writes) for t in tensors]
    bindings.append(Binding("parameters", "uniform buffer"))
    if has_report:
        bindings.append(Binding("bad_index", "storage buffer", writes=True))
    shortcuts = limits.is_software and limits.software_shortcuts
    return Shader(source, tuple(bindings), tuple(members), specialized, tuple(texts), shortcuts)


def _constant(number: int, constant: Parameter) -> str:
    default = f"{constant.value:#07x}" if constant.name.endswith("_layout") else f"{constant.type}(1)"
    return f"layout(constant_id = {number}) const {constant.type} {constant.name} = {default};"


@lru_cache(maxsize=1024)
def _source(
    texts: tuple[str, ...],
    forms: tuple[TensorForm, ...],
    members: tuple[tuple[str, str], ...],
    constants: tuple[str, ...],
    preserves_nan: bool,
) -> tuple[str, tuple[tuple[str, str], ...], bool]:
    """The source, the (tensor, suffix) of each size parameter that it uses, and whether it has `bad_index`."""
    declared = {form.name for form in forms} | {name for name, _ in members}
    shared = {name: text for name, text in shared_functions().items() if name not in declared}
    linked = link((_EXTENSION.sub("", text) for text in texts), ChainMap(*map(accessors, forms), shared))
    used = {name for text in linked for name in identifiers(text)}
    sizes = tuple(
        (form.name, suffix)
        for form in forms
        for suffix in SIZE_PARAMETERS
        if f"{form.name}_{suffix}" in used or (form.writes and suffix == "sizes")
    )
    size_members = [(f"{name}_{suffix}", glsl_type(SIZE_PARAMETERS[suffix](_ANY_LAYOUT))) for name, suffix in sizes]
    extensions = [*(form.extension for form in forms), "GL_EXT_spirv_intrinsics" if preserves_nan else None]

    lines = ["#version 450"]
    lines += dict.fromkeys(f"#extension {name} : require" for name in extensions if name)
    lines += [line for text in texts for line in _EXTENSION.findall(text)]
    lines += [_KEEP_NAN] if preserves_nan else []
    lines += ["", "layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;", *constants, ""]
    lines += [form.declaration(number, used) for number, form in enumerate(forms)]
    lines.append(f"layout(binding = {len(forms)}, std140) uniform Parameters {{")
    lines += [*(f"  {kind} {name};" for name, kind in (*size_members, *members)), "};"]
    has_report = "bad_index" in used
    if has_report:
        lines.append(f"layout(binding = {len(forms) + 1}, std430) buffer BadIndex {{ int bad_index[4]; }};")
    return "\n\n".join(["\n".join(lines), *linked]), sizes, has_report
