"""Numbers and names as the views write them."""

import html
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..layout import DEFAULT_AXIS_MAP, Layout

# XML cannot hold these, escaped or not.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
# A generous guess at a character's width, as a share of the font size, and those that are far from it.
CHARACTER_WIDTH = 0.56
_WIDTHS = dict.fromkeys(" !'(),./:;I[]fijlrt|", 0.33) | dict.fromkeys("%Mmw", 0.86) | dict.fromkeys("@W…", 1.0)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def escape(text: object) -> str:
    """Anything as text, for HTML and SVG alike."""
    return html.escape(printable(str(text)))


def shorten(text: str, most: int) -> str:
    """Leaves out the middle, since names tend to differ at their ends."""
    if len(text) <= most:
        return text
    tail = (most - 1) // 2
    return f"{text[: most - 1 - tail]}…{text[len(text) - tail :]}"


def text_width(text: str) -> float:
    """About how wide it is drawn, in multiples of the font size."""
    return sum(map(_character_width, text))


@lru_cache(maxsize=1024)
def _character_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 1.0
    return _WIDTHS.get(character, 0.72 if character.isupper() else CHARACTER_WIDTH)


def fitted(text: str, pixels: float, font_size: float) -> str:
    """Shortened to a width."""
    most = min(len(text), int(pixels / font_size / min(_WIDTHS.values())))
    while most > 1 and text_width(shorten(text, most)) * font_size > pixels:
        most -= 1
    return shorten(text, most)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith(('ch', 'x')) else 's'}"


def number(value: Any) -> str:
    """A value in about six characters, to fit a lane."""
    if isinstance(value, bool | int | np.bool_ | np.integer) and abs(int(value)) < 10**6:
        return str(int(value))
    value = float(value)
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "inf" if value > 0 else "-inf"
    if value and not 0.001 <= abs(value) < 10**5:
        return re.sub(r"e\+?(-?)0?", r"e\1", f"{value:.1e}")
    decimals = max(0, 3 - len(str(int(abs(value)))) + (abs(value) < 1))
    return f"{round(value, decimals):g}"


def _scaled(value: float, units: Sequence[str], base: int) -> str:
    power = 0
    while value >= base and power < len(units) - 1:
        value, power = value / base, power + 1
    return f"{value:,.0f} {units[power]}" if value >= 100 else f"{value:.3g} {units[power]}"


def duration(microseconds: float) -> str:
    return _scaled(microseconds, ("µs", "ms", "s"), 1000)


def size(nbytes: int) -> str:
    return _scaled(nbytes, ("B", "KiB", "MiB", "GiB"), 1024)


def rate(gb_per_s: float) -> str:
    return _scaled(gb_per_s, ("GB/s",), 1000) if gb_per_s >= 0.1 else f"{1000 * gb_per_s:.3g} MB/s"


def crossed(sizes: Sequence[int]) -> str:
    return "×".join(map(str, sizes)) or "scalar"


def placement(layout: Layout) -> str:
    axis_map = f" · axis map {layout.axis_map}" if layout.is_texture and layout.axis_map != DEFAULT_AXIS_MAP else ""
    return f"{layout.storage} · {layout.packing}{axis_map}"


@lru_cache(maxsize=256)
def describe(layout: Layout) -> str:
    return f"{crossed(layout.shape)} {layout.dtype} · {placement(layout)}"


def table(rows: Iterable[Iterable[object]], heading: Sequence[str] = ()) -> str:
    """An HTML table whose cells are text."""
    head = "".join(f"<th>{escape(cell)}</th>" for cell in heading)
    body = "".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<table>{head and f'<tr>{head}</tr>'}{body}</table>"
