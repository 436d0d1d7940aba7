"""What the host spends before a result: importing, building, planning and compiling."""

import os
import subprocess
import sys
import tempfile
from statistics import median
from time import perf_counter

import numpy as np

import vkinteractive as vki
from vkinteractive.gpu.native import runtime_folder

from .measure import table

FIRST_RESULT = "import vkinteractive as vki; vki.ComputeGraph().input([1.0]).relu().numpy()"
RESNET = """
import time, torch, torchvision, vkinteractive as vki
image = torch.randn(1, 3, 224, 224)
program = torch.export.export(torchvision.models.resnet50().eval(), (image,))
start = time.perf_counter()
vki.from_torch(program).run(image)
print(time.perf_counter() - start)
"""
STEPS = ("relu", "neg", "sigmoid", "hardswish")


def process_ms(script: str) -> float:
    def once() -> float:
        start = perf_counter()
        subprocess.run([sys.executable, "-c", script], check=True)
        return 1000 * (perf_counter() - start)

    return median(once() for _ in range(5))


def resnet_ms() -> list[float]:
    """With no cache, the driver's included, and then with those that the first process left."""
    with tempfile.TemporaryDirectory() as cache:
        variables = {"XDG_CACHE_HOME": cache, "__GL_SHADER_DISK_CACHE_PATH": cache}
        environment = {**os.environ, **variables, "VKINTERACTIVE_RUNTIME": str(runtime_folder())}
        command = [sys.executable, "-c", RESNET]
        return [1000 * float(subprocess.check_output(command, env=environment).split()[-1]) for _ in range(2)]


def growth(count: int, fuse: bool) -> list[float]:
    """Milliseconds to build, to the first result, to draw, and from one more node to its result."""
    marks = [perf_counter()]
    graph = vki.ComputeGraph(fuse=fuse)
    y = graph.input(np.ones((1, 4, 8, 8), np.float32))
    for number in range(count):
        y = getattr(y, STEPS[number % len(STEPS)])()
    y.output("y")
    for step in (graph.run, graph._repr_html_, lambda: y.abs().numpy()):
        marks.append(perf_counter())
        step()
    return (1000 * np.diff([*marks, perf_counter()])).tolist()


def report() -> str:
    cold, warm = resnet_ms()
    rows = [
        ("A process that imports NumPy", process_ms("import numpy")),
        ("A process that imports vkinteractive", process_ms("import vkinteractive")),
        ("A process to its first result, caches warm", process_ms(FIRST_RESULT)),
        ("ResNet-50 from an ExportedProgram to its first result, caches cold", cold),
        ("The same, caches warm", warm),
    ]
    sizes = [(count, fuse) for fuse in (True, False) for count in (100, 1000, 10_000)]
    for size in sizes[:2]:
        growth(*size)
    scaling = [(f"{count:,}, {'fused' if fuse else 'unfused'}", *growth(count, fuse)) for count, fuse in sizes]
    header = ("Nodes in a chain, ms", "Build", "First result", "Draw", "One more node")
    return f"{table(('Start-up', 'ms'), rows)}\n\n{table(header, scaling)}"
