"""GLSL definitions by name, so that a shader holds only those that it uses."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

from ..shader_files import SHADERS, read_shader

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_IDENTIFIER = re.compile(r"(?<![.\w])[A-Za-z_]\w*")
_DEFINED = re.compile(r"^(?:#define (\w+)|const \w+ (\w+)|\w+ (\w+)\s*\()", re.MULTILINE)


def without_comments(text: str) -> str:
    """The code stays on its lines."""
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)


@lru_cache(maxsize=4096)
def identifiers(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_IDENTIFIER.findall(without_comments(text))))


def defined_in(text: str) -> list[str]:
    return ["".join(match) for match in _DEFINED.findall(without_comments(text))]


def definitions(text: str) -> dict[str, str]:
    """A file's paragraphs, each under the name that it defines. Overloads share a paragraph."""
    return {names[0]: paragraph for paragraph in text.strip().split("\n\n") if (names := defined_in(paragraph))}


@cache
def shared_functions() -> dict[str, str]:
    """All that shaders/functions/ defines."""
    files = sorted((SHADERS / "functions").glob("*.glsl"))
    return definitions("\n\n".join(read_shader(f"functions/{file.name}").strip() for file in files))


def link(texts: Iterable[str], library: Mapping[str, str]) -> list[str]:
    """`texts`, each after the definitions that it needs. Their own definitions hide the library's."""
    texts = list(texts)
    seen = {name for text in texts for name in defined_in(text)}
    linked: list[str] = []

    def add(text: str) -> None:
        for name in identifiers(text):
            if name in library and name not in seen:
                seen.add(name)
                add(library[name])
        linked.append(text)

    for text in texts:
        add(text)
    return linked
