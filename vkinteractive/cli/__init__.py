"""The `vkinteractive` command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from .. import __version__
from ..errors import Error
from .course import course
from .demo import demo
from .doctor import doctor
from .setup import setup


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("vkinteractive", description="Vulkan tensor graphs for Jupyter.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("setup", help="install the Vulkan loader, shaderc and a software driver")
    command.add_argument("--validation", action="store_true", help="also install Khronos's validation layer")
    command.set_defaults(run=setup)

    commands.add_parser("doctor", help="say what was found, and run a shader").set_defaults(run=doctor)

    command = commands.add_parser("demo", help="run a graph on a photograph; write result.png and report.html")
    command.add_argument("image", nargs="?", type=Path, help="any file that Pillow opens")
    command.add_argument("--out", type=Path, default=Path(), metavar="DIR", help="where to write (default: here)")
    command.set_defaults(run=demo)

    command = commands.add_parser("course", help="copy the lessons into a folder, overwriting nothing")
    command.add_argument("folder", type=Path, metavar="DIR", help="made if it does not exist")
    command.add_argument("--solutions", action="store_true", help="also copy the puzzles' solutions")
    command.set_defaults(run=course)

    arguments = vars(parser.parse_args((sys.argv[1:] if argv is None else argv) or ["--help"]))
    try:
        arguments.pop("run")(**arguments)
    except (Error, OSError) as error:
        print(f"vkinteractive: {error}", file=sys.stderr)
        return 1
    return 0
