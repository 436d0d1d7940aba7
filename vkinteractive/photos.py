"""Reads a photograph as a tensor's data."""

import os

import numpy as np

from .dtypes import Array
from .errors import Error


def load_photo(path: str | os.PathLike[str] | None = None, longest_side: int | None = None) -> Array:
    """Upright RGB from 0 to 1, as float32 of shape (1, 3, H, W). Transparent parts become white.

    With no path it is matplotlib's portrait of Grace Hopper. A photograph over `longest_side` is reduced.
    """
    from PIL import Image, ImageOps

    if path is None:
        from matplotlib.cbook import get_sample_data

        path = str(get_sample_data("grace_hopper.jpg", asfileobj=False))
    if not (isinstance(path, str | bytes | os.PathLike) or hasattr(path, "read")):
        raise Error(f"load_photo: it takes a path, got {path!r:.80}. Give a size as longest_side=.")
    try:
        with Image.open(path) as opened:
            image = ImageOps.exif_transpose(opened)
        if image.mode.startswith(("I", "F")):
            # Pillow's own conversion clips these at 255 and does not scale them.
            grey = np.asarray(image, np.float32)
            white = 65535 if image.mode != "F" else 1
            image = Image.fromarray(np.rint(255 * grey.clip(0) / max(white, float(grey.max()))).astype(np.uint8))
        image = image.convert("RGB") if image.mode == "LAB" else image
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise Error(f"cannot read {path} as a photograph: {error}") from None
    if longest_side:
        image.thumbnail((longest_side, longest_side))
    return np.ascontiguousarray(np.asarray(image).transpose(2, 0, 1)[None], np.float32) / np.float32(255)
