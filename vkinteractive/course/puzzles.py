"""What a puzzle is, how an answer is read, and how the verdict shows."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..builder.tensor import Tensor
from ..debug import Report
from ..errors import Error
from ..layout import as_ints
from ..views import static_html
from ..views.scene import Scene
from ..views.still import scene_html
from ..views.text import escape, shorten

_HEADINGS = {None: ("Not answered yet.", "#0072b2"), True: ("✓ Right.", "#009e73"), False: ("✗ Not yet.", "#d55e00")}


class Judgement(NamedTuple):
    ok: bool | None
    """None while there is no answer."""
    message: str
    evidence: Scene | Report | None = None


@dataclass(frozen=True)
class Puzzle:
    question: str
    """Code goes between backticks."""
    judge: Callable[[Any], Judgement]
    """Raises an `Error` for an answer that it cannot use."""
    picture: Callable[[], Scene] | None = None
    """Goes with the question, and gives nothing away."""

    def attempt(self, name: str, answer: Any) -> Verdict:
        try:
            unanswered = Judgement(None, "Put your answer in place of the three dots, and run the cell again.")
            ok, message, evidence = unanswered if answer is ... else self.judge(answer)
        except Error as error:
            ok, message, evidence = False, str(error), None
        if evidence is None and self.picture:
            evidence = self.picture()
        return Verdict(name, self.question, ok, message, evidence)


@dataclass(frozen=True, repr=False)
class Verdict:
    """`ok` is True, False, or None while there is no answer."""

    name: str
    question: str
    ok: bool | None
    message: str
    evidence: Scene | Report | None

    def __bool__(self) -> bool:
        return bool(self.ok)

    def __repr__(self) -> str:
        report = f"\n{self.evidence!r}" if isinstance(self.evidence, Report) else ""
        return f"Puzzle {self.name}: {self.question}\n{_HEADINGS[self.ok][0]} {self.message}{report}"

    def _repr_html_(self) -> str:
        heading, colour = _HEADINGS[self.ok]
        question = re.sub("`(.*?)`", r'<code style="white-space:nowrap">\1</code>', escape(self.question))
        first, _, rest = self.message.partition("\n")
        if isinstance(self.evidence, Scene):
            drawn = scene_html(self.evidence, self.message if self.ok is not None else self.question)
        else:
            drawn = "" if self.evidence is None else static_html(self.evidence)
        return (
            f'<div style="border-left:4px solid {colour};padding:4px 12px;max-width:1000px">'
            f"<p><b>Puzzle.</b> {question}</p><p><b>{heading}</b> {escape(first)}</p>"
            f"{rest and f'<pre>{escape(rest)}</pre>'}{drawn}</div>"
        )


def numbers(answer: Any, *names: str) -> tuple[int, ...]:
    """An answer that is one whole number for each name."""
    form = f"{len(names)} whole numbers, ({', '.join(names)})" if names[1:] else f"one whole number, {names[0]}"
    try:
        # `/` makes floats, and 36.0 is as right as 36.
        items = answer if np.iterable(answer) else [answer]
        found = as_ints("the answer", [int(n) if isinstance(n, float) and n.is_integer() else n for n in items])
    except Error:
        found = ()
    if len(found) != len(names) or any(abs(n) >= 2**31 for n in found):
        raise Error(f"The answer is {form}; got {shorten(repr(answer), 60)}.")
    return found


def called(answer: Any, argument: Any) -> Any:
    """The result of an answer that is a function. What else it raises is left to show its traceback."""
    if not callable(answer):
        raise Error(f"The answer is a function, such as lambda x: x; got {shorten(repr(answer), 60)}.")
    try:
        return answer(argument)
    except AttributeError as error:
        if not isinstance(error.obj, Tensor):
            raise
        raise Error(
            f"A tensor has no {error.name!r}. Its methods have PyTorch's names, such as permute, clone and clamp: "
            "type x. and press Tab to list them."
        ) from None


def recorded(answer: Any, x: Tensor) -> Tensor:
    """The tensor that an answer makes of `x`, as its graph's output."""
    y = called(answer, x)
    if not isinstance(y, Tensor) or y.graph is not x.graph:
        raise Error(f"The function must return a tensor made from its argument; got {shorten(repr(y), 60)}.")
    return y.output("y")


def too(given: int, wanted: int) -> str:
    return f"{given:,} is too {'many' if given > wanted else 'few'}."


def wrong_axes(given: Sequence[int], wanted: Sequence[int]) -> str:
    """Empty if counts along x, y and z are all right."""
    return " ".join(f"Along {axis}, {too(a, b)}" for axis, a, b in zip("xyz", given, wanted, strict=True) if a != b)
