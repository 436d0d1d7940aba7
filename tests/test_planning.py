"""Fusion, barriers and memory, as the plan shows them."""

import numpy as np
import pytest

import vkinteractive as vki
from vkinteractive.ir.graph import Graph
from vkinteractive.ir.nodes import Ref
from vkinteractive.ir.placement import Placement
from vkinteractive.ops import find
from vkinteractive.planning import make_plan

from .helpers import LAYOUTS, assert_matches, gpu_limits, sample, watched_limits


def chain(x, length):
    for _ in range(length):
        x = x.neg()
    return x


@pytest.mark.parametrize(("fuse", "dispatches"), [(True, 1), (False, 6)])
def test_pointwise_operators_fuse_with_moves_and_layout_changes(fuse, dispatches):
    graph = vki.ComputeGraph(fuse=fuse)
    x = graph.input((1, 3, 5, 7))
    x.relu().permute(0, 1, 3, 2).clone().upsample_nearest2d(scale_factors=2).to(storage="buffer").exp().output("y")
    assert len(graph.plan().dispatches) == dispatches


def test_a_result_that_is_read_at_two_positions_is_computed_once():
    graph = vki.ComputeGraph()
    shared = graph.input((4, 4)).exp()
    (shared + shared.permute(1, 0)).output("y")
    assert [d.kernel for d in graph.plan().dispatches] == ["exp_texture3d_float32", "permute_add_texture3d_float32"]


def test_only_what_outputs_need_is_planned():
    graph = vki.ComputeGraph()
    x = graph.input((4,))
    unused = x.exp() + graph.constant(np.ones(4))
    x.neg().output("y")
    plan = graph.plan()
    assert (len(plan.dispatches), plan.sources) == (1, (x.value,))
    assert unused.value not in plan.lifetimes


def test_barriers_stand_only_between_dependent_dispatches():
    graph = vki.ComputeGraph(fuse=False)
    x = graph.input((4,))
    left, right = x.exp(), x.sin()
    (left + right).neg().output("y")
    kinds = [{hazard.kind for hazard in dispatch.barriers} for dispatch in graph.plan().dispatches]
    assert kinds == [set(), set(), {"read after write"}, {"read after write", "write after read"}]


def test_a_long_chain_takes_two_slots():
    graph = vki.ComputeGraph(fuse=False)
    y = chain(graph.input(sample((8, 8))), 51).output("y")
    plan = graph.plan()
    assert plan.activation_bytes == plan.peak_live_bytes == 2 * y.layout.nbytes
    assert_matches(graph.run()["y"], -sample((8, 8)), exact=True)


def test_textures_and_buffers_share_a_slot_run_after_run():
    graph = vki.ComputeGraph(fuse=False, limits=watched_limits())
    y = graph.input((2, 3, 5, 7), name="x")
    for storage, packing in LAYOUTS:
        y = y.to(storage=storage, packing=packing)
    y.output("y")
    assert len(graph.plan().slot_bytes) == 2
    for seed in range(3):
        assert_matches(graph.run(x=sample(y.shape, seed=seed))["y"], sample(y.shape, seed=seed), exact=True)


def test_thousands_of_nodes():
    graph = vki.ComputeGraph()
    chain(graph.input([2.0]), 3001).output("y")
    assert graph.run()["y"].tolist() == [-2]


def test_fusion_stays_within_the_least_bindings():
    graph = vki.ComputeGraph("buffer", limits=vki.Limits())
    sum(graph.input([float(number)]) for number in range(20)).output("y")
    assert max(len(dispatch.reads) for dispatch in graph.plan().dispatches) == 3
    assert graph.run()["y"].tolist() == [190]


def test_planning_needs_no_device():
    graph = Graph(vki.Limits(), Placement("texture3d", "channels", (0, 1, 2, 2)))
    ones = graph.add("aten.ones.default", "ones", find("aten.ones.default"), ((1, 3, 300, 300),))
    (dispatch,) = make_plan([graph.value(Ref(ones))], vki.Limits()).dispatches
    assert (dispatch.kernel, dispatch.local_size) == ("ones_buffer_float32", (128, 1, 1))


def test_what_depends_on_constants_alone_is_computed_once():
    graph = vki.ComputeGraph()
    scale = graph.constant([4.0, 9.0]).sqrt()
    (graph.input([1.0, 2.0], name="x") * scale).output("y")
    plan = graph.plan()
    assert [origin.label for origin in plan.dispatches[0].origins] == ["mul"]
    assert scale.value in plan.sources
    assert graph.run()["y"].tolist() == [2, 6]
    assert graph.run(x=[5])["y"].tolist() == [10, 15]


def test_a_view_of_a_row_major_buffer_takes_no_dispatch():
    graph = vki.ComputeGraph("buffer", "width", limits=watched_limits())
    viewed = graph.input(sample((2, 12))).view(6, 4)
    viewed.neg().output("y")
    viewed.abs().output("z")
    assert (len(graph.plan().dispatches), list(graph.plan().aliases)) == (2, [viewed.value])
    assert_matches(graph.run()["y"], -sample((2, 12)).reshape(6, 4), exact=True)


@pytest.mark.parametrize(("storage", "packing"), LAYOUTS[::2])
def test_an_invocation_that_transposes_owns_a_square(storage, packing):
    graph = vki.ComputeGraph(storage, packing, limits=gpu_limits())
    y = graph.input((2, 5, 6, 9)).permute(0, 3, 1, 2).output("y")
    (dispatch,) = graph.plan().dispatches
    owners, counts = np.unique(
        [dispatch.invocation_of(index) for index in np.ndindex(y.shape)], axis=0, return_counts=True
    )
    assert counts.max() == (4 if dispatch.walk.across is None else 16)
    assert (owners < np.multiply(dispatch.workgroups, dispatch.local_size)).all()


def test_small_buffers_sit_side_by_side_in_a_large_slot():
    graph = vki.ComputeGraph("buffer", fuse=False, limits=watched_limits())
    data = sample((8, 4096))
    large = graph.input(data).neg().neg()
    rows = [large[row].abs() for row in range(4)]
    (rows[0] + rows[1] + rows[2] + rows[3]).output("y")
    plan = graph.plan()
    assert plan.activation_bytes == plan.peak_live_bytes
    assert any(lifetime.offset for lifetime in plan.lifetimes.values())
    for _ in range(2):
        assert_matches(graph.run()["y"], np.abs(data[:4]).sum(0))
