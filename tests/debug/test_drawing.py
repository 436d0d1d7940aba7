"""How reports and comparisons show themselves."""

from dataclasses import replace
from urllib.parse import unquote

import pytest

import vkinteractive as vki
from vkinteractive.debug import first_departure, first_nan, float16_drift, probes_of

from .planted import DOUBLE, PLANTED
from .test_graphs import chain

pytestmark = pytest.mark.usefixtures("in_process")


def test_report_draws_the_grids_and_where_a_value_belongs():
    report = vki.check(PLANTED["not mirrored"].kernel)
    html = unquote(report._repr_html_())
    for words in (">expected<", ">actual<", ">difference<", "A is at (0, 0, 0, 0) and belongs at (0, 0, 0, 1)"):
        assert words in html
    assert any("belongs at" in text.get_text() for text in report.plot().axes[0].texts)


@pytest.mark.parametrize(("name", "grids"), [("no guard", 0), ("columns collide", 1), ("no barrier", 0)])
def test_a_stray_access_or_a_race_draws_no_comparison_of_values(name, grids):
    report = vki.check(PLANTED[name].kernel.edit(reference=None), shapes=[(1, 4, 1, 6)])
    (finding, *_) = report.findings
    html = unquote(replace(report, findings=[finding])._repr_html_())
    assert finding.kind == PLANTED[name].kind
    assert (html.count(">actual<"), html.count(">difference<")) == (grids, 0)


@pytest.mark.parametrize("tool", [first_departure, first_nan, float16_drift, probes_of, vki.Kernel.of, DOUBLE.replace])
def test_a_tool_says_what_it_takes(tool):
    with pytest.raises(vki.Error, match=r"it takes .*, got <Kernel"):
        tool(DOUBLE)


def test_widget_chooses_among_findings():
    _, chooser, shown = vki.check(PLANTED["max of padding"].kernel).widget().children
    assert "<code>padding_read" in shown.value
    chooser.index = 1
    assert "<code>mismatch" in shown.value


def test_users_text_stays_text():
    kernel = DOUBLE.edit("2.0 *", "/* <script> */ 3.0 *", name="<b>")
    html = vki.check(kernel, shapes=[(2, 3)])._repr_html_()
    assert "&lt;script&gt;" in html
    assert "✗ &lt;b&gt;" in html


@pytest.mark.parametrize("tool", [first_departure, first_nan, float16_drift])
def test_comparison_draws_each_tensor(tool):
    comparison = tool(chain())
    assert ">permute<" in comparison._repr_html_()
    assert "permute" in [text.get_text() for text in comparison.plot().axes[0].texts]
    assert bool(comparison) is comparison.ok
    assert comparison.summary in comparison.widget().value
