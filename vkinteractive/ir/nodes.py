"""Nodes: the calls that the user made, with their arguments as given."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from .origin import Origin
from .placement import Placement
from .values import Value


class Lowering(Protocol):
    """An operator's rule. It runs when the node is made, and again after each resize."""

    def __call__(self, *args: Any, **kwargs: Any) -> Value | Sequence[Value]: ...


class Ref(NamedTuple):
    """One result of a node."""

    node: Node
    position: int = 0

    @property
    def name(self) -> str:
        name = self.node.origin.name
        return f"{name}[{self.position}]" if self.node.is_sequence else name


@dataclass(frozen=True, eq=False)
class Derived:
    """A number that is worked out from other tensors' shapes, anew after each resize."""

    tensors: tuple[Ref, ...]
    compute: Callable[..., Any]
    """Takes one shape for each of `tensors`."""
    text: str

    def __repr__(self) -> str:
        return self.text


@dataclass(eq=False, repr=False)
class Node:
    origin: Origin
    lower: Lowering
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any]
    placement: Placement
    inputs: tuple[Ref, ...] = field(init=False)
    """The tensors among the arguments, in order."""
    values: tuple[Value, ...] = ()
    """The results as last lowered. `Graph.value` gives those for the current sizes."""
    lowered_from: tuple[Value, ...] = ()
    kept: dict[str, tuple[object, Value]] = field(default_factory=dict)
    """See `Scope.keep`."""
    is_sequence: bool = False
    epoch: int = 0

    def __post_init__(self) -> None:
        self.inputs = tuple(refs_in((*self.args, *self.kwargs.values())))

    def __repr__(self) -> str:
        return f"<Node {self.origin.name!r}: {self.origin.op}>"


def refs_in(argument: Any, measured: bool = True) -> Iterator[Ref]:
    """The tensors in an argument; without `measured`, not those of which only the shape is used."""
    if isinstance(argument, Ref):
        yield argument
    elif measured and isinstance(argument, Derived):
        yield from argument.tensors
    elif isinstance(argument, tuple):
        for item in argument:
            yield from refs_in(item, measured)


def substitute(argument: Any, tensor: Callable[[Ref], Any]) -> Any:
    """An argument with each `Ref` replaced by `tensor(ref)`, which has a shape, and each `Derived` worked out."""
    if isinstance(argument, Ref):
        return tensor(argument)
    if isinstance(argument, Derived):
        return argument.compute(*(tensor(ref).shape for ref in argument.tensors))
    if isinstance(argument, tuple):
        return tuple(substitute(item, tensor) for item in argument)
    return argument


def with_ancestors(nodes: Iterable[Node], keep: Callable[[Node], bool] = lambda _: True) -> list[Node]:
    """The nodes and all that they depend on, in the order made. The search stops where `keep` fails."""
    found = set(filter(keep, nodes))
    waiting = list(found)
    while waiting:
        fresh = {ref.node for ref in waiting.pop().inputs if ref.node not in found and keep(ref.node)}
        found |= fresh
        waiting += fresh
    return sorted(found, key=lambda node: node.origin.id)
