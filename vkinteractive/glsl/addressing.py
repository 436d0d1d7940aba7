"""Rewrites a built-in shader's SPIR-V to reach buffers by address, which is faster on the software driver.

That driver branches on the bounds of every 32-bit word that goes through a descriptor, and moves each by itself.
Here a buffer's descriptor holds only its address and size, and a texel moves as two 64-bit words.

Indices are clamped, because the driver makes a load that all lanes share even when none of them is active, as in
one turn past the end of a loop. Through a buffer's `_unchecked` view, the kernel must see to that itself.
"""

from __future__ import annotations

import struct
from collections.abc import Container
from typing import NamedTuple

from .spirv import BUFFER_STORAGE, Instruction, Module, Op, Rewriter

REVISION = 2
"""Rewritten shaders are cached on disk under this, so it goes up with each change here."""
PLACE = struct.Struct("<QI")
"""What a descriptor holds: the address and the bytes."""

_PRIVATE_STORAGE, _PHYSICAL_STORAGE = 6, 5349
_PHYSICAL_ADDRESSING = 5348
_INT64_CAPABILITY, _ADDRESS_CAPABILITY = 11, 5347
_BLOCK, _BINDING, _OFFSET = 2, 33, 35
_ALIGNED = 0x2


class _View(NamedTuple):
    """The ids of a block with one array, and of the private variables that say where it is."""

    block: int
    address: int
    last_index: int


class Addresser(Rewriter):
    def __init__(self, spirv: bytes, bindings: Container[int]) -> None:
        super().__init__(Module(spirv))
        module = self.module
        self._long, self._unsigned = module.type(Op.TYPE_INT, 64, 0), module.type(Op.TYPE_INT, 32, 0)
        self._views = {
            words[0]: _View(module.pointee(words[0]), module.fresh_id(), module.fresh_id())
            for op, words in module.declarations
            if op == Op.DECORATE and words[1] == _BINDING and words[2] in bindings
        }
        self._pointers: set[int] = set()
        self._starts_main = False

    def enters(self, function: list[Instruction]) -> bool:
        self._starts_main = self.module.names[function[0].words[1]] == "main"
        return True

    def rewrite(self, instruction: Instruction) -> None:
        op, words = instruction
        if self._starts_main and op not in (Op.FUNCTION, Op.LABEL, Op.VARIABLE):
            self._starts_main = False
            self._read_places()
        if op == Op.ACCESS_CHAIN and words[2] in self._views:
            self._index(*words)
        elif op == Op.LOAD and words[2] in self._pointers:
            pointer, kind, aligned = self._widened(words[2])
            loaded = self.compute(op, kind, pointer, *aligned)
            self.emit(Op.COPY_OBJECT if kind == words[0] else Op.BITCAST, *words[:2], loaded)
        elif op == Op.STORE and words[0] in self._pointers:
            pointer, kind, aligned = self._widened(words[0])
            self.emit(
                op, pointer, words[1] if pointer == words[0] else self.compute(Op.BITCAST, kind, words[1]), *aligned
            )
        else:
            self.emit(op, *words)

    def declare(self) -> None:
        module = self.module
        place = module.type(Op.TYPE_STRUCT, self._long, self._unsigned)
        variables: list[tuple[int, int, int]] = []
        for variable, (_, address, last_index) in self._views.items():
            variables += (self._long, address, _PRIVATE_STORAGE), (self._unsigned, last_index, _PRIVATE_STORAGE)
            variables.append((place, variable, BUFFER_STORAGE))
        added = [Instruction(Op.VARIABLE, (self._pointer(kind, where), id_, where)) for kind, id_, where in variables]
        decorations = [Instruction(Op.MEMBER_DECORATE, (place, member, _OFFSET, 8 * member)) for member in range(2)]
        decorations.append(Instruction(Op.DECORATE, (place, _BLOCK)))
        kept = [Instruction(Op.CAPABILITY, (each,)) for each in (_INT64_CAPABILITY, _ADDRESS_CAPABILITY)]
        for op, words in module.declarations:
            if op == Op.MEMORY_MODEL:
                words = (_PHYSICAL_ADDRESSING, words[1])
            elif op == Op.ENTRY_POINT:
                words += tuple(id_ for _, id_, where in variables if where == _PRIVATE_STORAGE)
            elif op == Op.DECORATE:
                kept += decorations
                decorations = []
            if op != Op.VARIABLE or words[1] not in self._views:
                kept.append(Instruction(op, words))
        module.declarations = kept + added

    def _read_places(self) -> None:
        module = self.module

        def member(variable: int, number: int, kind: int) -> int:
            pointer = self.compute(Op.ACCESS_CHAIN, self._pointer(kind, BUFFER_STORAGE), variable, self.number(number))
            return self.compute(Op.LOAD, kind, pointer)

        for variable, view in self._views.items():
            element = module.types[module.types[view.block].words[0]].words[0]
            stride = module.constant(Op.CONSTANT, self._unsigned, module.size(element))
            count = self.compute(Op.U_DIV, self._unsigned, member(variable, 1, self._unsigned), stride)
            self.emit(Op.STORE, view.address, member(variable, 0, self._long))
            self.emit(Op.STORE, view.last_index, self.compute(Op.I_SUB, self._unsigned, count, self.number(1)))

    def _index(self, kind: int, result: int, variable: int, member: int, index: int, *lane: int) -> None:
        module, view = self.module, self._views[variable]
        if not module.names[variable].endswith("_unchecked"):
            index = self.compute(Op.I_ADD, self._unsigned, index, self.number(0))
            last = self.compute(Op.LOAD, self._unsigned, view.last_index)
            index = self.compute(
                Op.SELECT, self._unsigned, self.compute(Op.U_LESS_THAN, self.bool, index, last), index, last
            )
        address = self.compute(Op.LOAD, self._long, view.address)
        block = self.compute(Op.CONVERT_U_TO_PTR, self._pointer(view.block), address)
        self.emit(Op.ACCESS_CHAIN, self._pointer(module.pointee(result)), result, block, member, index, *lane)
        self._pointers.add(result)

    def _widened(self, pointer: int) -> tuple[int, int, tuple[int, int]]:
        """The pointer and the type through which its target moves, and the operands that give its alignment."""
        module, kind = self.module, self.module.pointee(pointer)
        (op, parts), aligned = module.types[kind], (_ALIGNED, module.size(kind))
        if op != Op.TYPE_VECTOR or module.size(parts[0]) != 4:
            return pointer, kind, aligned
        wide = self._long if parts[1] == 2 else module.type(Op.TYPE_VECTOR, self._long, 2)
        return self.compute(Op.BITCAST, self._pointer(wide), pointer), wide, aligned

    def _pointer(self, kind: int, storage: int = _PHYSICAL_STORAGE) -> int:
        return self.module.type(Op.TYPE_POINTER, storage, kind)
