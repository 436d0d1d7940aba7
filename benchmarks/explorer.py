"""The explorer in real JupyterLab, from the user's action to the frame that shows its result."""

import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from tests.views.browser import Lab, chromium, find_chromium, run_cell, watched_page

from .measure import table

REPEATS = 5

SETUP = """
import numpy as np, vkinteractive as vki

def thousand_nodes():
    g = vki.ComputeGraph()
    x = g.input(np.linspace(0, 1, 120, dtype="float32").reshape(1, 6, 4, 5), name="x")
    for _ in range(333):
        x = x.add(x.sin().relu())
    x.output("y")
    g.run()
    return g

def large_tensor():
    g = vki.ComputeGraph()
    y = g.input(np.random.default_rng(0).random((1, 16, 2048, 2048), "float32")).relu().output("y")
    g.run()
    return y
"""

# Each gives milliseconds. A frame has been painted once a task that was queued within it runs.
# Polling at each frame would see a change only in the frame that paints it, and so count the next one too.
PAINTED = """
const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
const changed = () => new Promise((resolve) => {
    const observer = new MutationObserver(() => resolve(observer.disconnect()));
    observer.observe(document.body, { childList: true, characterData: true, subtree: true });
});
const until = async (isDone) => {
    while (!isDone()) await changed();
    await painted();
};
const point = (element, ...types) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    const where = { clientX: x + width / 2, clientY: y + height / 2, bubbles: true, pointerId: 1 };
    for (const type of types) element.dispatchEvent(new PointerEvent(type, where));
};
"""
OPEN = """async ([position, selector]) => {
    PAINTED
    panel.content.activeCellIndex = position;
    const cell = panel.content.activeCell;
    cell.model.outputs.clear();
    await painted();
    const start = performance.now();
    jupyterapp.commands.execute("notebook:run-cell");
    await until(() => cell.node.querySelector(selector));
    return performance.now() - start;
}""".replace("PAINTED", PAINTED)
HOVER = """async () => {
    PAINTED
    const times = [];
    for (const lane of [...document.querySelectorAll('[data-side="texels"] [data-place]')].slice(0, 40)) {
        await painted();
        const start = performance.now();
        point(lane, "pointermove");
        if (!document.querySelector(`[data-hovered="${lane.dataset.place}"]`).getBoundingClientRect().width) throw lane;
        times.push(performance.now() - start);
    }
    return times;
}""".replace("PAINTED", PAINTED)
SELECT = """async () => {
    PAINTED
    const times = { node: [], layout: [] };
    for (const box of [...document.querySelectorAll(".vki-graph [data-key]")].slice(-5, -1)) {
        await new Promise((resolve) => setTimeout(resolve, 300));
        const shows = (selector) => until(() => document.querySelector(selector).textContent === box.dataset.key);
        const start = performance.now();
        point(box, "pointerdown", "pointerup");
        await Promise.all(Object.entries({ node: ".vki-node .vki-subtitle", layout: ".vki-layout h3" }).map(
            ([pane, selector]) => shows(selector).then(() => times[pane].push(performance.now() - start))));
    }
    return times;
}""".replace("PAINTED", PAINTED)


def opening_ms(page: Any, prepare: int, selector: str) -> float:
    """Runs the cell at `prepare`, and then times the next one."""
    times = []
    for _ in range(REPEATS):
        run_cell(page, prepare)
        times.append(page.evaluate(OPEN, [prepare + 1, selector]))
    return median(times)


def report() -> str:
    if not find_chromium():
        return "The explorer was not timed: it needs chromium on PATH."
    cells = [SETUP + "w = vki.Layout((1,)).widget(); w"]
    cells += ["w.close(); g = thousand_nodes()", "w = g.explore(); w"]
    cells += ["w.close(); t = large_tensor()", "w = t.widget(); w"]
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab, chromium() as browser:
        page, faults = watched_page(browser)
        lab.open(page, "benchmark.ipynb", cells)
        run_cell(page, 0)
        page.wait_for_selector(".vki")
        rows = [("first paint of 1,000 nodes", opening_ms(page, 1, ".vki-graph [data-key]"), 300)]
        page.wait_for_selector("[data-place]")
        rows.append(("hover: script and layout", median(page.evaluate(HOVER)), 16))
        selecting = page.evaluate(SELECT)
        rows.append(("selecting one of 1,000 nodes: its dispatch", median(selecting["node"]), 100))
        rows.append(("the same, until its texels are read and drawn", median(selecting["layout"]), 100))
        rows.append(("opening a 256 MiB tensor", opening_ms(page, 3, ".vki-histogram"), 1000))
        assert not faults, faults
    return table(("Explorer", "ms", "Target, ms"), [(work, float(time), target) for work, time, target in rows])
