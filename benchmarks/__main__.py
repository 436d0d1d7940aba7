"""Runs the benchmarks and prints their tables. With --write, puts them into docs/performance.md."""

import argparse
import re
from pathlib import Path
from pkgutil import resolve_name

import vkinteractive as vki

SECTIONS = {
    "latency": "latency:report",
    "pointwise": "bandwidth:pointwise",
    "layouts": "bandwidth:layout_changes",
    "permutes": "bandwidth:permutes",
    "awkward": "bandwidth:awkward",
    "round-trip": "bandwidth:round_trip",
    "operators": "operators:report",
    "reductions": "reductions:report",
    "products": "products:report",
    "models": "models:report",
    "startup": "startup:report",
    "endurance": "endurance:report",
    "explorer": "explorer:report",
    "debugging": "debugging:report",
}
PAGE = Path(__file__).parent.parent / "docs/performance.md"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", choices=SECTIONS, help="default: those that the page has for the device")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    device = vki.ComputeGraph().device
    kind = "software" if device.is_software else "gpu"
    for section in arguments.sections or re.findall(rf"<!-- {kind} (\S+) -->", PAGE.read_text(encoding="utf-8")):
        marker = f"<!-- {kind} {section} -->"
        block = f"{marker}\n{resolve_name(f'benchmarks.{SECTIONS[section]}')()}\n\nOn {device.name}.\n<!-- end -->"
        print(block, end="\n\n", flush=True)
        before, found, after = PAGE.read_text(encoding="utf-8").partition(marker)
        if arguments.write and found:
            PAGE.write_text(before + block + after.partition("<!-- end -->")[2], encoding="utf-8")


if __name__ == "__main__":
    main()
