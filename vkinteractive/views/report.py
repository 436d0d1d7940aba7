"""How a check's report and a graph's comparison show themselves."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..debug import Comparison, Finding, Report
from .layout_drawing import paragraph
from .live import widget
from .report_drawing import errors_scene, evidence_scene
from .scene import Scene, column, titled
from .still import figure, plot, scene_html, static_html
from .text import escape

if TYPE_CHECKING:
    from ipywidgets import Widget
    from matplotlib.figure import Figure


def _heading(text: str, ok: bool) -> str:
    return f'<p style="margin:0 0 8px"><b>{"✓" if ok else "✗"} {escape(text)}</b></p>'


def _finding_html(finding: Finding, also: str = "") -> str:
    lines = [escape(finding.symptom)]
    if finding.line:
        lines.append(f"{escape(finding.place)}: <code>{escape(finding.code)}</code>")
    lines.append(escape(f"{finding.pattern} {also}".strip()))
    lines.append(finding.cause and f"<b>{escape(finding.cause)}</b>")
    evidence = finding.evidence
    picture = scene_html(evidence_scene(finding.kind, evidence), finding.symptom) if evidence else ""
    return (
        '<div style="border-left:3px solid #d55e00;padding-left:12px;margin:12px 0;max-width:980px;line-height:1.5">'
        f"<div><b><code>{finding.kind}</code></b> at {escape(finding.where)}</div>"
        f"{''.join(f'<div>{line}</div>' for line in lines if line)}{picture}</div>"
    )


@static_html.register(Report)
def _report_html(report: Report) -> str:
    findings = "".join(_finding_html(*first_and_others) for first_and_others in report.by_kind())
    return f"<div>{_heading(report.summary, report.ok)}{findings}</div>"


@plot.register(Report)
def _report_figure(report: Report, theme: str = "light") -> Figure:
    def drawn(finding: Finding, also: str) -> Scene:
        text = column((paragraph(line, "ink") for line in [*finding.message.split("\n"), also] if line), 2)
        picture = [evidence_scene(finding.kind, finding.evidence)] if finding.evidence else []
        return titled(f"{finding.kind} at {finding.where}", "", text, *picture)

    return figure(column([paragraph(report.summary, "ink"), *(drawn(*each) for each in report.by_kind())], 18), theme)


@widget.register(Report)
def _report_widget(report: Report) -> Widget:
    """Every finding in every layout, one at a time."""
    import ipywidgets

    heading = ipywidgets.HTML(_heading(report.summary, report.ok))
    if report.ok:
        return heading
    options = [(f"{finding.kind} at {finding.where}", finding) for finding in report.findings]
    chooser, shown = ipywidgets.Dropdown(options=options, layout={"width": "max-content"}), ipywidgets.HTML()

    def show(_: object = None) -> None:
        shown.value = _finding_html(chooser.value)

    chooser.observe(show, "value")
    show()
    return ipywidgets.VBox([heading, chooser, shown])


@static_html.register(Comparison)
def _comparison_html(comparison: Comparison) -> str:
    first = f"The first is {comparison.first}" if comparison.first else ""
    text = "".join(f"<div>{escape(line)}</div>" for line in first.splitlines())
    picture = scene_html(errors_scene(comparison), comparison.summary)
    return f"<div>{_heading(comparison.summary, comparison.ok)}{text}{picture}</div>"


@plot.register(Comparison)
def _comparison_figure(comparison: Comparison, theme: str = "light") -> Figure:
    return figure(titled(comparison.summary, "", errors_scene(comparison)), theme)


@widget.register(Comparison)
def _comparison_widget(comparison: Comparison) -> Widget:
    import ipywidgets

    return ipywidgets.HTML(_comparison_html(comparison))
