"""What Python tells the panes."""

import base64
import itertools
import json

import numpy as np
import pytest

import vkinteractive as vki
from tests.helpers import LAYOUTS
from vkinteractive import tuning
from vkinteractive.tuning import WhatIf, WhatIfs
from vkinteractive.views import what_ifs
from vkinteractive.views.inspector import GraphInspector
from vkinteractive.views.reader import Reader
from vkinteractive.views.scene import Scene

from .drawn import Html


def ask(graph, *question):
    return json.loads(json.dumps(GraphInspector(graph).answer(question), allow_nan=False))


def values_of(window):
    return np.frombuffer(base64.b64decode(window["data"]), window["dtype"])


def panel(graph, name):
    return {section["title"]: "".join(Html(section["html"]).texts) for section in ask(graph, "node", name)["sections"]}


def test_a_node_shows_its_line_and_the_dispatch_that_really_runs(graph):
    sections, (dispatch,) = panel(graph, "permute"), graph.plan().dispatches
    assert "x.permute(0, 1, 3, 2).upsample_nearest2d" in sections["Node"]
    assert "Fused away" in sections["Node"]
    assert dispatch.kernel in sections["Dispatch 0"]
    assert f"{dispatch.idle_invocations} of" in sections["Dispatch 0"]
    assert sections["GLSL"].strip() == dispatch.shader.source.strip()
    assert "result_layout0x22210" in sections["Specialization constants"]
    assert "result_sizes(4, 3, 6, 1)" in sections["Parameters"]
    assert "resultstorage imagewritey" in sections["Bindings"]


def test_a_node_with_several_results_says_which_is_the_output(graph):
    first, second = graph.tensor("x").split(3, 1)
    first.output("head"), second.output("<tail>")
    assert "head is split[0]<tail> is split[1]" in panel(graph, "split")["Node"]
    assert "In dispatches 1, 2." in panel(graph, "split")["Node"]


def test_what_ifs_explain_their_verdict_and_say_what_was_applied(graph, monkeypatch):
    change = graph, graph.ir.revision, {}
    trials = [WhatIf("layout", f"<{us}>", us, us, 1, 0, change) for us in (1000, 500, 998)]
    monkeypatch.setattr(tuning, "what_ifs", lambda *_, **__: WhatIfs("y", tuple(trials), trials[2], {}, "any", True))
    monkeypatch.setattr(what_ifs, "roofline_scene", lambda found: Scene())
    inspector = GraphInspector(graph)
    html = inspector.answer(["what_ifs", "y"])["html"]
    assert "saves only 2 µs. Rows that look faster have not won" in html
    inspector.answer(["apply_what_if", "y"])
    assert "Applied: &lt;998&gt;." in str(inspector.answer(["node", "y"]))
    assert "Run them again" in inspector.answer(["apply_what_if", "y"])["problem"]


def test_a_barrier_is_given_with_its_reason(graph):
    graph.fuse = False
    assert "read after write of permute: waits for dispatch 0" in panel(graph, "y")["Dispatch 1"]


MOVES = {
    "permute": lambda x: x.permute(3, 0, 2, 1),
    "upsample": lambda x: x.upsample_nearest2d(scale_factors=1.7),
    "view": lambda x: x.view(-1, 4),
    "to": lambda x: x.to(storage="buffer"),
    "expand": lambda x: x.expand(2, 6, 2, 3),
    "cat": lambda x: x.graph.call("aten.cat.default", [x, x], 2),
    "index_select": lambda x: x.index_select(1, x.graph.constant([5, 0, 3])),
    "split": lambda x: x.split(4, 1)[1],
}


@pytest.mark.parametrize("move", MOVES.values(), ids=MOVES)
def test_each_element_is_traced_to_the_one_that_it_equals(graph, move):
    result, inspector = move(graph.tensor("x")), GraphInspector(graph)
    source = graph.tensor("x").numpy()
    for index, value in np.ndenumerate(result.numpy()):
        (found,) = dict(inspector.answer(["trace", result.name, index])["sources"])["x"]
        assert source[found] == value


def test_a_trace_names_the_invocation_or_says_why_it_cannot(graph):
    assert "invocation (3, 1, 1)" in ask(graph, "trace", "y", [0, 4, 1, 3])["text"]
    assert "No dispatch of a run stores" in ask(graph, "trace", "permute", [0, 0, 0, 0])["text"]
    assert "uploaded" in ask(graph, "trace", "x", [0, 0, 0, 0])["text"]
    total = graph.tensor("x").softmax(1)
    assert "decides which elements it reads" in ask(graph, "trace", total.name, [0, 0, 0, 0])["text"]


@pytest.mark.parametrize(("storage", "packing"), LAYOUTS)
def test_another_layout_is_read_from_the_device_and_leaves_the_graph_alone(graph, storage, packing):
    revision = graph.ir.revision
    answer = ask(graph, "tensor", "y", {"storage": storage, "packing": packing})
    assert graph.ir.revision == revision
    copy = graph.tensor("y").to(storage=storage, packing=packing)
    assert tuple(answer["layout"]["extents"]) == copy.layout.extents
    assert set(values_of(answer["windows"]["texels"][0])) == set(copy.texels().ravel())


def test_a_large_tensor_sends_an_overview_and_then_only_what_is_asked_for():
    graph = vki.ComputeGraph()
    data = np.arange(2**21, dtype="float32").reshape(1, 1024, 2048)
    data[0, 1000, 77] = np.nan
    graph.input(data, name="x", packing="width")
    answer = ask(graph, "tensor", "x", None)
    assert len(json.dumps(answer)) < 1_000_000
    assert answer["summary"]["nan_indices"] == [[0, 1000, 77]]
    assert (answer["summary"]["low"], answer["summary"]["high"]) == (0, 2**21 - 1)
    window = ask(graph, "window", "x", None, "elements", 500, 600, 3, 2, 1)
    np.testing.assert_array_equal(values_of(window), data[0, 600:602, 500:503].ravel())
    assert "at most" in ask(graph, "window", "x", None, "elements", 0, 0, 2048, 1024, 1)["problem"]


def test_the_nine_layouts_say_what_fits():
    graph = vki.ComputeGraph()
    graph.input((1, 3, 300, 8), name="x")
    nine = {(row["storage"], row["packing"]): row for row in ask(graph, "tensor", "x", None)["nine"]}
    assert len(nine) == 9
    assert (nine["texture3d", "channels"]["padding"], nine["texture3d", "channels"]["device"]) == (0.25, None)
    assert "over the device's texture3d limit of 256" in nine["texture3d", "channels"]["smallest"]
    assert nine["texture3d", "height"]["smallest"] is None


def model_like(blocks):
    """Blocks of a weight and three nodes, with module paths as an imported model has."""
    graph = vki.ComputeGraph()
    x = graph.input([1.0, 2.0], name="x")
    for block in range(blocks):
        scaled = x.mul(graph.constant([1.0, 1.0], name=f"weight{block}"))
        active = scaled.relu()
        x = x.add(active)
        for tensor, path in ((scaled, ".scale"), (active, ".act"), (x, "")):
            tensor.ref.node.origin.module = f"stage{block // 10}.{block % 10}{path}"
    x.output("y")
    return graph


def test_modules_fold_and_open_and_weights_are_not_drawn():
    graph = model_like(60)
    first = ask(graph, "drawing", None, [])
    assert [box["module"] for box in first["boxes"]] == [None, *(f"stage{n}" for n in range(6))]
    assert sum(len(box["nodes"]) for box in first["boxes"]) == len(graph.ir.nodes)
    opened = ask(graph, "drawing", 1, ["stage2"])
    assert len(opened["boxes"]) == 16
    everything = ask(graph, "drawing", first["deepest"], [])
    assert len(everything["boxes"]) == 181
    assert not any(">weight" in markup for _, _, markup in everything["bands"])


def test_boxes_do_not_overlap_and_edges_run_down():
    graph = model_like(4)
    unconnected = [graph.ones((2,)) for _ in range(5)], graph.zeros((2,)).relu()
    answer = ask(graph, "drawing", 9, [])
    frames = [box["frame"] for box in answer["boxes"]]
    assert len(frames) == 17 + len(unconnected[0]) + 2
    for (x, y, width, height), (other_x, other_y, _, _) in itertools.permutations(frames, 2):
        assert not (abs(x - other_x) < width and y <= other_y < y + height)
    assert len(answer["edges"]) == 21
    assert all(frames[source][1] < frames[target][1] for source, target in answer["edges"])


def test_a_tensor_deep_in_a_long_fused_chain_is_read_with_the_shaders_that_exist():
    graph = vki.ComputeGraph()
    chain = [graph.input(np.arange(6, dtype="int32"), name="x")]
    for _ in range(300):
        chain.append(chain[-1].add(1))
    chain[-1].output("y")
    run = graph.plan()
    plan = Reader(graph, run).plan(chain[290].value)
    fused = [dispatch.shader.source for dispatch in plan.dispatches if len(dispatch.origins) > 1]
    assert fused
    assert set(fused) <= {dispatch.shader.source for dispatch in run.dispatches}
    (window,) = ask(graph, "tensor", chain[290].name, None)["windows"]["elements"]
    assert values_of(window).tolist() == [*range(290, 296)]


@pytest.mark.parametrize("storage", ["texture3d", "buffer"])
def test_tensors_of_a_long_graph_start_from_those_read_before_until_the_input_changes(storage, monkeypatch):
    graph = vki.ComputeGraph(storage)
    chain = [graph.input(np.arange(6, dtype="int32"), name="x")]
    for step in range(200):
        chain.append(chain[-1].add(1).view((6,) if step % 2 else (1, 6)) if step % 25 == 0 else chain[-1].add(1))
    chain[-1].output("y")
    inspector, dispatched, execute = GraphInspector(graph), [], graph.session.execute
    monkeypatch.setattr(
        graph.session, "execute", lambda run: (dispatched.append(len(run.plan.dispatches)), execute(run))
    )

    def first_element(step):
        return inspector.reading(chain[step].value).texels[0, 0, 0, 0]

    steps = [190, 191, 189, 40, 151, 126, 199, 120]
    assert list(map(first_element, steps)) == steps
    assert dispatched[1:3] == [1, 0]
    graph.input(np.arange(6, dtype="int32") + 1000, name="x")
    assert inspector.catch_up()
    assert first_element(191) == 1191
