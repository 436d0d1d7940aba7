"""The Python in the README and the manual runs as it stands, and their links lead somewhere."""

import os
import re
import sys
from pathlib import Path

import pytest

from .helpers import run_python

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def code_of(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE))


def as_parameter(page):
    return pytest.param(page, id=page.name, marks=[pytest.mark.large_download] * ("torch" in code_of(page)))


@pytest.mark.parametrize("page", [as_parameter(page) for page in PAGES if code_of(page)])
def test_the_code_runs(page, tmp_path):
    script = tmp_path / "page.py"
    script.write_text(f"import os; os.chdir({str(tmp_path)!r})\n{code_of(page)}", encoding="utf-8")
    result = run_python(script, PYTHONPATH=os.pathsep.join(sys.path))
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
