"""How each dtype is spelled, stored and converted in GLSL."""

from typing import NamedTuple

from ..dtypes import BOOL, FLOAT16, FLOAT32, INT8, INT32, UINT8, DType, vector_type


class Spelling(NamedTuple):
    prefix: str
    """Of the 32-bit vector, sampler and image types."""
    wide_scalar: str
    stored_scalar: str
    stored_vector: str
    image_format: str
    narrow: str | None = None
    """The function that brings a 32-bit result into the dtype's range."""
    extension: str | None = None
    """What a buffer of this dtype needs."""

    @property
    def stored_pair(self) -> str:
        return self.stored_vector.replace("4", "2")


_8BIT = "GL_EXT_shader_8bit_storage"
SPELLINGS = {
    FLOAT32: Spelling("", "float", "float", "vec4", "rgba32f"),
    FLOAT16: Spelling("", "float", "float16_t", "f16vec4", "rgba16f", "round_to_half", "GL_EXT_shader_16bit_storage"),
    INT32: Spelling("i", "int", "int", "ivec4", "rgba32i"),
    INT8: Spelling("i", "int", "int8_t", "i8vec4", "rgba8i", "wrap_to_int8", _8BIT),
    UINT8: Spelling("u", "uint", "uint8_t", "u8vec4", "rgba8ui", "wrap_to_uint8", _8BIT),
    BOOL: Spelling("u", "uint", "uint8_t", "u8vec4", "rgba8ui", "to_bool", _8BIT),
}


def scalar_type(dtype: DType) -> str:
    return "float" if dtype.kind == "f" else "int"


def narrowed(text: str, dtype: DType) -> str:
    narrow = SPELLINGS[dtype].narrow
    return f"{narrow}({text})" if narrow else text


def converted(text: str, source: DType, target: DType) -> str:
    """Four elements of `source` as PyTorch casts them to `target`."""
    if source == target:
        return text
    if target != BOOL and vector_type(source) != vector_type(target):
        text = f"vec4({text})" if target.kind == "f" else f"truncate_to_int({text})"
    return text if source == BOOL else narrowed(text, target)
