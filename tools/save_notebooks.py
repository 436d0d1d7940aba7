"""Runs notebooks and saves them as they are committed: with pictures, and with no widgets or timestamps.

Usage: python tools/save_notebooks.py notebooks/*.ipynb
"""

import base64
import re
import sys
import tempfile
from urllib.parse import unquote_to_bytes

import nbformat
from nbclient import NotebookClient

_WIDGET = "application/vnd.jupyter.widget-view+json"
_SVG_AS_TEXT = re.compile("src='data:image/svg\\+xml;charset=utf-8,([^']*)'")


def as_base64(image: re.Match[str]) -> str:
    """The form in which nbconvert writes an SVG output, which viewers such as GitHub's let through."""
    return f'src="data:image/svg+xml;base64,{base64.b64encode(unquote_to_bytes(image[1])).decode()}"'


def save(path: str) -> None:
    notebook = nbformat.read(path, 4)
    with tempfile.TemporaryDirectory() as folder:
        options = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
        NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}, **options).execute()
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if _WIDGET not in output.get("data", {})]
            for data in (output.data for output in cell.outputs if "text/html" in output.get("data", {})):
                data["text/html"] = _SVG_AS_TEXT.sub(as_base64, data["text/html"])
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        save(argument)
