"""The script and the style sheet of the panes, put together from the files in web/."""

import gzip
import json
import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from . import theme
from .svg import colour_rules

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+\.js)";\n', re.MULTILINE)
# How JupyterLab, VS Code and Colab say that they are dark.
_DARK_HOSTS = '[data-jp-theme-light="false"] .vki, .vscode-dark .vki, html[theme="dark"] .vki'


def _read(name: str) -> str:
    return files(__package__).joinpath("web", name).read_text(encoding="utf-8")


@cache
def script(entry: str) -> str:
    """One module: `entry` after all that it imports. Top-level names must differ between the files."""
    colours = {"ramp": theme.RAMP, "notFinite": theme.NOT_FINITE, "tints": theme.TINTS}
    texts = {"": f"const THEME = {json.dumps(colours)};"}

    def include(name: str) -> None:
        text = _read(name)
        for imported in _IMPORT.findall(text):
            if imported not in texts:
                include(imported)
        texts[name] = _IMPORT.sub("", text)

    include(entry)
    return "\n".join(texts.values())


@cache
def style(dark_with_system: bool = False) -> str:
    def variables(palette: Mapping[str, str]) -> str:
        return "".join(f"--{name}:{colour};" for name, colour in palette.items())

    dark = f"{{color-scheme:dark;{variables(theme.DARK)}}}"
    return "\n".join(
        [
            f".vki{{color-scheme:light;--sans:{theme.SANS};--mono:{theme.MONO};{variables(theme.LIGHT)}}}",
            f"@media(prefers-color-scheme:dark){{.vki{dark}}}" if dark_with_system else _DARK_HOSTS + dark,
            colour_rules({name: f"var(--{name})" for name in theme.LIGHT}, ".vki "),
            _read("explorer.css"),
        ]
    )


def packed(data: object) -> bytes:
    """What `unpacked` in dom.js reads. A large graph's markup shrinks to a few percent."""
    return gzip.compress(json.dumps(data).encode(), 2, mtime=0)
