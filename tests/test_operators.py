"""Every operator's own samples, over layouts, dtypes and awkward shapes."""

import itertools

import pytest

import vkinteractive as vki
from vkinteractive.ir.values import Formula, needed_for
from vkinteractive.layout import PACKINGS, STORAGES
from vkinteractive.ops import OPERATORS

from .helpers import AXIS_MAPS, DTYPES, LAYOUTS, assert_matches, assert_zero_padded
from .operator_cases import SHAPES, cases

every_operator = pytest.mark.parametrize("operator", OPERATORS, ids=lambda operator: operator.name)


def layouts_for(operator, dtype):
    """float32 takes all nine and an axis map; each other dtype takes the storages, with packings in turn."""
    turn = sum(f"{operator.name} {dtype}".encode())
    if dtype == "float32":
        mapped = (STORAGES[turn % 2], PACKINGS[turn % 3], AXIS_MAPS[turn % len(AXIS_MAPS)])
        return [*((*layout, None) for layout in LAYOUTS), mapped]
    return [(storage, PACKINGS[(turn + step) % 3], None) for step, storage in enumerate(STORAGES)]


def only_moves_data(tensor):
    recipes = [value.recipe for value in needed_for([tensor.value]) if not value.is_source]
    return all(isinstance(recipe, Formula) and recipe.exact for recipe in recipes)


@every_operator
def test_matches_pytorch(torch, operator):
    names_tried = set()
    for dtype in DTYPES:
        answered = [(case, answers) for case in cases(operator, dtype) if (answers := case.pytorch(torch))]
        for turn, (storage, packing, axis_map) in enumerate(layouts_for(operator, dtype) if answered else []):
            graph = vki.ComputeGraph(storage, packing, fuse=False)

            def make_tensor(array, graph=graph, axis_map=axis_map):
                return graph.input(array).to(axis_map=axis_map) if axis_map else graph.input(array)

            checks = []
            for number, (case, answers) in enumerate(answered):
                aten_name = list(answers)[(turn + number) % len(answers)]
                names_tried.add(aten_name)
                tensors = case.record(graph, aten_name, make_tensor)
                checks += [(case, t.output(), e) for t, e in zip(tensors, answers[aten_name], strict=True)]
            run = graph.run()
            for case, tensor, expected in checks:
                note = f"{case} in {storage}, {packing}, {axis_map}"
                assert_matches(run[tensor], expected, only_moves_data(tensor), note)
            for _, tensor, _ in checks[turn % 4 :: 4]:
                assert_zero_padded(tensor, run[tensor])
    assert names_tried == set(operator.aten_names)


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
    for dtype, (storage, packing) in zip(DTYPES[::2], itertools.islice(LAYOUTS, 2, None, 3), strict=True):
        graph = vki.ComputeGraph(storage, packing)
        for case in cases(operator, dtype, [SHAPES[0], *SHAPES[2:5]]):
            try:
                tensors = case.record(graph, operator.aten_names[0], graph.constant)
            except vki.Error:
                continue
            for tensor, expected in zip(tensors, case.reference([t.dtype for t in tensors]), strict=True):
                assert_matches(tensor.numpy(), expected, note=str(case))
                checked += 1
    assert checked
