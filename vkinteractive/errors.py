"""The errors that the library raises on purpose."""

import difflib
from collections.abc import Iterable

from .source_lines import lines_leading_to

_MOST_CHOICES_LISTED = 12


class Error(Exception):
    """Base of every error that vkinteractive raises on purpose."""

    def _render_traceback_(self) -> list[str]:
        """What IPython shows: the user's own lines and the message. `%debug` still has every frame."""
        return [
            text
            for error in filter(None, (self.__cause__, self))
            for text in (*map(str, lines_leading_to(error)), f"\x1b[31m{type(error).__name__}\x1b[0m: {error}")
        ]


class ShaderError(Error):
    """GLSL that does not compile. The message is the compiler's."""


class DeviceError(Error):
    """Vulkan is missing, or a call to it failed."""


def nearest(name: object, choices: Iterable[str]) -> str | None:
    return next(iter(difflib.get_close_matches(str(name), list(choices), n=1, cutoff=0.4)), None)


def unknown(kind: str, name: object, choices: Iterable[str]) -> Error:
    """The error for a name that is not among `choices`, with the nearest one suggested."""
    known = list(choices)
    message = f"unknown {kind} {name!r}."
    if suggestion := nearest(name, known):
        message += f" Did you mean {suggestion!r}?"
    if not known:
        message += " There are none yet."
    elif len(known) <= _MOST_CHOICES_LISTED:
        message += f" Choose from {', '.join(map(repr, known))}."
    return Error(message)


def one_of(kind: str, name: object, choices: Iterable[str]) -> str:
    """`name`, checked against `choices`."""
    if not isinstance(name, str) or name not in choices:
        raise unknown(kind, name, choices)
    return name


def require(caller: str, given: object, kind: type, wanted: str) -> None:
    """`wanted` says in words what an argument must be."""
    if not isinstance(given, kind):
        raise Error(f"{caller}: it takes {wanted}, got {given!r:.80}.")
