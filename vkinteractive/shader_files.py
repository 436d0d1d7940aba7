"""Reads the GLSL under shaders/."""

from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel holds the folder inside the package; a checkout has it alongside.
SHADERS = _PACKAGE / "shaders" if (_PACKAGE / "shaders").is_dir() else _PACKAGE.parent / "shaders"


@cache
def read_shader(path: str) -> str:
    """The text of a file, by its path below shaders/."""
    return (SHADERS / path).read_text(encoding="utf-8-sig")
