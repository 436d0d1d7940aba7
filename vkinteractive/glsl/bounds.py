"""Bounds every access of a compiled shader, so that it cannot reach memory which is not its own.

A read outside a texture or an array gives zero, and a write there is dropped. This works on SPIR-V because
there, macros and helper functions have been seen through, and the shader that users read stays as they wrote it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from .spirv import Instruction, Module, Op, Rewriter

BOUNDED = "#pragma vkinteractive bounded"
"""In a shader's source, asks for this."""

_IMAGE_QUERY_CAPABILITY = 50
_DIM_3D = 2
_LOD, _OFFSETS = 0x2, 0x18


class Access(NamedTuple):
    """Where a pointer or a texel is. All are ids."""

    variable: int
    inside: int | None = None
    """A bool. None if the compiler has seen to it."""
    steps: tuple[tuple[int, int], ...] = ()
    """Each index, with the length that it must stay below."""


class Bounder(Rewriter):
    """A subclass can add to what happens at each access."""

    def __init__(self, spirv: bytes) -> None:
        super().__init__(Module(spirv))
        self._unsigned = self.module.type(Op.TYPE_INT, 32, 0)
        self._accesses: dict[int, Access] = {}
        self._block = self._returns = 0
        self._loop_header: int | None = None
        # For a block that was split, the part that now ends it.
        self._last_parts: dict[int, int] = {}

    def declare(self) -> None:
        self.module.declarations.insert(0, Instruction(Op.CAPABILITY, (_IMAGE_QUERY_CAPABILITY,)))

    def finished(self, function: list[Instruction]) -> list[Instruction]:
        return list(map(self._with_true_parents, function))

    def accessed(self, access: Access, op: int) -> None:
        """Called before each load, store, atomic operation, fetch and image write."""

    def stored(self, access: Access, op: int) -> None:
        """Called where a write has turned out to be inside."""

    def turn_begins(self, header: int) -> None:
        """Called at the top of each loop, with the label of its header."""

    def rewrite(self, instruction: Instruction) -> None:
        op, words = instruction
        if op == Op.ACCESS_CHAIN:
            self._index(*words)
        elif op == Op.LOAD:
            self._load(instruction)
        elif op == Op.STORE:
            self._store(instruction, self._access(words[0]))
        elif op == Op.IMAGE_FETCH:
            self._fetch(*words)
        elif op == Op.IMAGE_WRITE:
            self._store(instruction, self._texel(words[0], words[1], Op.IMAGE_QUERY_SIZE))
        elif op == Op.LABEL:
            self._label(words[0])
        else:
            if op == Op.FUNCTION:
                self._returns = words[0]
            elif op == Op.LOOP_MERGE:
                self._loop_header = self._block
            elif op == Op.IMAGE:
                self._accesses[words[1]] = self._access(words[2])
            elif Op.ATOMIC_EXCHANGE <= op <= Op.ATOMIC_XOR:
                # Its result may be used, so it is not dropped: outside, it goes to the array's first element.
                self.accessed(self._access(words[2]), op)
                self.stored(self._access(words[2]), op)
            self.emit(op, *words)

    def zero(self, kind: int) -> int:
        return self.module.constant(Op.CONSTANT_NULL, kind)

    @contextmanager
    def only_if(self, condition: int, ends_in_return: bool = False) -> Iterator[None]:
        then, after = self.module.fresh_id(), self.module.fresh_id()
        self.emit(Op.SELECTION_MERGE, after, 0)
        self.emit(Op.BRANCH_CONDITIONAL, condition, then, after)
        self.emit(Op.LABEL, then)
        yield
        if not ends_in_return:
            self.emit(Op.BRANCH, after)
        self.emit(Op.LABEL, after)
        self._last_parts[self._block] = after

    def return_if(self, condition: int) -> None:
        with self.only_if(condition, ends_in_return=True):
            if self.module.types[self._returns].op == Op.TYPE_VOID:
                self.emit(Op.RETURN)
            else:
                self.emit(Op.RETURN_VALUE, self.zero(self._returns))

    def _label(self, label: int) -> None:
        self.emit(Op.LABEL, label)
        self._block, header, self._loop_header = label, self._loop_header, None
        # The compiler puts a loop's test, or else its body, right after its header.
        if header is not None:
            self.turn_begins(header)

    def _access(self, pointer: int) -> Access:
        return self._accesses.get(pointer) or Access(pointer)

    def _both(self, first: int | None, second: int) -> int:
        return second if first is None else self.compute(Op.LOGICAL_AND, self.bool, first, second)

    def _signed(self, integer: int) -> int:
        return self.compute(Op.I_ADD, self.int, integer, self.number(0))

    def _index(self, kind: int, result: int, base: int, *indices: int) -> None:
        module = self.module
        variable, inside, steps = self._access(base)
        within = module.pointee(base)
        safe = list(indices)
        for depth, index in enumerate(indices):
            op, parts = module.types[within]
            if op == Op.TYPE_STRUCT:
                within = parts[module.constants[index]]
                continue
            if op == Op.TYPE_RUNTIME_ARRAY:
                length = self.compute(Op.ARRAY_LENGTH, self._unsigned, base, module.constants[indices[0]])
            elif op == Op.TYPE_COOPERATIVE_MATRIX:
                length = self.compute(Op.COOPERATIVE_MATRIX_LENGTH, self._unsigned, within)
            else:
                length = parts[1] if op == Op.TYPE_ARRAY else self.number(parts[1])
            is_settled = module.constants.get(index, 2**32) < module.constants.get(length, 0)
            index, length, within = self._signed(index), self._signed(length), parts[0]
            steps = (*steps, (index, length))
            if not is_settled:
                below = self.compute(Op.U_LESS_THAN, self.bool, index, length)
                safe[depth] = self.compute(Op.SELECT, self.int, below, index, self.number(0))
                inside = self._both(inside, below)
        self._accesses[result] = Access(variable, inside, steps)
        self.emit(Op.ACCESS_CHAIN, kind, result, base, *safe)

    def _load(self, instruction: Instruction) -> None:
        kind, result, pointer, *rest = instruction.words
        access = self._access(pointer)
        self._accesses[result] = Access(access.variable)
        self.accessed(access, Op.LOAD)
        if access.inside is None or not self._is_32_bit(kind):
            # Narrower types can only be loaded and converted. Outside, they give the first element.
            self._written.append(instruction)
        else:
            loaded = self.compute(Op.LOAD, kind, pointer, *rest)
            self.emit(Op.SELECT, kind, result, access.inside, loaded, self.zero(kind))

    def _is_32_bit(self, kind: int) -> bool:
        op, parts = self.module.types[kind]
        return (
            self._is_32_bit(parts[0]) if op == Op.TYPE_VECTOR else op in (Op.TYPE_INT, Op.TYPE_FLOAT) and parts[0] == 32
        )

    def _store(self, instruction: Instruction, access: Access) -> None:
        self.accessed(access, instruction.op)
        if access.inside is None:
            self._written.append(instruction)
            return
        with self.only_if(access.inside):
            self.stored(access, instruction.op)
            self._written.append(instruction)

    def position_type(self, image: int) -> int:
        module = self.module
        is_3d = module.types[module.type_of[image]].words[1] == _DIM_3D
        return module.type(Op.TYPE_VECTOR, self.int, 3 if is_3d else 2)

    def _texel(self, image: int, position: int, query: Op, *level: int) -> Access:
        module, kind = self.module, self.position_type(image)
        extents = self.compute(query, kind, image, *level)
        module.type_of[extents] = kind
        bools = module.type(Op.TYPE_VECTOR, self.bool, module.types[kind].words[1])
        inside = self.compute(Op.ALL, self.bool, self.compute(Op.U_LESS_THAN, bools, position, extents))
        return Access(self._access(image).variable, inside, ((position, extents),))

    def _fetch(self, kind: int, result: int, image: int, position: int, mask: int, level: int, *offset: int) -> None:
        vector, first_level = self.position_type(image), self.number(0)
        if mask & _OFFSETS:
            position = self.compute(Op.I_ADD, vector, position, offset[0])
        access = self._texel(image, position, Op.IMAGE_QUERY_SIZE_LOD, first_level)
        inside = self._both(access.inside, self.compute(Op.U_LESS_THAN, self.bool, level, self.number(1)))
        self.accessed(access._replace(inside=inside), Op.IMAGE_FETCH)
        safe = self.compute(Op.SELECT, vector, inside, position, self.zero(vector))
        texel = self.compute(Op.IMAGE_FETCH, kind, image, safe, _LOD, first_level)
        self.emit(Op.SELECT, kind, result, inside, texel, self.zero(kind))

    def _with_true_parents(self, instruction: Instruction) -> Instruction:
        if instruction.op != Op.PHI:
            return instruction
        return Instruction(Op.PHI, tuple(self._last_parts.get(word, word) for word in instruction.words))
