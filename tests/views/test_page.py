"""The saved page and the panes' script, in a browser with no kernel."""

import itertools
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import vkinteractive as vki
from tests.helpers import AXIS_MAPS, LAYOUTS
from vkinteractive.views import assets
from vkinteractive.views.sheets import Sheet
from vkinteractive.views.tensor_data import layout_data
from vkinteractive.views.text import number

from .browser import lane, lanes_of, lanes_on_screen, node_box
from .drawn import HOSTILE_NAMES, svg_texts
from .test_inspector import model_like

pytestmark = pytest.mark.large_download


@pytest.fixture
def show(page, tmp_path):
    def show(graph):
        graph.save_html(tmp_path / "page.html")
        page.goto((tmp_path / "page.html").as_uri())
        page.wait_for_selector('.vki-layout[aria-busy="false"]')

    return show


def evaluate(page, module, body, argument):
    return page.evaluate(f"(given) => {{ {assets.script(module).replace('export ', '')}; return {body}; }}", argument)


def test_the_script_finds_the_lanes_that_python_does(page):
    shapes = [(), (5,), (37,), (3, 5), (5, 2, 3), (2, 5, 3, 2)]
    layouts = [vki.Layout(shape, *layout) for shape in shapes for layout in LAYOUTS]
    layouts += [vki.Layout(shapes[-1], *layout, axis_map) for layout in LAYOUTS[:6] for axis_map in AXIS_MAPS]
    layouts += [vki.Layout((2, 1, 3, 2, 3), *layout) for layout in LAYOUTS[6:]]
    cases = [(layout, list(np.ndindex(layout.shape)), list(np.ndindex(*layout.extents, 4))) for layout in layouts]
    body = """JSON.stringify(JSON.parse(given).map(([layout, indices, places]) => [
        indices.map((index) => locate(layout, index)),
        places.map((place) => indexAt(layout, place)),
        indices.map((index) => planeIndex(layout, planePlace(layout, index))),
        indices.map((index) => arithmetic(layout, index).map(([, , numbers, result]) => [numbers, result])),
    ]))"""
    found = json.loads(evaluate(page, "layout.js", body, json.dumps([(layout_data(a), b, c) for a, b, c in cases])))
    for (layout, indices, places), (located, indexed, planes, steps) in zip(cases, found, strict=True):
        assert list(map(tuple, located)) == [layout.locate(index) for index in indices], layout
        assert [None if i is None else tuple(i) for i in indexed] == [layout.index_at(*p) for p in places], layout
        assert list(map(tuple, planes)) == indices, layout
        for numbers, result in {tuple(step) for step in itertools.chain(*steps)}:
            assert eval(numbers.replace("·", "*")) == result, layout


def test_the_script_lays_out_a_sheet_as_python_does(page):
    for shape, (storage, packing) in itertools.product([(3, 5, 2, 3), (37,)], LAYOUTS):
        layout = vki.Layout(shape, storage, packing)
        sheet, places = Sheet.of_texels(layout), list(np.ndindex(*layout.extents, 4))
        body = "given[1].map((place) => new Sheet(given[0]).cellOf(place))"
        cells = evaluate(page, "sheet.js", body, [layout_data(layout)["sheets"]["texels"], places])
        for place, (column, row) in zip(places, cells, strict=True):
            assert tuple(part.item() for part in sheet.places(np.array([column]), np.array([row]))) == place


def test_the_script_writes_numbers_as_python_does(page):
    values = [0, -0.0, 1, -3, 0.5, 0.12345, -1.2345, 12.346, 123.46, 99999, 1.5e-7, 2.5e9, float("inf"), float("nan")]
    assert evaluate(page, "values.js", "given.map(shortNumber)", values) == list(map(number, values))


def test_a_saved_page_selects_hovers_traces_and_repacks(page, show, graph):
    show(graph)
    assert lanes_on_screen(page) == lanes_of(graph.tensor("y").texels())
    lane(page, "texels", (3, 1, 1, 0)).click()
    page.get_by_text("y[0, 4, 1, 3] = 28 is in texel (3, 1, 1), lane 0").wait_for()
    page.get_by_text("permute[0, 4, 1, 1] = 28, in texel (1, 1, 1), lane 0").wait_for()
    assert page.locator('.vki-drawnSources [data-side="texels"] [data-pinned="1,1,1,0"]').count() == 1
    node_box(page, "x").click()
    page.get_by_label("packing").select_option("width")
    page.get_by_text("texture3d · width · 1×2×6 texels").wait_for()
    repacked = graph.tensor("x").to(packing="width")
    real = {place: value for place, value in lanes_of(repacked.texels()).items() if repacked.layout.index_at(*place)}
    assert lanes_on_screen(page) == real


def test_the_keyboard_and_search_select_nodes(page, show, graph):
    show(graph)
    heading = page.locator(".vki-layout h3")
    page.locator(".vki-graph .vki-stage").press("ArrowUp")
    assert heading.inner_text() == "permute"
    assert page.locator(".vki-timing .vki-selected").count() >= 2
    page.keyboard.press("/")
    page.keyboard.type("upsample\n")
    assert heading.inner_text() == "y"
    page.locator('[data-side="elements"] .vki-stage').press("ArrowRight")
    page.keyboard.press("ArrowDown")
    assert page.locator(".vki-headline").inner_text().startswith("y[0, 0, 1, 0] = 1 ")


def test_arrows_step_over_padding_and_controls_pass_on_the_focus(page, show):
    graph = vki.ComputeGraph()
    graph.input([[False, True]], name="x").logical_not().output("y")
    show(graph)
    page.locator('[data-side="texels"] .vki-stage').press("ArrowRight")
    page.keyboard.press("ArrowRight")
    assert page.locator(".vki-headline").inner_text().startswith("y[0, 1] = False ")
    page.get_by_text("All nine").click()
    for control in (".vki-card", '[aria-label^="Back to the layout"]', ".vki-link"):
        page.locator(control).first.press("Enter")
        assert page.locator(".vki :focus").count() == 1


def test_selecting_changes_the_cells_in_place(page, show):
    graph = vki.ComputeGraph()
    x = graph.input([1.0, 2.0], name="x")
    x.neg().output("y")
    show(graph)
    cell = lane(page, "texels", (1, 0, 0, 0)).element_handle()
    node_box(page, "x").click()
    assert cell.evaluate("cell => cell.isConnected && cell.textContent") == "2"
    assert lanes_on_screen(page) == lanes_of(x.texels())


def test_search_finds_results_and_outputs_and_odd_tensors_are_explained(page, show):
    graph = vki.ComputeGraph()
    graph.input(np.ones((2, 1, 1, 1, 2), "float32")).split(1)[1].output("tail")
    graph.input([np.nan, np.nan], name="nans")
    graph.input(np.zeros((2, 0)), name="hollow")
    show(graph)
    for query, text in {"nans": "No finite values", "hollow": "no elements", "tail": "Texels of split[1]"}.items():
        page.get_by_label("Search nodes").fill(query)
        page.keyboard.press("Enter")
        assert text in page.locator(".vki-layout").inner_text()
    lane(page, "texels", (0, 0, 0, 0)).hover()
    assert "n runs over the first 2 axes" in page.locator(".vki-readout").inner_text()


def test_a_narrow_page_stacks_the_sides_and_keeps_captions_apart(page, show):
    page.set_viewport_size({"width": 450, "height": 900})
    graph = vki.ComputeGraph()
    graph.input(np.ones((1, 120, 1, 1), "float32"))
    show(graph)
    elements, texels = (page.locator(f'[data-side="{side}"]').bounding_box() for side in ("elements", "texels"))
    assert texels["y"] >= elements["y"] + elements["height"]
    captions = page.locator('[data-side="elements"] text[paint-order]')
    boxes = captions.evaluate_all("all => all.map(caption => caption.getBoundingClientRect().toJSON())")
    assert all(a["right"] <= b["left"] for a, b in itertools.pairwise(boxes) if a["left"] < b["left"])


def test_a_shader_opens_at_its_end(page, show, graph):
    show(graph)
    code = page.locator(".vki-glsl")
    code.scroll_into_view_if_needed()
    frame, text = code.bounding_box(), code.locator("> span").bounding_box()
    assert text["y"] < frame["y"] < text["y"] + text["height"] <= frame["y"] + frame["height"]


def test_a_picture_opens_as_an_overview_and_zooms_to_its_nan(page, show):
    graph, data = vki.ComputeGraph(), np.random.default_rng(0).integers(9, size=(3, 300, 400)).astype("float32")
    data[1, 7, 5] = np.nan
    x = graph.input(data)
    show(graph)
    assert page.get_by_alt_text("The tensor as a picture").evaluate("image => image.naturalWidth") == 400
    assert not lanes_on_screen(page)
    assert page.locator('[data-side="texels"] [data-nan="5,7,0,1"]').count() == 1
    page.get_by_label("Go to the next NaN").click()
    assert lane(page, "texels", (5, 7, 0, 1)).text_content() == "NaN"
    shown, texels = lanes_on_screen(page), x.texels()
    assert len(shown) > 40
    np.testing.assert_array_equal(list(shown.values()), [texels[z, y, x, lane] for x, y, z, lane in shown])


def test_a_long_graph_draws_the_boxes_that_come_into_view(page, show):
    graph = vki.ComputeGraph(fuse=False)
    x = graph.input([1.0], name="x")
    for _ in range(110):
        x = x.neg()
    x.output("y")
    show(graph)
    assert (node_box(page, "x").count(), node_box(page, "y").count()) == (0, 1)
    page.locator(".vki-graph .vki-stage").press("Home")
    assert node_box(page, "x").count() == 1


def test_modules_unfold(page, show):
    show(model_like(50))
    assert page.locator(".vki-graph [data-key]").count() == 6
    node_box(page, "y").dblclick()
    assert page.locator(".vki-graph [data-key]").count() == 51


def test_every_view_exports_svg_and_png(page, show, graph):
    show(graph)
    for view, text in (("graph", "upsample_nearest2d"), ("layout", "35"), ("timing", "Timeline")):
        files = []
        for kind in ("SVG", "PNG"):
            with page.expect_download() as download:
                page.get_by_label(f"Save the {view} as {kind}").click()
            files.append(download.value.path())
        assert text in svg_texts(files[0].read_text())
        picture = Image.open(files[1])
        assert picture.width == 2 * float(ElementTree.parse(files[0]).getroot().get("width"))
        assert len(picture.getcolors(2**24)) > 10


def test_names_stay_text_and_edge_shapes_draw_at_700_pixels(page, show):
    page.set_viewport_size({"width": 700, "height": 900})
    graph = vki.ComputeGraph()
    x = graph.input(3.5)
    for name in HOSTILE_NAMES:
        x = x.relu().output(name)
    graph.input(np.zeros((2, 0)), name="hollow")
    show(graph)
    for name in [*HOSTILE_NAMES, "hollow"]:
        page.get_by_label("Search nodes").fill(name)
        page.keyboard.press("Enter")
        assert page.locator(".vki-layout h3").inner_text() == name
        assert name in page.locator(".vki-node .vki-body").inner_text()
        assert name in page.locator(".vki-graph text").all_text_contents()
        assert next(iter(lanes_on_screen(page).values()), None) == (None if name == "hollow" else 3.5)
    assert page.locator("#explorer script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
    show(vki.ComputeGraph())
    assert "The graph is empty" in page.locator(".vki-layout").inner_text()


def test_probes_are_drawn_on_the_grid(page, show):
    source = """void main() {
      ivec3 pos = ivec3(gl_GlobalInvocationID);
      if (any(greaterThanEqual(pos, result_limits))) return;
      PROBE(mark, 100 + 10 * pos.y + pos.x);
      imageStore(result, pos, texelFetch(x, pos, 0));
    }"""
    graph = vki.ComputeGraph()
    vki.Kernel(source, inputs=["x"])(graph.input(np.ones((4, 2, 3), "float32"))).output("y")
    show(graph)
    cells = page.locator('[data-side="probe mark"] [data-place]')
    assert cells.all_text_contents() == ["100", "101", "102", "110", "111", "112"]
    cells.last.hover()
    assert page.locator(".vki-headline").inner_text() == "mark = 112 in invocation (2, 1, 0)"
    assert page.locator('[data-side="texels"] [data-hovered]').count() == 4
