"""An operator's one definition, and the registry of them all."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..dtypes import Array
from ..errors import Error, nearest, unknown
from ..ir.values import Value
from .arguments import convert

type Samples = Callable[[Array], Iterable[tuple[Any, ...]]]

# Keywords of ATen's schemas that have no bearing on a result's values.
_IGNORED_KEYWORDS = frozenset({"memory_format", "layout", "device", "pin_memory", "non_blocking"})


@dataclass(frozen=True, eq=False)
class Operator:
    """Everything about one operator. Its method, its tests and its row in the docs come from here."""

    rule: Callable[..., Value | Sequence[Value]]
    """Checks the arguments and gives the results. Its signature is the ATen schema's."""
    aten_names: tuple[str, ...]
    reference: Callable[..., Any]
    """The same in NumPy. It takes every argument of `rule`, by position, with arrays for tensors."""
    samples: Samples
    """From one array, calls to try. A final dict in a call holds its keywords."""
    name: str
    method: bool
    """Whether tensors have it as a method."""
    variadic: bool
    """Whether the method takes its last argument spread out, as in `permute(1, 0)`."""

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.rule)

    def arguments(self, /, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """Every argument by name, defaults included."""
        given = {key: argument for key, argument in kwargs.items() if key not in _IGNORED_KEYWORDS}
        for alias in given.keys() & {"self", "input"}:  # the schemas' names for the tensor that an operator works on
            given["x" if "x" in self.signature.parameters else next(iter(self.signature.parameters))] = given.pop(alias)
        if stray := [key for key in given if key not in self.signature.parameters]:
            raise unknown("argument", stray[0], list(self.signature.parameters)[1:])
        try:
            bound = self.signature.bind(*args, **given)
        except TypeError as error:
            raise Error(f"{error}. It takes ({', '.join(self.signature.parameters)}).") from None
        bound.apply_defaults()
        return bound.arguments

    def __call__(self, /, *args: Any, **kwargs: Any) -> Value | Sequence[Value]:
        parameters = self.signature.parameters
        given = self.arguments(*args, **kwargs)
        return self.rule(**{key: convert(key, given[key], parameters[key].annotation) for key in given})


OPERATORS: list[Operator] = []
BY_ATEN_NAME: dict[str, Operator] = {}


def operator[Rule: Callable[..., Value | Sequence[Value]]](
    *aten_names: str,
    reference: Callable[..., Any],
    samples: Samples = lambda x: [(x,)],
    method: bool = True,
    variadic: bool = False,
) -> Callable[[Rule], Rule]:
    """Registers a rule. "relu" is short for "aten.relu.default", "squeeze.dim" for "aten.squeeze.dim".

    The rule stays a plain function, so one operator lowers to others by calling them. Its module needs
    `from __future__ import annotations`: arguments are checked by their annotations' text.
    """

    def register(rule: Rule) -> Rule:
        names = tuple(f"aten.{name}" if "." in name else f"aten.{name}.default" for name in aten_names)
        defined = Operator(rule, names, reference, samples, rule.__name__.rstrip("_"), method, variadic)
        OPERATORS.append(defined)
        BY_ATEN_NAME.update(dict.fromkeys(names, defined))
        return rule

    return register


def find(aten_name: str) -> Operator:
    if aten_name not in BY_ATEN_NAME:
        # The shared prefix and suffix would make every name look near.
        by_stem = {name.split(".")[1]: name for name in reversed(BY_ATEN_NAME)}
        stem = nearest(aten_name.removeprefix("aten.").partition(".")[0], by_stem)
        hint = f" Did you mean {by_stem[stem]!r}?" if stem else ""
        raise Error(f"unknown operator {aten_name!r}.{hint} vki.operators() lists them all.")
    return BY_ATEN_NAME[aten_name]
