"""Reads a SPIR-V module into instructions that can be edited, and writes it back."""

from __future__ import annotations

from array import array
from enum import IntEnum
from typing import NamedTuple

_HEADER_WORDS = 5
_BOUND = 3
WORKGROUP_STORAGE, BUFFER_STORAGE = 4, 12


class Op(IntEnum):
    """The opcodes that are read or written here."""

    NAME = 5
    MEMBER_NAME = 6
    LINE = 8
    MEMORY_MODEL = 14
    ENTRY_POINT = 15
    CAPABILITY = 17
    TYPE_VOID = 19
    TYPE_BOOL = 20
    TYPE_INT = 21
    TYPE_FLOAT = 22
    TYPE_VECTOR = 23
    TYPE_MATRIX = 24
    TYPE_ARRAY = 28
    TYPE_RUNTIME_ARRAY = 29
    TYPE_STRUCT = 30
    TYPE_POINTER = 32
    CONSTANT = 43
    CONSTANT_NULL = 46
    FUNCTION = 54
    FUNCTION_PARAMETER = 55
    FUNCTION_CALL = 57
    VARIABLE = 59
    LOAD = 61
    STORE = 62
    ACCESS_CHAIN = 65
    ARRAY_LENGTH = 68
    DECORATE = 71
    MEMBER_DECORATE = 72
    COMPOSITE_CONSTRUCT = 80
    COPY_OBJECT = 83
    IMAGE_FETCH = 95
    IMAGE_WRITE = 99
    IMAGE = 100
    IMAGE_QUERY_SIZE_LOD = 103
    IMAGE_QUERY_SIZE = 104
    CONVERT_U_TO_PTR = 120
    BITCAST = 124
    I_ADD = 128
    I_SUB = 130
    I_MUL = 132
    U_DIV = 134
    ALL = 155
    LOGICAL_AND = 167
    SELECT = 169
    S_GREATER_THAN = 173
    S_GREATER_THAN_EQUAL = 175
    U_LESS_THAN = 176
    S_LESS_THAN = 177
    S_LESS_THAN_EQUAL = 179
    BITWISE_AND = 199
    CONTROL_BARRIER = 224
    ATOMIC_EXCHANGE = 229
    ATOMIC_XOR = 242
    PHI = 245
    LOOP_MERGE = 246
    SELECTION_MERGE = 247
    LABEL = 248
    BRANCH = 249
    BRANCH_CONDITIONAL = 250
    RETURN = 253
    RETURN_VALUE = 254
    TYPE_COOPERATIVE_MATRIX = 4456
    COOPERATIVE_MATRIX_LENGTH = 4460


class Instruction(NamedTuple):
    op: int
    words: tuple[int, ...]


class Module:
    def __init__(self, spirv: bytes) -> None:
        words = array("I", spirv)
        self._header = words[:_HEADER_WORDS]
        self.declarations: list[Instruction] = []
        """All that comes before the first function."""
        self.functions: list[list[Instruction]] = []
        self.types: dict[int, Instruction] = {}
        """By id, which is left out of the words."""
        self.constants: dict[int, int] = {}
        """The bits of scalars that specialization cannot change."""
        self.type_of: dict[int, int] = {}
        """Of variables and other pointers, and of what is loaded from them."""
        self.names: dict[int, str] = {}
        self._declared: dict[tuple[int, ...], int] = {}
        position = _HEADER_WORDS
        while position < len(words):
            count, op = divmod(words[position], 1 << 16)
            self._read(Instruction(op, tuple(words[position + 1 : position + count])))
            position += count

    def __bytes__(self) -> bytes:
        words = array("I", self._header)
        for instructions in (self.declarations, *self.functions):
            for op, operands in instructions:
                words.extend(((len(operands) + 1) << 16 | op, *operands))
        return words.tobytes()

    def fresh_id(self) -> int:
        self._header[_BOUND] += 1
        return self._header[_BOUND] - 1

    def type(self, op: Op, *operands: int) -> int:
        if (op, *operands) not in self._declared:
            self._declare(Instruction(op, (self.fresh_id(), *operands)))
        return self._declared[op, *operands]

    def constant(self, op: Op, kind: int, *operands: int) -> int:
        if (op, kind, *operands) not in self._declared:
            self._declare(Instruction(op, (kind, self.fresh_id(), *operands)))
        return self._declared[op, kind, *operands]

    def pointee(self, pointer: int) -> int:
        """The type that a variable or another pointer points to."""
        return self.types[self.type_of[pointer]].words[1]

    def size(self, kind: int) -> int:
        """The least bytes that a type takes: a length that specialization sets counts as 1."""
        op, parts = self.types[kind]
        if op == Op.TYPE_STRUCT:
            return sum(map(self.size, parts))
        if op in (Op.TYPE_ARRAY, Op.TYPE_VECTOR, Op.TYPE_MATRIX):
            return self.size(parts[0]) * (self.constants.get(parts[1], 1) if op == Op.TYPE_ARRAY else parts[1])
        return parts[0] // 8 if parts else 4

    def shared_bytes(self) -> int:
        shared = (words for op, words in self.declarations if op == Op.VARIABLE and words[2] == WORKGROUP_STORAGE)
        return sum(self.size(self.pointee(words[1])) for words in shared)

    def _read(self, instruction: Instruction) -> None:
        op, words = instruction
        if op == Op.FUNCTION:
            self.functions.append([])
        if op in (Op.VARIABLE, Op.FUNCTION_PARAMETER, Op.ACCESS_CHAIN, Op.LOAD, Op.IMAGE):
            self.type_of[words[1]] = words[0]
        if self.functions:
            self.functions[-1].append(instruction)
        else:
            self._declare(instruction)

    def _declare(self, instruction: Instruction) -> None:
        self.declarations.append(instruction)
        op, words = instruction
        if Op.TYPE_VOID <= op <= Op.TYPE_POINTER or op == Op.TYPE_COOPERATIVE_MATRIX:
            self.types[words[0]] = Instruction(op, words[1:])
            self._declared[op, *words[1:]] = words[0]
        elif op in (Op.CONSTANT, Op.CONSTANT_NULL):
            self._declared[op, words[0], *words[2:]] = words[1]
            self.constants[words[1]] = words[2] if op == Op.CONSTANT else 0
        elif op == Op.NAME:
            self.names[words[0]] = _text(words[1:])
        elif op == Op.MEMBER_NAME and words[1] == 0:
            # A tensor's buffer is the only member of a block.
            self.names[words[0]] = _text(words[2:])
        if op == Op.VARIABLE and not self.names.get(words[1]):
            self.names[words[1]] = self.names.get(self.types[words[0]].words[1], "")


class Rewriter:
    """Writes a module's functions again, an instruction at a time."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.bool, self.int = module.type(Op.TYPE_BOOL), module.type(Op.TYPE_INT, 32, 1)
        self._written: list[Instruction] = []

    def rewritten(self) -> bytes:
        for function in self.module.functions:
            if self.enters(function):
                self._written = []
                for instruction in function:
                    self.rewrite(instruction)
                function[:] = self.finished(self._written)
        self.declare()
        return bytes(self.module)

    def enters(self, function: list[Instruction]) -> bool:
        return True

    def rewrite(self, instruction: Instruction) -> None:
        self._written.append(instruction)

    def finished(self, function: list[Instruction]) -> list[Instruction]:
        return function

    def declare(self) -> None:
        """Called last, to change what comes before the functions."""

    def emit(self, op: int, *words: int) -> None:
        self._written.append(Instruction(op, words))

    def compute(self, op: int, kind: int, *operands: int) -> int:
        result = self.module.fresh_id()
        self.emit(op, kind, result, *operands)
        return result

    def number(self, value: int) -> int:
        return self.module.constant(Op.CONSTANT, self.int, value)


def _text(words: tuple[int, ...]) -> str:
    """A function's name comes with its parameters' types, which are dropped."""
    return array("I", words).tobytes().partition(b"\0")[0].partition(b"(")[0].decode()
