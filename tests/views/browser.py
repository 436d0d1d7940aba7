"""Starts Chromium and JupyterLab, for the tests and the benchmark of the explorer."""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from urllib.parse import urlsplit

import nbformat
import numpy as np

_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=_OFFLINE)


def watched_page(browser, **options):
    """A page, and a list that collects its errors and its requests to other hosts, which are refused."""
    page = browser.new_page(**{"viewport": {"width": 1400, "height": 1500}, **options})
    page.set_default_timeout(120_000)
    faults = []
    page.on("console", lambda message: message.type == "error" and faults.append(f"{message.text} {message.location}"))
    page.on("pageerror", lambda error: faults.append(str(error.stack)))

    def refuse(route):
        faults.append(f"a request to {route.request.url}")
        route.abort()

    page.route(lambda url: urlsplit(url).hostname not in (None, "127.0.0.1"), refuse)
    return page, faults


class Lab:
    """A JupyterLab server on loopback, with all its files and settings in `folder`."""

    def __init__(self, folder):
        self.folder, self._token = folder, secrets.token_hex()
        for name, settings in _SETTINGS.items():
            path = folder / f"config/lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
            path.parent.mkdir(parents=True)
            path.write_text(json.dumps(settings))
        folders = {f"JUPYTER_{kind}_DIR": str(folder / kind.lower()) for kind in ("CONFIG", "DATA", "RUNTIME")}
        environment = {**os.environ, **folders, "IPYTHONDIR": str(folder / "ipython"), "JUPYTER_TOKEN": self._token}
        options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
        options += ["--LabApp.extension_manager=readonly", f"--ServerApp.root_dir={folder}"]
        with (folder / "server.log").open("w") as log:
            command = [sys.executable, "-m", "jupyterlab", *options]
            self._server = subprocess.Popen(command, env=environment, stdout=log, stderr=log)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.terminate()
        self._server.wait(60)

    def _port(self):
        record, deadline = self.folder / f"runtime/jpserver-{self._server.pid}.json", time.monotonic() + 120
        while self._server.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(FileNotFoundError, json.JSONDecodeError):
                return json.loads(record.read_text())["port"]
            time.sleep(0.1)
        raise RuntimeError(f"JupyterLab did not start:\n{(self.folder / 'server.log').read_text()}")

    def open(self, page, name, cells=None):
        """Opens a notebook of this folder. With `cells` it is written first, and gets a kernel."""
        if cells:
            notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
            notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
            nbformat.write(notebook, self.folder / name)
        page.goto(f"http://127.0.0.1:{self._port()}/lab?reset&token={self._token}")
        page.wait_for_function("window.jupyterapp?.commands.hasCommand('docmanager:open')")
        page.evaluate(
            """async ([path, needsKernel]) => {
                await jupyterapp.restored;
                jupyterapp.shell.collapseLeft();
                const kernelPreference = needsKernel ? undefined : { shouldStart: false, canStart: false };
                window.panel = await jupyterapp.commands.execute("docmanager:open", { path, kernelPreference });
                await panel.revealed;
                if (needsKernel) await panel.sessionContext.ready.then(() => panel.sessionContext.session.kernel.info);
            }""",
            [name, bool(cells)],
        )


def run_cell(page, position):
    """Runs a cell of the open notebook, and gives the text of its output."""
    page.evaluate(
        """async (position) => {
            panel.content.activeCellIndex = position;
            await jupyterapp.commands.execute("notebook:run-cell");
        }""",
        position,
    )
    outputs = page.evaluate("(position) => panel.content.model.cells.get(position).outputs.toJSON()", position)
    errors = ["\n".join(output["traceback"]) for output in outputs if output["output_type"] == "error"]
    assert not errors, errors[0]
    return "".join("".join(output.get("text", "")) for output in outputs).strip()


def set_theme(page, name):
    page.evaluate("(theme) => jupyterapp.commands.execute('apputils:change-theme', { theme })", f"JupyterLab {name}")
    page.wait_for_selector(f'body[data-jp-theme-name="JupyterLab {name}"]', state="attached")
    page.wait_for_selector("#jupyterlab-splash", state="detached")


def lane(scope, side, place):
    """The text in one cell of a side ("elements" or "texels") of the layout pane."""
    return scope.locator(f'.vki-body > .vki-sides [data-side="{side}"] [data-place="{",".join(map(str, place))}"]')


def node_box(scope, name):
    return scope.locator(f'.vki-graph [data-key="{name}"]')


def lanes_on_screen(scope):
    """The numbers that the texel side shows, by x, y, z and lane."""
    cells = scope.locator('.vki-body > .vki-sides [data-side="texels"] [data-place]')
    pairs = cells.evaluate_all("cells => cells.map(cell => [cell.dataset.place, cell.textContent])")
    return {tuple(map(int, place.split(","))): float(text) for place, text in pairs}


def lanes_of(texels):
    return {(x, y, z, lane): float(value) for (z, y, x, lane), value in np.ndenumerate(texels)}
