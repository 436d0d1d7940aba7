"""The members of a shader's uniform buffer."""

from array import array
from collections.abc import Iterable
from typing import NamedTuple

from ..ir.index import Divisor
from ..ir.values import ParameterValue


def glsl_type(value: ParameterValue) -> str:
    if isinstance(value, Divisor):
        return "uvec2"
    if isinstance(value, tuple) and len(value) > 4:  # a table, four integers to a row
        return f"ivec4[{len(value) // 4}]"
    if isinstance(value, tuple):
        return f"{'' if any(isinstance(item, float) for item in value) else 'i'}vec{len(value)}"
    return "float" if isinstance(value, float) else "bool" if isinstance(value, bool) else "int"


class Parameter(NamedTuple):
    name: str
    value: ParameterValue

    @property
    def type(self) -> str:
        return glsl_type(self.value)

    @property
    def data(self) -> bytes:
        if isinstance(self.value, Divisor):
            return array("I", self.value.magic).tobytes()
        items = self.value if isinstance(self.value, tuple) else (self.value,)
        return array("f" if self.type.startswith(("float", "vec")) else "i", items).tobytes()


def pack(parameters: Iterable[Parameter]) -> bytes:
    """The buffer's contents, by the std140 rules."""
    packed = bytearray()
    for parameter in parameters:
        data = parameter.data
        alignment = 16 if len(data) >= 12 else len(data)
        packed += bytes(-len(packed) % alignment) + data
    return bytes(packed)
