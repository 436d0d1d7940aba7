"""Instruments a shader to log its writes, and any access, loop or use of shared memory that is at fault."""

from __future__ import annotations

import math
import re
from functools import lru_cache

from ..glsl.bounds import Access, Bounder
from ..glsl.spirv import BUFFER_STORAGE, WORKGROUP_STORAGE, Instruction, Op
from ..gpu.shaderc import compile_glsl
from ..layout import LANES
from ..planning import Dispatch
from ..shader_files import read_shader
from .bench import log_declarations, with_log
from .source import lines_before

BAD_READ, BAD_WRITE, SHARED_RACE, LONG_LOOP = range(FAULT_KINDS := 4)
# Under the 65,535 turns after which older Mesa ends a shader's loops without a word.
FIRST_BUDGET = 50_000
MOST_LOOPS, SHADOW_SLOTS, FAULT_WORDS = 32, 1024, 10
# Where each part of the log starts.
BUDGET, MOST_TURNS, FAULTS = range(3)
SHADOW = FAULTS + FAULT_KINDS * FAULT_WORDS
WRITES = SHADOW + 2 * SHADOW_SLOTS

_DONT_UNROLL = 2
_PLACES_FOR_EACH_SHARED = 2**15
# The elements that one store covers, through each view of a buffer.
_RESULT_WIDTHS: dict[str | None, int] = {"result": 1, "result_pairs": 2, "result_texels": LANES}


def watched(dispatch: Dispatch, own_source: str) -> tuple[Dispatch, dict[int, str]]:
    """The instrumented dispatch, and the names of its variables by id. Lines are counted in `own_source`."""
    shader, layout = dispatch.shader, dispatch.result.layout
    source, spirv, names = _compiled(shader.source, log_declarations(dispatch), lines_before(shader, own_source))
    slots = math.prod(layout.extents) * (1 if layout.is_texture else LANES)
    # The smallest buffer has room for 16 elements.
    return with_log(dispatch, WRITES + 3 * max(slots, 16), source, spirv), names


@lru_cache(maxsize=64)
def _compiled(source: str, log: str, generated_lines: int) -> tuple[str, bytes, dict[int, str]]:
    numbers = {name: str(value) for name, value in globals().items() if name.isupper() and isinstance(value, int)}
    helpers = re.sub(r"\b[A-Z_]+\b", lambda name: numbers.get(name[0], name[0]), read_shader("debug/watch.glsl"))
    macros = dict.fromkeys(re.findall(r"^\s*#\s*define\s+(\w+)", source, re.MULTILINE))
    renamed = re.sub(r"\b(void\s+)main\b", r"\1vki_main", source)
    whole = "\n".join([renamed, *(f"#undef {name}" for name in macros), log, helpers])
    watcher = Watcher(compile_glsl(whole, lines=True), generated_lines)
    return whole, watcher.rewritten(), watcher.module.names


class Watcher(Bounder):
    """Adds calls to the functions of shaders/debug/watch.glsl."""

    def __init__(self, spirv: bytes, generated_lines: int) -> None:
        super().__init__(spirv)
        module = self.module
        self._generated_lines = generated_lines
        self._helpers = {module.names[function[0].words[1]]: function[0].words[:2] for function in module.functions}
        self._triple = module.type(Op.TYPE_VECTOR, self.int, 3)
        self._line = 0
        self._loops: dict[int, int] = {}
        self._labels: set[int] = set()
        self._shared: list[int] = []

    def enters(self, function: list[Instruction]) -> bool:
        name = self.module.names[function[0].words[1]]
        if name != "vki_main" and (name == "main" or name.startswith("vki_")):
            return False
        label = 0
        for op, words in function:
            if op == Op.LABEL:
                label = words[0]
            elif op == Op.LOOP_MERGE:
                self._loops[label] = len(self._loops) % MOST_LOOPS
        return True

    def rewrite(self, instruction: Instruction) -> None:
        op, words = instruction
        if op == Op.LINE:
            self._line = words[1] - self._generated_lines
            return
        if op == Op.FUNCTION_CALL:
            self._note_line()
        elif op == Op.CONTROL_BARRIER:
            self._call("vki_barrier")
        elif op == Op.BRANCH and words[0] in self._loops and words[0] not in self._labels:
            self._call("vki_enter", self.number(self._loops[words[0]]))
        elif op == Op.LOOP_MERGE:
            # Unrolled, all that is added here would take the driver many seconds to compile.
            instruction = Instruction(op, (*words[:2], _DONT_UNROLL))
        elif op == Op.LABEL:
            self._labels.add(words[0])
        super().rewrite(instruction)

    def turn_begins(self, header: int) -> None:
        self._note_line()
        self.return_if(self._call("vki_must_stop", self.number(self._loops[header])))

    def accessed(self, access: Access, op: int) -> None:
        writes = op not in (Op.LOAD, Op.IMAGE_FETCH)
        if access.inside is not None:
            self._note_line()
            kind, variable = self.number(BAD_WRITE if writes else BAD_READ), self.number(access.variable)
            self._call("vki_expect", access.inside, kind, variable, *self._position(access, op))
        if op in (Op.LOAD, Op.STORE) and self._storage(access.variable) == WORKGROUP_STORAGE:
            self._note_shared(access, writes)

    def stored(self, access: Access, op: int) -> None:
        name = self.module.names.get(access.variable)
        if op == Op.IMAGE_WRITE:
            self._call("vki_wrote_texel", *self._position(access, op))
        elif name in _RESULT_WIDTHS and self._storage(access.variable) == BUFFER_STORAGE:
            count = _RESULT_WIDTHS[name]
            first = self.compute(Op.I_MUL, self.int, access.steps[0][0], self.number(count))
            if count > 1 and len(access.steps) > 1:
                first, count = self.compute(Op.I_ADD, self.int, first, access.steps[1][0]), 1
            for lane in range(count):
                slot = self.compute(Op.I_ADD, self.int, first, self.number(lane))
                self._call("vki_wrote", slot, self._truth(op == Op.STORE))

    def _call(self, helper: str, *arguments: int) -> int:
        kind, function = self._helpers[helper]
        return self.compute(Op.FUNCTION_CALL, kind, function, *arguments)

    def _truth(self, value: bool) -> int:
        return self.compute(Op.U_LESS_THAN, self.bool, self.number(0), self.number(value))

    def _note_line(self) -> None:
        if self._line > 0:
            self._call("vki_at", self.number(self._line))

    def _position(self, access: Access, op: int) -> tuple[int, int]:
        """The indices and their limits, as two ivec3 in which a limit of 0 marks what is unused."""
        if op in (Op.IMAGE_FETCH, Op.IMAGE_WRITE):
            steps, count = access.steps, self.module.types[self.module.type_of[access.steps[0][1]]].words[1]
        else:
            steps, count = access.steps[:3], len(access.steps)
        if count == 3 and len(steps) == 1:
            return steps[0]
        unused = [self.number(0)] * (3 - count)
        at, limits = (
            self.compute(Op.COMPOSITE_CONSTRUCT, self._triple, *ids, *unused) for ids in zip(*steps, strict=True)
        )
        return at, limits

    def _storage(self, variable: int) -> int:
        return self.module.types[self.module.type_of[variable]].words[0]

    def _note_shared(self, access: Access, writes: bool) -> None:
        """A vector is known by its first component. Structures are not followed."""
        module = self.module
        within = module.pointee(access.variable)
        place = self.number(0)
        for index, length in access.steps:
            place = self.compute(Op.I_ADD, self.int, self.compute(Op.I_MUL, self.int, place, length), index)
            if module.types[within].op == Op.TYPE_STRUCT:
                return
            within = module.types[within].words[0]
        op, parts = module.types[within]
        if op == Op.TYPE_VECTOR:
            place = self.compute(Op.I_MUL, self.int, place, self.number(parts[1]))
        elif op not in (Op.TYPE_BOOL, Op.TYPE_INT, Op.TYPE_FLOAT):
            return
        if access.variable not in self._shared:
            self._shared.append(access.variable)
        start = self.number(self._shared.index(access.variable) * _PLACES_FOR_EACH_SHARED)
        arguments = self.number(access.variable), self.compute(Op.I_ADD, self.int, place, start)
        index = access.steps[0][0] if access.steps else self.number(0)
        self._note_line()
        with self.only_if(self._truth(True) if access.inside is None else access.inside):
            self._call("vki_shared", self._truth(writes), *arguments, index)
