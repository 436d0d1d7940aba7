"""The pictures that end a cell, and the matplotlib figures."""

import gc
import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import vkinteractive as vki
from vkinteractive.views.folding import fold
from vkinteractive.views.graph_drawing import draw_graph
from vkinteractive.views.grids import element_grid, texel_grid
from vkinteractive.views.reader import Reader
from vkinteractive.views.scene import Group, Lines, Rect, Text
from vkinteractive.views.survey import Survey
from vkinteractive.views.text import text_width
from vkinteractive.views.timing_drawing import profile_scene

from .drawn import HOSTILE_NAMES, Html, figure_texts, still_texts, svg_texts


def flattened(shapes):
    for shape in shapes:
        yield from flattened(shape.shapes) if isinstance(shape, Group) else [shape]


def test_a_graph_shows_each_nodes_operator_shape_and_layout_and_outlines_what_is_fused(graph):
    for texts in (still_texts(graph), figure_texts(graph.plot())):
        assert {"x", "y", "upsample_nearest2d", "1×6×3×4", "float32 · texture3d · channels"} <= set(texts)
        assert "fused: dispatch 0" in texts
    graph.fuse = False
    assert "fused: dispatch 0" not in still_texts(graph)


def test_a_fallback_to_a_buffer_is_marked_with_its_reason(graph):
    tensor = graph.tensor("y").unsqueeze(0).output("five")
    for subject in (graph, tensor):
        assert "rank 5 is over the limit of 4" in " ".join(still_texts(subject))


@pytest.mark.parametrize("packing", ["width", "height", "channels"])
def test_a_texel_grid_has_every_lane_hatches_the_padding_and_outlines_the_marks(packing):
    layout = vki.Layout((3, 2, 3), packing=packing)
    texels = layout.pack(np.arange(100, 118, dtype="float32").reshape(3, 2, 3), padding=-7)
    shapes = list(flattened(texel_grid(layout, texels, [(0, 0, 0, 1)]).shapes))
    shown = [float(s.text) for s in shapes if isinstance(s, Text) and (s.text == "-7" or len(s.text) == 3)]
    assert shown == texels.ravel().tolist()
    assert sum(isinstance(s, Rect) and s.fill == "panel" for s in shapes) == layout.padding_lanes
    assert any(isinstance(s, Lines) and s.strokes for s in shapes)
    assert sum(isinstance(s, Rect) and s.stroke == "mark" for s in shapes) == 1


def test_a_large_texel_grid_shows_the_part_with_the_mark():
    layout = vki.Layout((40, 50, 60))
    texels = layout.pack(np.zeros(layout.shape, "float32"))
    texels[7, 33, 44, 2] = 4321
    shapes = flattened(texel_grid(layout, texels, [(44, 33, 7, 2)]).shapes)
    assert "4321" in [shape.text for shape in shapes if isinstance(shape, Text)]


def test_a_tensor_shows_its_range_and_its_nans_but_counts_no_padding():
    tensor = vki.ComputeGraph().input([[4.0, np.nan, 9.0], [np.inf, 5.0, 6.0]])
    assert {"finite min 4", "finite max 9", "1 NaN, the first at [0, 1]", "1 infinite"} <= set(still_texts(tensor))


def test_a_tensor_of_nans_has_no_range():
    texts = still_texts(vki.ComputeGraph().input([np.nan, np.nan]))
    assert "No finite values." in texts
    assert "min 0" not in texts


def test_a_nan_in_a_picture_is_not_black_and_a_small_picture_is_not_blurred():
    data = np.zeros((3, 16, 16), "float32")
    data[1, 2, 3] = np.nan
    x = vki.ComputeGraph().input(data)
    pixels = Reader(x.graph).read(x.value).picture(100)
    assert np.argwhere(pixels.any(-1)).tolist() == [[2, 3]]
    assert "pixelated" in x._repr_html_()


def test_a_part_of_the_elements_says_what_it_is():
    assert "Showing 8 of 60 columns, 8 of 40 rows." in still_texts(vki.Layout((40, 60)))
    assert not any("across" in text for text in still_texts(vki.Layout((100,))))


def test_the_captions_of_narrow_planes_do_not_overlap():
    first, second, *_ = element_grid(vki.Layout((2, 2, 2, 2, 1, 1), "buffer")).shapes[0].shapes
    caption = first.shapes[0]
    assert first.x + caption.x + caption.size * text_width(caption.text) <= second.x


@pytest.mark.parametrize("name", ["W" * 40, "ATTENTION_WEIGHTS_NORMALISED", "注意力" * 8])
def test_a_name_in_wide_letters_stays_in_its_box_and_off_its_bar(name):
    graph = vki.ComputeGraph()
    graph.input([1.0]).relu().output(name)
    survey, letter = Survey(graph), 0.66 if "_" in name else 0.94
    for scene, room in (draw_graph(survey, fold(survey, 1), {}).scene, 210), (profile_scene(graph.profile(1)), 132):
        # The timeline and the memory chart, at x = 5, have the width of the chart.
        texts = [s for s in flattened(scene.shapes) if isinstance(s, Text) and name[:2] in s.text[:2] and s.x != 5]
        assert texts
        assert all(len(text.text) * text.size * letter <= room for text in texts)


def test_no_edge_runs_through_the_caption_of_a_fused_group():
    graph = vki.ComputeGraph()
    x = graph.input([1.0], name="x")
    x.neg().relu().output("y"), x.abs().exp().output("z")
    survey = Survey(graph)
    scene, frames, _ = draw_graph(survey, fold(survey, 1), {})
    captions = [s for s in scene.shapes if isinstance(s, Text)]
    assert {(caption.x < frames[0].x, caption.anchor) for caption in captions} == {(True, "start"), (False, "end")}


def test_a_wide_graph_scrolls_rather_than_shrink(graph):
    assert "min-width" not in graph._repr_html_()
    for number in range(8):
        graph.tensor("x").neg().output(f"y{number}")
    assert "min-width" in graph._repr_html_()


def test_a_profile_shows_each_node_the_plan_and_whose_times_they_are(graph):
    profile = graph.profile(3)
    texts = still_texts(profile)
    assert {"permute", "y", "upload", "submit", "download", "Memory"} <= set(texts)
    assert any("Software driver" in text for text in texts) == graph.device.is_software
    graph.tensor("y").relu().output("z")
    assert {"Compared", "only now"} <= set(figure_texts(graph.profile(3).plot(baseline=profile)))


def test_bars_of_nodes_and_of_dispatches_share_a_scale(graph):
    profile = graph.profile(1)
    slow = replace(profile.nodes[0], gpu_us=1000.0, samples_us=(10.0, 1000.0, 9000.0))
    quick = replace(profile.dispatches[0], gpu_us=100.0, samples_us=(100.0,))
    shapes = flattened(profile_scene(replace(profile, nodes=(slow,), dispatches=(quick,))).shapes)
    node, dispatch, *_ = (shape.width for shape in shapes if isinstance(shape, Rect) and shape.height == 12)
    assert node == pytest.approx(10 * dispatch)


@pytest.mark.parametrize("name", HOSTILE_NAMES)
def test_a_name_stays_text(name):
    graph = vki.ComputeGraph()
    tensor = graph.input([1.0, 2.0]).relu().output(name)
    for subject in (graph, tensor, graph.profile(1)):
        html = Html(subject._repr_html_())
        assert "script" not in html.tags
        assert name in "".join(html.texts)
        assert name in svg_texts(html.svgs[0])
        figure = subject.plot()
        figure.savefig(io.BytesIO(), format="png", dpi=20)
        assert name in figure_texts(figure)


@pytest.mark.parametrize("storage", ["texture3d", "texture2d", "buffer"])
@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (1,), (300,), (2, 1, 3, 2, 5)])
def test_shapes_at_the_edges_draw(shape, storage):
    graph = vki.ComputeGraph(storage)
    tensor = graph.input(np.full(shape, 77, "int32")).clone().output("t")
    assert ("77" if tensor.layout.numel else "empty") in still_texts(tensor)
    assert "Texels" in still_texts(tensor.layout)
    assert "t" in still_texts(graph)


def test_an_empty_graph_and_its_profile_draw():
    graph = vki.ComputeGraph()
    assert "An empty graph" in still_texts(graph)
    assert "An empty graph" in figure_texts(graph.plot())
    assert "nothing to time" in still_texts(graph.profile(1))[0]


def test_an_input_with_no_value_draws_its_layout():
    tensor = vki.ComputeGraph().input((2, 3), name="x").relu()
    assert "has no value yet" in " ".join(still_texts(tensor))


def test_a_node_that_no_longer_fits_is_drawn_as_such(graph):
    left_behind = graph.tensor("x").view(36).relu()
    graph.run(x=np.ones((1, 6, 2, 4), "float32"))
    assert still_texts(graph).count("▲ does not fit the current sizes") == 2
    assert "do not fill shape" in " ".join(still_texts(left_behind))


def test_drawing_keeps_no_node_alive(graph):
    extra = graph.tensor("y").relu()
    still_texts(graph), still_texts(extra)
    explorer = graph.explore()
    explorer.selected = extra
    del extra
    gc.collect()
    assert [node.origin.name for node in graph.ir.nodes] == ["x", "permute", "y"]


def test_still_output_stays_under_200_kb():
    graph = vki.ComputeGraph()
    noise = graph.input(np.random.default_rng(0).random((2, 3, 400, 400), "float32"))
    hollow = graph.input(np.full((12, 1, 4, 6), -1.2345e-7, "float32"), name="'" * 100_000)
    chain = graph.input(np.ones((1, 1, 1, 1, 2), "float32"))
    links = [chain := chain.unsqueeze(0).squeeze(0).output("&" * 300 + str(n)) for n in range(500)]
    for subject in (graph, noise, hollow, links[0], hollow.layout, vki.Layout((9000, 9000, 90), "buffer")):
        assert len(subject._repr_html_().encode()) < 200_000


def test_a_layout_draws_with_no_device():
    code = "import sys, vkinteractive as vki; lay = vki.Layout((2, 3)); lay._repr_html_(); lay.widget(); "
    subprocess.run([sys.executable, "-c", code + "assert 'vulkan' not in sys.modules"], check=True)


@pytest.mark.parametrize("numbers", [1, 2, 20, 36, 48, 256])
def test_whole_numbers_spread_evenly_give_a_flat_histogram(numbers):
    x = vki.ComputeGraph().input(np.arange(numbers, dtype="float32") - 7)
    histogram = Reader(x.graph).read(x.value).summary.histogram
    assert (len(set(histogram)), sum(histogram)) == (1, numbers)


def test_one_run_has_no_median(graph):
    assert any(text.startswith("One run;") for text in still_texts(graph.profile(1)))


def test_a_view_names_its_options(graph):
    with pytest.raises(vki.Error, match="Did you mean 'theme'"):
        graph.plot(them="dark")
    with pytest.raises(vki.Error, match="takes no options"):
        graph.tensor("y").widget(theme="dark")
