"""Every operator's own samples, over layouts, dtypes and awkward shapes.

With FULL_SWEEP=1 in the environment, every sample runs in every shape, dtype and layout, by both kinds of path.
"""

import os
from collections import Counter

import pytest

import vkinteractive as vki
from vkinteractive.ir.values import Formula, needed_for
from vkinteractive.layout import PACKINGS, STORAGES
from vkinteractive.ops import OPERATORS

from .helpers import AXIS_MAPS, DTYPES, LAYOUTS, assert_matches, assert_zero_padded, gpu_limits
from .operator_cases import SHAPES, cases

FULL_SWEEP = bool(os.environ.get("FULL_SWEEP"))
every_operator = pytest.mark.parametrize("operator", OPERATORS, ids=lambda operator: operator.name)


def layouts_from(turn):
    """All nine and an axis map, in an order that depends on `turn`. Every second takes a GPU's paths."""
    mapped = (STORAGES[turn % 2], PACKINGS[turn % 3], AXIS_MAPS[turn % len(AXIS_MAPS)])
    layouts = [*((*layout, None) for layout in LAYOUTS), mapped]
    return [(*layouts[(turn + 3 * step) % len(layouts)], (turn // 10 + step) % 2 == 0) for step in range(len(layouts))]


def answered_by_sample(torch, operator, dtype):
    """For each sample, the shapes that PyTorch takes. It skips its own checks of dtypes on empty tensors."""
    groups = {}
    for case in cases(operator, dtype):
        if (answers := case.pytorch(torch)) and (case.sample in groups or 0 not in case.shape):
            groups.setdefault(case.sample, []).append((case, answers))
    return list(groups.values())


def dealt(groups, turn, is_main_dtype):
    """The cases to try in each layout.

    Compiling is what takes time, so an operator's first dtype meets every layout, every sample and every shape,
    but not each combination. Each other dtype tries every second sample, in one layout.
    """
    layouts = layouts_from(turn)
    if FULL_SWEEP:
        both = [(*layout[:3], as_on_gpu) for layout in layouts for as_on_gpu in (False, True)]
        return {layout: [each for group in groups for each in group] for layout in both}
    if not is_main_dtype:
        return {layouts[0]: [group[turn % len(group[:4])] for group in groups[turn % 2 :: 2] or groups]}
    hands = {layout: [] for layout in layouts}
    for number in range(max(len(layouts), len(groups))):
        group = groups[number % len(groups)]
        others = group[1 + number % 2 :: 2] if len(groups) > 1 else group[1:]
        hands[layouts[number % len(layouts)]] += [group[0], *(others if number < len(groups) else ())]
    return hands


def only_moves_data(tensor):
    recipes = [value.recipe for value in needed_for([tensor.value]) if not value.is_source]
    return all(isinstance(recipe, Formula) and recipe.exact for recipe in recipes)


def check_in_layout(answered, layout, names_tried):
    storage, packing, axis_map, as_on_gpu = layout
    graph = vki.ComputeGraph(storage, packing, fuse=False, limits=gpu_limits() if as_on_gpu else None)

    def make_tensor(array):
        return graph.input(array).to(axis_map=axis_map) if axis_map else graph.input(array)

    checks = []
    for case, answers in answered:
        aten_name = min(answers, key=names_tried.__getitem__)
        names_tried[aten_name] += 1
        tensors = case.record(graph, aten_name, make_tensor)
        checks += [(case, t.output(), e) for t, e in zip(tensors, answers[aten_name], strict=True)]
    run = graph.run()
    for case, tensor, expected in checks:
        assert_matches(run[tensor], expected, only_moves_data(tensor), f"{case} in {layout}")
    for _, tensor, _ in checks[::4]:
        assert_zero_padded(tensor, run[tensor])


@every_operator
def test_matches_pytorch(torch, operator):
    names_tried, answered = Counter(), []
    for turn, dtype in enumerate(DTYPES, sum(operator.name.encode())):
        if groups := answered_by_sample(torch, operator, dtype):
            for layout, hand in dealt(groups, turn, is_main_dtype=not answered).items():
                check_in_layout(hand, layout, names_tried)
            answered += (each for group in groups for each in group)
    for case, answers in answered:
        if answers.keys() - names_tried.keys():
            check_in_layout([(case, answers)], layouts_from(0)[0], names_tried)
    assert set(names_tried) == set(operator.aten_names)


@every_operator
def test_reference_matches_pytorch(torch, operator):
    answered = [(c, answers) for dtype in DTYPES for c in cases(operator, dtype) if (answers := c.pytorch(torch))]
    assert answered
    for case, answers in answered:
        expected = next(iter(answers.values()))
        for actual, wanted in zip(case.reference([e.dtype for e in expected]), expected, strict=True):
            assert_matches(actual, wanted, note=str(case))


@every_operator
def test_matches_reference(operator):
    """Needs no PyTorch. A sample that does not suit the array that it was given must be a clear error."""
    checked = 0
    for turn, dtype in enumerate(DTYPES, sum(operator.name.encode())):
        storage, packing, *_ = layouts_from(turn)[0]
        graph = vki.ComputeGraph(storage, packing)
        for case in cases(operator, dtype, [SHAPES[0], *SHAPES[2:4]]):
            try:
                tensors = case.record(graph, operator.aten_names[0], graph.constant)
            except vki.Error:
                continue
            for tensor, expected in zip(tensors, case.reference([t.dtype for t in tensors]), strict=True):
                assert_matches(tensor.numpy(), expected, note=str(case))
                checked += 1
        if checked:
            return
    pytest.fail("no sample could run")
