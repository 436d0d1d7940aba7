"""What a profile holds. How long things take is for the benchmarks."""

import json

import pytest

import vkinteractive as vki

from .helpers import limits, sample


@pytest.fixture
def graph():
    graph = vki.ComputeGraph()
    x = graph.input(sample((1, 3, 40, 50)), name="x")
    x.permute(0, 1, 3, 2).upsample_nearest2d(scale_factors=2).relu().output('"y" <b>')
    return graph


def test_nodes_alone_and_the_optimised_plan(graph):
    profile = graph.profile(repeats=3)
    assert [(node.op.split(".")[1], node.bytes) for node in profile.nodes] == [
        ("permute", 48_000),
        ("upsample_nearest2d", 120_000),
        ("relu", 192_000),
    ]
    (fused,) = profile.dispatches
    assert (fused.nodes, fused.bytes) == (tuple(node.name for node in profile.nodes), 120_000)
    assert profile.total_us == pytest.approx(fused.gpu_us)
    for timing in (*profile.nodes, fused):
        assert timing.gpu_us == sorted(timing.samples_us)[1] > 0
        assert timing.gb_per_s == pytest.approx(timing.bytes / timing.gpu_us / 1000)


def test_a_profile_leaves_the_results_alone(graph):
    before = graph.run()[0]
    graph.profile(repeats=1)
    assert (graph.run()[0] == before).all()


def test_the_trace_is_chromes_format(graph, tmp_path):
    profile = graph.profile(repeats=1)
    profile.save_trace(tmp_path / "run.json")
    events = [event for event in json.loads((tmp_path / "run.json").read_text())["traceEvents"] if event["ph"] == "X"]
    assert [(e["name"], e["dur"]) for e in events] == [
        (t.name, t.gpu_us) for t in (*profile.dispatches, *profile.nodes)
    ]
    assert events[0]["name"] == '"y" <b>'
    with pytest.raises(vki.Error, match="cannot write"):
        profile.save_trace(tmp_path / "missing" / "run.json")


def test_an_empty_graph_and_an_empty_tensor():
    graph = vki.ComputeGraph()
    assert (graph.profile().nodes, graph.profile().total_us) == ((), 0)
    graph.zeros((0, 3)).output("y")
    assert graph.profile().nodes[0].gb_per_s == 0


def test_a_device_without_timestamps():
    graph = vki.ComputeGraph(limits=limits(timestamp_bits=0))
    graph.ones(1).output("y")
    with pytest.raises(vki.Error, match="no timestamps"):
        graph.profile()
    assert graph.run()["y"].tolist() == [1]
