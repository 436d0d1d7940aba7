"""`vkinteractive demo`."""

from pathlib import Path

import numpy as np

from ..builder.graph import ComputeGraph
from ..photos import load_photo

# A larger photograph is reduced to this many pixels along its longer side.
_LONGEST_SIDE = 2048


def demo(image: Path | None, out: Path) -> None:
    from PIL import Image

    from ..views.survey import Survey
    from ..views.text import duration

    graph = ComputeGraph()
    x = graph.input(load_photo(image, longest_side=_LONGEST_SIDE), name="photo")
    x.permute(0, 1, 3, 2).upsample_nearest2d(scale_factors=2).hardswish().sqrt().output("result")
    result = graph.run()["result"]
    pixels = np.rint(255 * result[0].transpose(1, 2, 0).clip(0, 1)).astype(np.uint8)
    out.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(out / "result.png")
    graph.save_html(out / "report.html")
    print(f"Ran {Survey(graph).title} on {graph.device.name}, in {duration(graph.profile().total_us)}.")
    print(f"Wrote {out / 'result.png'} and {out / 'report.html'}.")
