"""A kernel's own GLSL: what goes in front of it, and errors that point into it."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Collection, Sequence
from functools import lru_cache

from ..errors import Error, ShaderError, nearest
from ..glsl import stopping
from ..glsl.bounds import BOUNDED
from ..glsl.library import identifiers, without_comments
from ..glsl.shader import Shader
from ..glsl.spirv import Module
from ..glsl.tensors import TensorForm, accessors
from ..gpu.shaderc import compile_glsl, spirv_of
from ..layout import Layout
from ..limits import Limits
from ..shader_files import read_shader

IDLE_PROBE = "#define PROBE(name, value) (value)"
_VERSION = re.compile(r"^[ \t]*#[ \t]*version\b.*$", re.MULTILINE)
_LOCAL_SIZE = re.compile(r"layout\s*\(([^)]*\blocal_size_[^)]*)\)\s*in\s*;")
_DIAGNOSTIC = re.compile(r"^shader:(?:(\d+):)? error: (.*)$", re.MULTILINE)
_MOST_ERRORS = 5


def cleaned(source: str) -> str:
    return textwrap.dedent(source.removeprefix("\ufeff").replace("\r\n", "\n"))


def declared_local_size(source: str) -> tuple[int, ...] | None:
    """From a `layout(local_size_x = 8) in;` of the kernel's own."""
    declaration = _LOCAL_SIZE.search(without_comments(source))
    if not declaration:
        return None
    sizes = [re.fullmatch(r"\s*local_size_([xyz])\s*=\s*(\d+)\s*", part) for part in declaration[1].split(",")]
    if not all(sizes):
        raise Error(f"the library declares the workgroup. Drop `{declaration[0]}`, and give local_size=(x, y, z).")
    given = {size[1]: int(size[2]) for size in sizes if size}
    return tuple(given.get(axis, 1) for axis in "xyz")


def with_prelude(source: str, layouts: Sequence[Layout], limits: Limits) -> str:
    """The text of the kernel's launch. It ends in `source`, line for line."""
    used = identifiers(source)
    lines = [BOUNDED, *([IDLE_PROBE] if "PROBE" in used else [])]
    if {"texelFetch", "imageStore"} & set(used) and any(layout.storage == "texture2d" for layout in layouts):
        lines.append(read_shader("debug/texture2d.glsl"))
    has_spare_binding = sum(not layout.is_texture for layout in layouts) < limits.max_storage_buffers
    if {"for", "while"} & set(used) and has_spare_binding:
        lines.append(stopping.declarations(limits.is_software))
    own = _LOCAL_SIZE.sub(lambda declaration: "\n" * declaration[0].count("\n"), _VERSION.sub("", source))
    return "\n".join([*lines, own])


def lines_before(shader: Shader, source: str) -> int:
    """How many generated lines come before `source`, which ends the shader."""
    return shader.source.count("\n") - source.count("\n")


def text_before(shader: Shader, source: str) -> str:
    return "\n".join(shader.source.split("\n")[: lines_before(shader, source)])


def _quoted_line(source: str, number: int) -> str:
    return f"{number:>4} | {source.split('\n')[number - 1].strip()}"


def require_compiles(shader: Shader, source: str, limits: Limits) -> None:
    try:
        spirv = spirv_of(shader)
    except ShaderError as error:
        found = _DIAGNOSTIC.findall(str(error))
        if not found:
            raise
        reports = dict.fromkeys(_traced(shader, source, int(line or 0), text.strip()) for line, text in found)
        reports.pop("", None)
        shown = "\n".join(list(reports)[:_MOST_ERRORS])
        raise ShaderError(f"the GLSL does not compile.\n{shown}{_advice(shader, str(error))}") from None
    if "shared" in identifiers(source) and (size := Module(spirv).shared_bytes()) > limits.max_shared_bytes:
        raise Error(f"its {size:,} bytes of shared memory are over the device's limit of {limits.max_shared_bytes:,}.")


def _traced(shader: Shader, source: str, line: int, text: str) -> str:
    if "compilation terminated" in text:
        return ""
    own, whole = source.split("\n"), shader.source.split("\n")
    number = min(line - lines_before(shader, source), len(own))
    if line and number < 1:
        generated = whole[line - 1].strip()
        # Extensions are moved to the top.
        number = next((n for n, mine in enumerate(own, 1) if generated and mine.strip() == generated), 0)
        if not number:
            return f"{text}\n  in generated code, so one of the kernel's names may clash with it: {generated}"
    return f"line {number}: {text}\n{_quoted_line(source, number)}" if line else text


def _advice(shader: Shader, errors: str) -> str:
    layouts = {binding.name: binding.value.layout for binding in shader.bindings if binding.value}
    if undeclared := re.search(r"'(\w+)' : (undeclared identifier|no matching overloaded function)", errors):
        name = undeclared[1]
        known = [*layouts, *(parameter.name for parameter in (*shader.parameters, *shader.constants))]
        for tensor, layout in layouts.items():
            known += [f"{tensor}_sizes", f"{tensor}_limits", *accessors(TensorForm.of(tensor, layout))]
        if name not in (*known, "texelFetch", "imageStore", "vki_position"):
            suggestion = f" Did you mean {near!r}?" if (near := nearest(name, known)) else ""
            return f"\nThe kernel's tensors are {', '.join(layouts)}.{suggestion}"
    if "SEMICOLON" in errors:
        return "\nIs a ; missing, perhaps at the end of the line before?"
    if (twice := re.search(r"'(\w+)' : redefinition", errors)) and twice[1] in layouts:
        return f"\nThe library declares {', '.join(layouts)} and their sizes: leave your own declarations out."
    if re.search(r"texelFetch|imageStore|vki_position|textureSize|imageSize|'\['|left of '\['", errors):
        kinds = ", ".join(f"{name} is a {layout.storage} of {layout.dtype}" for name, layout in layouts.items())
        rule = "A texture takes texelFetch and imageStore, and a buffer takes [index]; t.to(storage=...) converts."
        return f"\nHere {kinds}. {rule}"
    return ""


def require_free_names(names: Sequence[object], reserved: Collection[str]) -> None:
    """Inputs, parameters and constants all become global names in GLSL."""
    for position, name in enumerate(names):
        if not (isinstance(name, str) and re.fullmatch(r"(?!gl_|GL_|vki_|.*__)[A-Za-z_][A-Za-z0-9_]*", name)):
            raise Error(f"{name!r} cannot be a name in GLSL. Use letters, digits and single underscores.")
        if name in reserved or name in names[:position]:
            raise Error(f"the name {name!r} is taken, by the library or by another of the kernel's. Choose another.")
        if _is_reserved(name):
            raise Error(f"{name!r} is a reserved word in GLSL. Choose another name.")


@lru_cache(maxsize=256)
def _is_reserved(name: str) -> bool:
    try:
        compile_glsl(f"#version 450\nint {name};\nvoid main() {{}}")
    except ShaderError:
        return True
    return False
