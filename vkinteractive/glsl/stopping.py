"""Makes a shader leave its loops once its dispatch's report is set, which is how Ctrl-C ends an endless one."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from .bounds import Bounder
from .spirv import BUFFER_STORAGE, Instruction, Op

_VOLATILE = 0x1
# The step that brings a counter nearer to failing each test. An unsigned one may wrap past a bound that it can equal.
_STEPS_BY_TEST: dict[int, Op] = {
    Op.U_LESS_THAN: Op.I_ADD,
    Op.S_LESS_THAN: Op.I_ADD,
    Op.S_LESS_THAN_EQUAL: Op.I_ADD,
    Op.S_GREATER_THAN: Op.I_SUB,
    Op.S_GREATER_THAN_EQUAL: Op.I_SUB,
}
_TURNS, _REPORT = "vki_turns_to_poll", "bad_index"
# A GPU reads the report over the bus.
_TURNS_A_POLL = 4096


def declarations(is_software: bool) -> str:
    """What a source needs for this. A CPU runs its invocations one after another, so each polls at once."""
    return f"#define VKI_STOPPED {_REPORT}[0]\nint {_TURNS} = {0 if is_software else _TURNS_A_POLL - 1};"


class Stopper(Bounder):
    """A loop that counts to a bound is left as it is, so that the driver can still unroll it."""

    def __init__(self, spirv: bytes) -> None:
        super().__init__(spirv)
        names = self.module.names
        self._variables = {names[words[1]]: words[1] for op, words in self.module.declarations if op == Op.VARIABLE}
        self._uncounted: set[int] = set()

    def enters(self, function: list[Instruction]) -> bool:
        if _TURNS in self._variables:
            own = {words[1] for op, words in function if op == Op.VARIABLE}
            for position, (op, words) in enumerate(function):
                if op == Op.LOOP_MERGE:
                    loop = function[position + 1 : function.index(Instruction(Op.LABEL, words[:1]))]
                    if self._counter(loop, words[0]) not in own:
                        self._uncounted.add(function[position - 1].words[0])
        return True

    def turn_begins(self, header: int) -> None:
        if header not in self._uncounted:
            return
        counter, zero = self._variables[_TURNS], self.number(0)
        turns = self.compute(Op.LOAD, self.int, counter)
        # A return leaves the counter at zero, so the callers' loops poll at their next turn.
        with self.only_if(self.compute(Op.U_LESS_THAN, self.bool, turns, self.number(1))):
            pointer = self.module.type(Op.TYPE_POINTER, BUFFER_STORAGE, self.int)
            report = self.compute(Op.ACCESS_CHAIN, pointer, self._variables[_REPORT], zero, turns)
            self.return_if(
                self.compute(Op.U_LESS_THAN, self.bool, zero, self.compute(Op.LOAD, self.int, report, _VOLATILE))
            )
        fewer = self.compute(Op.I_SUB, self.int, turns, self.number(1))
        self.emit(Op.STORE, counter, self.compute(Op.BITWISE_AND, self.int, fewer, self.number(_TURNS_A_POLL - 1)))

    def _counter(self, loop: Sequence[Instruction], merge: int) -> int | None:
        """The `i` of a loop like `for (...; i < n; i += 2)` in which nothing else can change `i`."""
        test = list(takewhile(lambda instruction: instruction.op != Op.BRANCH_CONDITIONAL, loop))
        match test[1:3], loop[len(test) - 1 : len(test) + 1], loop[-4:-1]:
            case (
                [(Op.LABEL, _), (Op.LOAD, (_, value, counter))],
                [(comparison, (_, holds, compared, _)), (_, (condition, _, otherwise))],
                [(Op.LOAD, (_, before, loaded)), (step, (_, after, stepped, by)), (Op.STORE, (target, stored))],
            ) if (
                (compared, condition, otherwise) == (value, holds, merge)
                and (loaded, stepped, target, stored) == (counter, before, counter, after)
                and _STEPS_BY_TEST.get(comparison) == step
                and 0 < self.module.constants.get(by, 0) < 2**31
                and sum(counter in words for op, words in loop if op != Op.LOAD) == 1
            ):
                return counter
        return None
