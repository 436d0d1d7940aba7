"""Compiles GLSL to SPIR-V in this process, through shaderc's C API."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

from ..errors import ShaderError
from ..glsl import addressing
from ..glsl.bounds import BOUNDED
from ..glsl.shader import Shader
from ..glsl.stopping import Stopper
from ..shader_files import read_shader
from . import disk_cache
from .native import SHADERC, open_library

MAX_SOURCE_BYTES = 2**20
_COMPUTE_SHADER = 2
_TARGET_VULKAN = 0
_VULKAN_1_2 = 1 << 22 | 2 << 12
_DECLARATIONS = """
void *shaderc_compiler_initialize(void);
void *shaderc_compile_options_initialize(void);
void shaderc_compile_options_set_target_env(void *options, int target, uint32_t version);
void shaderc_compile_options_set_generate_debug_info(void *options);
void *shaderc_compile_into_spv(void *compiler, const char *source, size_t size, int kind,
                               const char *file, const char *entry_point, void *options);
int shaderc_result_get_compilation_status(void *result);
size_t shaderc_result_get_length(void *result);
const char *shaderc_result_get_bytes(void *result);
const char *shaderc_result_get_error_message(void *result);
void shaderc_result_release(void *result);
"""


class Compiler(NamedTuple):
    ffi: Any
    lib: Any
    handle: Any
    options: Any
    options_with_lines: Any
    path: str


@cache
def compiler() -> Compiler:
    import cffi

    ffi = cffi.FFI()
    ffi.cdef(_DECLARATIONS)
    lib, path = open_library(ffi.dlopen, SHADERC)
    plain, with_lines = lib.shaderc_compile_options_initialize(), lib.shaderc_compile_options_initialize()
    for options in (plain, with_lines):
        lib.shaderc_compile_options_set_target_env(options, _TARGET_VULKAN, _VULKAN_1_2)
    lib.shaderc_compile_options_set_generate_debug_info(with_lines)
    return Compiler(ffi, lib, lib.shaderc_compiler_initialize(), plain, with_lines, path)


def compile_glsl(source: str, lines: bool = False) -> bytes:
    """SPIR-V, unoptimised: every driver optimises it again. With `lines` it notes each source line."""
    text = source.encode()
    if len(text) > MAX_SOURCE_BYTES:
        raise ShaderError(f"a shader of {len(text):,} bytes is over the limit of {MAX_SOURCE_BYTES:,}. Split it.")
    ffi, lib, handle, plain, with_lines, _ = compiler()
    options = with_lines if lines else plain
    result = lib.shaderc_compile_into_spv(handle, text, len(text), _COMPUTE_SHADER, b"shader", b"main", options)
    try:
        if lib.shaderc_result_get_compilation_status(result):
            raise ShaderError(ffi.string(lib.shaderc_result_get_error_message(result)).decode(errors="replace"))
        return bytes(ffi.buffer(lib.shaderc_result_get_bytes(result), lib.shaderc_result_get_length(result)))
    finally:
        lib.shaderc_result_release(result)


def spirv_of(shader: Shader) -> bytes:
    return shader.spirv or spirv_for(shader.source, shader.shortcuts, shader.addressed)


@lru_cache(maxsize=256)
def spirv_for(source: str, shortcuts: bool = False, addressed: tuple[int, ...] = ()) -> bytes:
    """`compile_glsl` behind the caches, and bounded if the source asks for that."""
    if shortcuts:
        source = source.replace("\n", f"\n{read_shader('invocation_ids.glsl')}#line 2\n", 1)
    key = f"spirv {_VULKAN_1_2} {addressed and (addressed, addressing.REVISION)} {source}"
    spirv = disk_cache.load(key)
    if spirv is None:
        spirv = compile_glsl(source)
        spirv = addressing.Addresser(spirv, addressed).rewritten() if addressed else spirv
        disk_cache.store(key, spirv)
    return Stopper(spirv).rewritten() if BOUNDED in source else spirv
