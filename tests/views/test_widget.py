"""The explorer as Python sees it."""

import gc
import weakref

import ipywidgets
import numpy as np
import pytest

import vkinteractive as vki


def test_the_selection_can_be_read_set_observed_and_linked(graph):
    explorer, alone, seen = graph.explore(), graph.tensor("y").widget(), []
    ipywidgets.HBox([explorer, alone, graph.widget(), graph.profile(1).widget(), vki.Layout((3,)).widget()])
    ipywidgets.link((explorer, "selected"), (alone, "selected"))
    explorer.observe(lambda change: seen.append(change.new), "selected")
    assert explorer.selected == "y"
    explorer.element = [0, -1, 0, 0]
    assert explorer.element == (0, 5, 0, 0)
    explorer.selected = graph.tensor("x")
    assert (seen, alone.selected, explorer.element) == (["x"], "x", None)


def test_a_bad_selection_is_refused_and_changes_nothing(graph):
    explorer = graph.explore()
    with pytest.raises(vki.Error, match="Did you mean 'permute'"):
        explorer.selected = "permut"
    with pytest.raises(vki.Error, match="another graph"):
        explorer.selected = vki.ComputeGraph().ones((1,))
    with pytest.raises(vki.Error, match="outside shape"):
        explorer.element = (0, 6, 0, 0)
    with pytest.raises(vki.Error, match="Did you mean 'timing'"):
        graph.explore(panes=["time"])
    assert (explorer.selected, explorer.element) == ("y", None)


def test_the_selection_follows_a_rerun_cell_a_rename_and_a_resize(graph):
    explorer = graph.explore()
    explorer.element = (0, 5, 2, 3)
    graph.tensor("x").permute(0, 1, 3, 2).upsample_nearest2d(scale_factors=2).output("y")
    explorer.refresh()
    assert (explorer.selected, explorer.element) == ("y", (0, 5, 2, 3))
    graph.run(x=np.ones((1, 2, 2, 3), "float32"))
    explorer.refresh()
    assert (explorer.selected, explorer.element) == ("y", None)
    explorer.selected = later = graph.tensor("y").relu()
    later.output("z")
    explorer.refresh()
    assert explorer.selected == "z"


def test_a_closed_explorer_lets_go_of_its_graph():
    graph = vki.ComputeGraph()
    explorer, held = graph.input([1.0]).relu().widget(), weakref.ref(graph)
    del graph
    assert explorer.selected == "relu"
    explorer.close()
    gc.collect()
    assert held() is None
