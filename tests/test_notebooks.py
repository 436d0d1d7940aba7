"""Every notebook runs from top to bottom, and is saved in a state that shows anywhere."""

import json
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).parent.parent / "notebooks"
_LARGE_IMPORTS = ("import torch", "from torch", "transformers")


def notebooks():
    for path in sorted(NOTEBOOKS.glob("*.ipynb")):
        code = "".join("".join(c["source"]) for c in json.loads(path.read_bytes())["cells"] if c["cell_type"] == "code")
        marks = [pytest.mark.large_download] if any(words in code for words in _LARGE_IMPORTS) else []
        yield pytest.param(path, id=path.stem, marks=marks)


@pytest.mark.parametrize("path", list(notebooks()))
def test_the_notebook_runs(path, tmp_path):
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    # IPython prints what a view raises, and carries on.
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert outputs
    assert not [output for output in outputs if output.output_type == "error"]


@pytest.mark.parametrize("path", list(notebooks()))
def test_the_notebook_is_saved_with_no_widget(path):
    """A saved widget shows "model not found" until its cell runs."""
    assert "application/vnd.jupyter.widget" not in path.read_text(encoding="utf-8")
