"""The explorer in real JupyterLab."""

import json

import nbformat
import pytest

from tests.test_notebooks import NOTEBOOKS

from .browser import Lab, lane, lanes_of, lanes_on_screen, node_box, run_cell, set_theme

pytestmark = pytest.mark.large_download

BUILD = """
import numpy as np, vkinteractive as vki
g = vki.ComputeGraph()
x = g.input(np.arange(36, dtype="float32").reshape(1, 6, 2, 3), name="x")
turned = x.permute(0, 1, 3, 2)
y = turned.upsample_nearest2d(scale_factors=(1, 2)).output("y")
explorer = g.explore()
explorer
"""


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("lab")) as started:
        yield started


def test_the_explorer_shows_what_the_device_holds_and_follows_the_notebook(lab, page):
    cells = [
        BUILD,
        "print(turned.texels().tolist())",
        "print(explorer.selected, explorer.element)",
        'print(turned.to(packing="width").texels().tolist())',
        'z = y.neg().output("z"); g.run(x=np.full((1, 2, 2, 2), 7.0)); explorer.selected = z',
        "print(z.texels().tolist())",
        "g.run(x=np.arange(6e5).reshape(1, 2, 600, 500)); explorer.selected = x; explorer.element = (0, 1, 400, 300)",
    ]
    lab.open(page, "explorer.ipynb", cells)
    run_cell(page, 0)
    page.locator(".vki-charts svg").first.wait_for()
    assert page.get_by_text("Timeline").is_visible()

    page.get_by_label("Keep these times as the baseline").click()
    page.locator(".vki-charts").get_by_text("Compared").wait_for()

    node_box(page, "permute").click()
    page.get_by_text("Texels of permute").wait_for()
    assert lanes_on_screen(page) == lanes_of(json.loads(run_cell(page, 1)))
    page.locator(".vki-node").get_by_text("turned = x.permute(0, 1, 3, 2)").wait_for()

    sent = page.evaluate_handle("""() => {
        const sent = [];
        panel.sessionContext.session.kernel.anyMessage.connect((_, { msg, direction }) =>
            direction === "send" && msg.header.msg_type === "comm_msg" && sent.push(msg));
        return sent;
    }""")
    lane(page, "texels", (1, 2, 1, 1)).hover()
    assert page.locator(".vki-headline").inner_text() == "permute[0, 5, 2, 1] = 35 is in texel (1, 2, 1), lane 1"
    assert "z = n·⌈C/4⌉ + c // 4 = 0·2 + 5 // 4 = 1" in page.locator(".vki-readout").inner_text()
    assert page.locator('[data-side="elements"] [data-hovered="1,2,5,0"]').count() == 1
    assert sent.evaluate("sent => sent.length") == 0

    lane(page, "texels", (1, 2, 1, 1)).click()
    page.get_by_text("x[0, 5, 1, 2] = 35, in texel (2, 1, 1), lane 1").wait_for()
    assert run_cell(page, 2) == "permute (0, 5, 2, 1)"

    page.get_by_label("packing").select_option("width")
    page.locator(".vki-layout > header").get_by_text("texture3d · width").wait_for()
    assert lanes_on_screen(page) == lanes_of(json.loads(run_cell(page, 3)))

    run_cell(page, 4)
    node_box(page, "z").wait_for()
    page.locator(".vki-layout > header").get_by_text("1×2×2×4 float32 · texture3d · channels").wait_for()
    page.locator('.vki-charts [data-key="z"]').first.wait_for()
    assert lanes_on_screen(page) == lanes_of(json.loads(run_cell(page, 5)))

    run_cell(page, 6)
    page.get_by_text("x[0, 1, 400, 300]").wait_for()
    page.locator('[data-side="texels"]').get_by_label("Zoom to the values").click()
    assert lane(page, "texels", (300, 400, 0, 1)).text_content() == "500300"

    set_theme(page, "Dark")
    assert page.locator(".vki-graph").evaluate("pane => getComputedStyle(pane).backgroundColor") == "rgb(21, 24, 29)"
    set_theme(page, "Light")


def test_plain_keys_leave_the_notebook_alone_and_a_failing_or_restarted_kernel_is_reported(lab, page):
    lab.open(page, "keys.ipynb", [BUILD.replace("explorer =", "g.profile = lambda: 1 / 0\nexplorer ="), "pass"])
    run_cell(page, 0)
    page.locator(".vki-timing").get_by_text("could not answer: ZeroDivisionError").wait_for()
    node_box(page, "x").click()
    page.get_by_text("Texels of x").wait_for()
    page.keyboard.type("a00dd")
    page.keyboard.press("Shift+Enter")
    page.wait_for_function("panel.content.activeCellIndex === 1")
    assert (page.locator(".jp-Cell").count(), page.locator(".jp-Dialog").count()) == (2, 0)

    lab.open(page, "restart.ipynb", [BUILD])
    run_cell(page, 0)
    page.locator(".vki-charts svg").first.wait_for()
    page.evaluate("panel.sessionContext.restartKernel()")
    node_box(page, "x").click()
    page.locator(".vki-layout").get_by_text("The kernel has stopped or restarted").wait_for()


def test_another_module_can_add_a_section_with_a_button_to_the_node_pane(lab, page):
    add_section = """
import vkinteractive as vki
from vkinteractive.views.details import SECTIONS, Section
from vkinteractive.views.inspector import QUESTIONS
BUTTON = "<button data-ask='[&quot;double&quot;, 21]'>Ask</button>"
SECTIONS.append(lambda inspector, entry: [Section("More", BUTTON)])
QUESTIONS["double"] = lambda inspector, number: {"html": f"It is {2 * number}"}
vki.ComputeGraph().input([1.0]).graph.widget()
"""
    lab.open(page, "section.ipynb", [add_section])
    run_cell(page, 0)
    page.locator(".vki-node").get_by_text("Ask").click()
    assert page.get_by_text("It is 42").text_content() == "It is 42"


def test_a_layout_widget_changes_shape_and_axis_map_and_explains_a_bad_shape(lab, page):
    lab.open(page, "layout.ipynb", ["import vkinteractive as vki; vki.Layout((3, 5, 7)).widget()"])
    run_cell(page, 0)
    page.get_by_label("shape", exact=True).fill("2 x 3 x 2 x 2")
    page.locator(".vki-layout > header").get_by_text("2×2×2 texels").wait_for()
    page.get_by_label("axis map").select_option("0, 1, 2, 0")
    page.locator(".vki-layout > header").get_by_text("4×2×1 texels").wait_for()
    assert lanes_on_screen(page)[2, 0, 0, 0] == 12
    page.get_by_label("shape", exact=True).fill("2, -3")
    page.get_by_text("sizes cannot be negative").wait_for()


def test_a_saved_notebook_shows_its_pictures_untrusted_and_with_no_kernel(lab, page):
    notebook = nbformat.read(NOTEBOOKS / "01_first_graph.ipynb", 4)
    nbformat.write(notebook, lab.folder / "saved.ipynb")
    outputs = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    pictures = sum("image/png" in data or "<img" in data.get("text/html", "") for data in outputs)
    assert pictures >= 6
    lab.open(page, "saved.ipynb")
    page.wait_for_function(
        "count => [...document.querySelectorAll('.jp-OutputArea img')].filter(i => i.naturalWidth).length == count",
        arg=pictures,
    )
    assert page.evaluate("panel.sessionContext.session") is None
