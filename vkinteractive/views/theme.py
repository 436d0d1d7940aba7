"""Every colour of the views, by name, for a light and a dark page.

Hues are Okabe and Ito's, which people with any common colour blindness can tell apart. Values use viridis.
"""

import numpy as np

from ..dtypes import Array

SANS = '-apple-system, "Segoe UI", Helvetica, Arial, "Liberation Sans", sans-serif'
MONO = 'ui-monospace, Menlo, Consolas, "Liberation Mono", monospace'
HEAT_LEVELS = 6
TINTS = 6
RAMP = ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725")
NOT_FINITE = "#ff8ad8"

_HUES = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#f0e442", "#8c8c8c")


def channels_of(colour: str) -> Array:
    return np.array(list(bytes.fromhex(colour[1:])), float)


def _hex(channels: Array) -> str:
    return "#" + bytes(np.rint(channels).astype(np.uint8)).hex()


def _palette(**colours: str) -> dict[str, str]:
    def wash(colour: str, share: float) -> str:
        return _hex(channels_of(colours["paper"]) * (1 - share) + channels_of(colour) * share)

    return {
        **colours,
        "wash": wash(colours["accent"], 0.1),
        **{f"heat{level}": wash("#e68a00", 0.06 + 0.085 * level) for level in range(HEAT_LEVELS)},
        **{f"tint{number}": wash(hue, 0.4) for number, hue in enumerate(_HUES)},
    }


LIGHT = _palette(
    paper="#ffffff",
    panel="#f4f6f8",
    ink="#1b2129",
    muted="#525c69",
    faint="#98a2af",
    line="#d8dde4",
    accent="#0072b2",
    second="#e69f00",
    mark="#d55e00",
    good="#007a59",
)
DARK = _palette(
    paper="#15181d",
    panel="#20252c",
    ink="#eef1f5",
    muted="#b6bfca",
    faint="#707b89",
    line="#353d48",
    accent="#56b4e9",
    second="#e69f00",
    mark="#ff8a47",
    good="#3fcf9f",
)


def ramp(values: Array, low: float, high: float) -> Array:
    """The colours of `values`, as uint8 with a last axis of red, green and blue."""
    wide = np.asarray(values, float)
    finite = np.isfinite(wide)
    shares = (np.where(finite, wide, low) - low) / (high - low) if high > low else np.full(wide.shape, 0.5)
    stops = np.array([channels_of(colour) for colour in RAMP])
    rgb = np.stack([np.interp(shares, np.linspace(0, 1, len(RAMP)), channel) for channel in stops.T], -1)
    return np.rint(np.where(finite[..., None], rgb, channels_of(NOT_FINITE))).astype(np.uint8)


def value_colours(value: float, low: float, high: float) -> tuple[str, str]:
    """The colour of a value's cell, and one for text that can be read on it."""
    rgb = ramp(np.asarray(value), low, high)
    return _hex(rgb), "#111" if rgb @ (0.299, 0.587, 0.114) > 125 else "#fff"
