"""The tools that look at a whole graph."""

import numpy as np
import pytest

import vkinteractive as vki
from vkinteractive.debug import first_departure, first_nan, float16_drift
from vkinteractive.runtime.session import Session

from ..helpers import sample

DATA = sample((2, 3, 4, 5))


def chain(data=DATA, **options):
    graph = vki.ComputeGraph(**options)
    graph.input(data, name="x").relu().permute(0, 1, 3, 2).exp().output("y")
    return graph


@pytest.mark.parametrize("storage", ["texture3d", "buffer", "auto"])
def test_right_graph_has_no_departure(storage):
    comparison = first_departure(chain(storage=storage))
    assert comparison.ok, comparison
    assert [row.name for row in comparison.rows] == ["relu", "permute", "y"]


def test_expected_values_replace_the_references():
    comparison = first_departure(chain(), {"relu": np.abs(DATA), "permute": DATA})
    assert comparison.first.name == "relu"
    assert "its shape is (2, 3, 5, 4)" in comparison.rows[1].message
    assert "1 more not compared" in str(comparison)
    with pytest.raises(vki.Error, match="Did you mean 'relu'"):
        first_departure(chain(), {"rellu": DATA})


def test_one_run_serves_all_nodes(monkeypatch):
    graph = vki.ComputeGraph()
    tensor = graph.input(DATA)
    for _ in range(30):
        tensor = tensor.neg()
    runs, execute = [], Session.execute
    monkeypatch.setattr(Session, "execute", lambda *args: (runs.append(1), execute(*args)))
    assert len(first_departure(graph).rows) == 30
    assert len(runs) == 1


def test_first_nan_names_the_node_that_made_it():
    graph = vki.ComputeGraph()
    graph.input(DATA).neg().sqrt().relu().output("y")
    comparison = first_nan(graph)
    assert comparison.first.name == "sqrt"
    assert f"'neg' runs from {(-DATA).min():g}" in comparison.first.message
    assert first_nan(chain()).ok


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_float16_drift_finds_an_overflow(dtype):
    assert float16_drift(chain(DATA.astype(dtype) / 4)).ok
    graph = chain(DATA.astype(dtype) * 4)
    before = graph.run()["y"]
    comparison = float16_drift(graph)
    assert comparison.first.name == "y"
    assert "is inf" in comparison.first.message
    np.testing.assert_array_equal(graph.run()["y"], before)
