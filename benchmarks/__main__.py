"""Runs the benchmarks and prints their tables. With --write, puts them into docs/performance.md."""

import argparse
import re
import sys
import traceback
from pathlib import Path
from pkgutil import resolve_name
from time import perf_counter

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
    "sorting": "sorting:report",
    "models": "models:report",
    "compiled": "compiled:report",
    "tuning": "tuning:report",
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
    failed = []
    for section in arguments.sections or re.findall(rf"<!-- {kind} (\S+) -->", PAGE.read_text(encoding="utf-8")):
        marker = f"<!-- {kind} {section} -->"
        start = perf_counter()
        try:
            text = resolve_name(f"benchmarks.{SECTIONS[section]}")()
        except Exception:
            traceback.print_exc()
            failed.append(section)
            continue
        print(f"{section} took {perf_counter() - start:.0f} s", file=sys.stderr)
        block = f"{marker}\n{text}\n\nOn {device.name}.\n<!-- end -->"
        print(block, end="\n\n", flush=True)
        before, found, after = PAGE.read_text(encoding="utf-8").partition(marker)
        if arguments.write and found:
            PAGE.write_text(before + block + after.partition("<!-- end -->")[2], encoding="utf-8")
    if failed:
        sys.exit(f"These sections failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
