"""Decides which values are computed inside the dispatch that uses them, and never reach memory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from ..ir.values import Formula, Launch, Value
from ..limits import Limits
from .aliases import same_memory

# Bounds a shader's length, and with it compile time and the size of its parameters.
_MOST_COST = 128
_COST_OF_AN_INDEX = 4


@dataclass(eq=False)
class Group:
    """Values that run as one dispatch. A lone operator is a group of one."""

    result: Value
    members: list[Value] = field(default_factory=list)
    loaded: set[Value] = field(default_factory=set)
    """What its formulas read from memory."""
    bound: Collection[Value] = ()
    """What its launch reads."""
    cost: int = 0
    has_launch: bool = False
    checks_indices: bool = False

    def add(self, value: Value) -> None:
        self.members.append(value)
        self.loaded.discard(value)
        self.cost += _cost(value)
        self.checks_indices |= _checks_indices(value)
        if isinstance(value.recipe, Launch):
            self.has_launch, self.bound = True, value.recipe.inputs.values()
        else:
            self.loaded.update(value.operands)


# A group, and what stands for one position within it: None is the position of the group's result.
type Use = tuple[Group | None, object]
_IN_MEMORY: Use = (None, None)


def group_values(
    values: Sequence[Value], targets: Collection[Value], limits: Limits, fuse: bool
) -> tuple[list[Group], dict[Value, Value]]:
    """Groups in the order to run them, and the values that are another's memory. `values` come operands first.

    A value joins a group if only that group uses it, and at only one position: no work is repeated.
    Without `fuse`, only values of one node share a group, and every node has one.
    """
    uses: defaultdict[Value, set[Use]] = defaultdict(set, {target: {_IN_MEMORY} for target in targets})
    node_results = {operand for value in values for operand in value.operands if operand.origin is not value.origin}
    needs_own = {*targets, *(() if fuse else node_results)}
    groups, aliases = [], {}
    for value in reversed(values):
        group, position = next(iter(uses[value])) if len(uses[value]) == 1 else _IN_MEMORY
        if not (group and value not in needs_own and _can_join(value, group, position, limits)):
            if value not in needs_own and (source := same_memory(value)):
                aliases[value] = source
                uses[source].add(_IN_MEMORY)
                continue
            group, position = Group(value), None
            groups.append(group)
        group.add(value)
        for operand, use in _uses(value, group, position):
            uses[operand].add(use)
    for group in groups:
        group.members.reverse()
    for alias, source in reversed(aliases.items()):
        aliases[alias] = aliases.get(source, source)
    return groups[::-1], aliases


def _uses(value: Value, group: Group, position: object) -> Iterator[tuple[Value, Use]]:
    if not isinstance(value.recipe, Formula):
        yield from ((operand, _IN_MEMORY) for operand in value.operands)
        return
    looked_up = [lookup.read for lookup in value.recipe.lookups]
    for read in value.recipe.reads:
        in_place = read.index is None and read.when is None and read not in looked_up
        yield read.value, (group, position if in_place else object())


def _cost(value: Value) -> int:
    reads = value.recipe.reads if isinstance(value.recipe, Formula) else ()
    return 1 + _COST_OF_AN_INDEX * sum(read.index is not None for read in reads)


def _checks_indices(value: Value) -> bool:
    return isinstance(value.recipe, Formula) and bool(value.recipe.lookups)


def _can_join(value: Value, group: Group, position: object, limits: Limits) -> bool:
    if group.cost + _cost(value) > _MOST_COST:
        return False
    # A node's last step, such as a bias, stays with its kernel: apart, the kernel would store 32-bit sums.
    finishes_launch = any(isinstance(o.recipe, Launch) and o.origin is value.origin for o in value.operands)
    if finishes_launch and value.origin is not group.result.origin and (group.has_launch or position is not None):
        return False
    loaded, bound = group.loaded - {value}, [*group.bound]
    if isinstance(value.recipe, Launch):
        bound += value.recipe.inputs.values()
    else:
        loaded.update(value.operands)
    bound += loaded
    textures = sum(operand.layout.is_texture for operand in bound)
    checks_indices = group.checks_indices or _checks_indices(value)
    buffers = len(bound) - textures + (not group.result.layout.is_texture) + checks_indices
    if textures > limits.max_sampled_images or buffers > limits.max_storage_buffers:
        return False
    return not isinstance(value.recipe, Launch) or (
        position is None and not group.has_launch and _can_store_for(value, value.recipe, group.result)
    )


def _can_store_for(value: Value, launch: Launch, result: Value) -> bool:
    """Whether the launch's stores can go to `result` in place of its own value."""
    if not launch.fuses or value.shape != result.shape:
        return False
    lanes = launch.lanes.get("result")
    return lanes in (None, result.layout.lane_axis) or bool(launch.grid and not result.layout.is_texture)
