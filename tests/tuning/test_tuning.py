"""What-ifs and tuning. Where a winner matters the times are made up."""

import numpy as np
import pytest

import vkinteractive as vki
from vkinteractive.views.inspector import GraphInspector

DATA = np.random.default_rng(0).normal(size=(1, 8, 6, 5)).astype("float32")


def small(storage="texture3d", **layout):
    g = vki.ComputeGraph(storage)
    return g, g.input(DATA, name="x", **layout).neg().output("y")


def likes_cubes(dispatch):
    return 50 if dispatch.local_size == (4, 4, 4) else 100


def likes_flat_textures(dispatch):
    return 100 - 40 * all(value.layout.storage == "texture2d" for value in (dispatch.result,))


def test_what_ifs_change_nothing_until_applied_and_never_drop_precision(timed_by):
    timed_by(lambda dispatch: 1 if dispatch.result.dtype == "float16" else likes_cubes(dispatch))
    g, y = small()
    g.run()
    before = g.ir.revision, y.value, dict(y.ref.node.origin.choices)
    found = g.what_ifs(y)
    assert before == (g.ir.revision, y.value, y.ref.node.origin.choices)
    assert (found.trials[1].label, found.winner.label) == ("all in float16", "local size 4×4×4")
    found.apply()
    assert g.plan().dispatches[0].local_size == (4, 4, 4)
    np.testing.assert_array_equal(g.run()["y"], -DATA, strict=True)
    with pytest.raises(vki.Error, match="has changed"):
        found.apply()


def test_a_dtype_is_applied_when_asked_for(timed_by):
    timed_by(likes_cubes)
    g, y = small()
    g.run()
    next(trial for trial in g.what_ifs(y).trials if trial.kind == "dtype").apply()
    np.testing.assert_array_equal(g.run()["y"], -DATA.astype("float16"), strict=True)


def test_a_layout_is_judged_on_the_whole_plan(timed_by):
    def cost(dispatch):
        reads_buffer = any(not value.layout.is_texture and value.origin.label == "neg" for value in dispatch.reads)
        return 500 if reads_buffer else 100 if dispatch.result.layout.is_texture else 10

    timed_by(lambda dispatch: cost(dispatch) if dispatch.result.origin.label in ("neg", "abs") else 0)
    g = vki.ComputeGraph(fuse=False)
    middle = g.input(DATA).neg()
    middle.abs().output("y")
    found = g.what_ifs(middle)
    assert min(trial.node_us for trial in found.trials) == 10
    assert found.winner.kind == "current"


@pytest.mark.parametrize(
    "build",
    [
        lambda g, x: x.conv2d(g.constant(np.ones((4, 8, 3, 3))), padding=1),
        lambda g, x: x.conv2d(g.constant(np.ones((8, 1, 3, 3))), groups=8),
        lambda g, x: x.softmax(1),
        lambda g, x: x.permute(0, 1, 3, 2),
    ],
    ids=["tiles", "pixels", "teams", "local sizes"],
)
def test_every_workgroup_gives_the_same_result(build, timed_by):
    timed_by(lambda _: 1)

    def made():
        g = vki.ComputeGraph()
        y = build(g, g.input(DATA)).output("y")
        return g, [trial for trial in g.what_ifs(y).trials if trial.kind == "workgroup"]

    g, trials = made()
    expected, untuned = g.run()["y"], [d.constants for d in g.plan().dispatches]
    assert trials
    for number in range(len(trials)):
        g, trials = made()
        trials[number].apply()
        assert [d.constants for d in g.plan().dispatches] != untuned
        np.testing.assert_allclose(g.run()["y"], expected, rtol=1e-5, atol=1e-5)


def test_tuning_times_equal_work_once_and_still_resizes_without_compiling(timed_by, compiled):
    jobs = timed_by(likes_cubes)
    g = vki.ComputeGraph(fuse=False)
    y = g.input(DATA, name="x")
    for _ in range(30):
        y = y.neg()
    y.output("y")
    assert len(g.tune().changes) == 30
    assert len(jobs) < 30
    g.run()
    compiled.clear()
    np.testing.assert_array_equal(g.run(x=DATA[:, :5, :3])["y"], DATA[:, :5, :3])
    assert not compiled
    assert {dispatch.local_size for dispatch in g.plan().dispatches} == {(4, 4, 4)}


def test_a_gain_within_the_noise_is_not_kept(timed_by):
    timed_by(lambda dispatch: 90 if dispatch.local_size == (4, 4, 4) else 100, noise=0.3)
    assert not small()[0].tune().changes


def test_one_disturbed_timing_does_not_flatter_every_what_if(timed_by):
    timed = timed_by(lambda _: 100 if len(timed) > 1 else 900)
    graph, y = small()
    assert graph.what_ifs(y).trials[0].node_us == 100


def test_only_layouts_that_were_left_open_move(timed_by):
    timed_by(likes_flat_textures)
    (free, moved), (fixed, kept) = small("auto"), small("buffer")
    named = free.input(DATA, storage="buffer", packing="height", name="named")
    copy = named.to(storage="texture3d").output("copy")
    free.run()
    free.tune(), fixed.tune()
    assert [t.layout.storage for t in (moved, kept, named, copy)] == ["texture2d", "buffer", "buffer", "texture3d"]
    np.testing.assert_array_equal(moved.numpy(), -DATA)
    np.testing.assert_array_equal(free.run()["y"], -DATA)


def test_a_users_kernel_keeps_its_layouts(timed_by):
    timed_by(likes_flat_textures)
    g, y = small()
    source = """void main() {
      ivec3 pos = ivec3(gl_GlobalInvocationID);
      if (all(lessThan(pos, result_limits))) imageStore(result, pos, 2.0 * texelFetch(x, pos, 0));
    }"""
    z = vki.Kernel(source, inputs=["x"])(y).output("z")
    assert not g.tune(layouts=True).changes
    with pytest.raises(vki.Error, match="your own kernel"):
        g.what_ifs(z)


def test_the_same_graph_is_tuned_from_memory(timed_by, stored):
    jobs = timed_by(lambda dispatch: likes_cubes(dispatch) * likes_flat_textures(dispatch))
    first, second = small("auto")[0], small("auto")[0]
    changes = first.tune().changes
    jobs.clear()
    assert changes
    assert second.tune().changes == changes
    assert second.tune().is_remembered
    assert not jobs
    assert first.plan().dispatches[0].constants == second.plan().dispatches[0].constants
    stored.update(dict.fromkeys(stored, b"[[[99]]]"))
    assert not small("auto")[0].tune().is_remembered


def test_real_times_draw_a_roofline_and_an_empty_graph_is_left_alone():
    g, y = small()
    html = g.what_ifs(y.output("<b>"))._repr_html_()
    assert "GFLOP/s" in html
    assert "<b>" not in html
    g.tune()
    np.testing.assert_array_equal(g.run()["y"], -DATA)
    assert not vki.ComputeGraph().tune().changes


def test_the_panel_runs_what_ifs_and_applies_the_winner(timed_by):
    timed_by(likes_cubes)
    g, _ = small()
    inspector = GraphInspector(g)
    assert "Run what-ifs" in str(inspector.answer(["node", "y"]))
    assert "Run them again" in inspector.answer(["apply_what_if", "y"])["problem"]
    inspector.answer(["what_ifs", "y"])
    assert "Apply the winner" in str(inspector.answer(["node", "y"]))
    assert inspector.answer(["apply_what_if", "y"])["isNews"]
    assert g.plan().dispatches[0].local_size == (4, 4, 4)
