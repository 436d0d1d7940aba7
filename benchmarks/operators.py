"""Every operator over layouts, dtypes and sizes, worst first."""

import argparse
import csv
import itertools
import multiprocessing
import os
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from tqdm import tqdm

import vkinteractive as vki
from tests.helpers import DTYPES, LAYOUTS
from vkinteractive.ops import OPERATORS, Operator

from .bandwidth import copy_rate
from .measure import table
from .sweep.calls import Size, cases_for, is_arithmetic, sizes_for
from .sweep.tiles import TiledCase, tiled_case
from .sweep.trial import Row, Trial

EACH = 6
MOST_WORKERS = 12
# Twice an H100's cache.
LEAST_LARGE_BYTES = 100 * 2**20


def scaled(size: Size, dtype: str, is_software: bool) -> Size:
    """The software driver gets a fifth of each axis."""
    counts = [-(-count // 5) for count in size.counts] if is_software else list(size.counts)
    if size.counts[size.stretch] > 1:
        counts[size.stretch] *= 4 // np.dtype(dtype).itemsize
    return size._replace(counts=tuple(counts))


def trials_of(operator: Operator, seed: int = 0) -> Iterator[tuple[Trial, str, str]]:
    """Every combination that the operator takes. The next is always of the call, size, dtype and layout least seen."""
    is_software, sizes = vki.ComputeGraph().device.is_software, sizes_for(operator)
    calls = max(len(cases_for(operator, np.ones(size.tile, np.float32))) for size in sizes.values())
    waiting = list(itertools.product(range(calls), sizes, DTYPES, LAYOUTS))
    random.Random(f"{operator.name} {seed}").shuffle(waiting)
    seen: Counter[Any] = Counter({"float32": -2, "float16": -1, "small": 1, "sheet": 1})

    @cache
    def case_for(number: int, size: str, dtype: str) -> TiledCase | None:
        if not takes(operator, number, sizes[size], dtype):
            return None
        # Unless its rows repeat, the sheet's reference is as large as the sheet.
        needs_axis = sizes[size].stretch if size == "sheet" else None
        return tiled_case(operator, number, scaled(sizes[size], dtype, is_software), dtype, needs_axis)

    while waiting:
        chosen = min(waiting, key=lambda combination: sum(map(seen.__getitem__, combination)))
        waiting.remove(chosen)
        number, size, dtype, layout = chosen
        try:
            case = case_for(number, size, dtype)
            trial = case and Trial(case, *layout)
        except vki.Error:
            continue
        least_bytes = 0 if size == "small" else 1 if is_software or is_arithmetic(operator) else LEAST_LARGE_BYTES
        if trial and trial.moved_bytes() >= least_bytes:
            seen.update(chosen)
            yield trial, dtype, size
        else:
            waiting = [combination for combination in waiting if combination[:3] != chosen[:3]]


def takes(operator: Operator, number: int, size: Size, dtype: str) -> bool:
    """Asked of one tile, as the NumPy references do not check their arguments."""
    graph = vki.ComputeGraph()
    try:
        cases_for(operator, np.ones(size.tile, dtype))[number].record(graph, operator.aten_names[0], graph.input)
    except (vki.Error, IndexError):
        return False
    return True


def share_device(lock: Any) -> None:
    """Workers compile side by side, and have the device one at a time."""
    global DEVICE_LOCK
    DEVICE_LOCK = lock


def first_rows(name: str, count: int | None, seed: int) -> list[Row]:
    operator = next(operator for operator in OPERATORS if operator.name == name)
    trials = itertools.islice(trials_of(operator, seed), count)
    return [trial.row(dtype, size, lambda: DEVICE_LOCK) for trial, dtype, size in trials]


def sweep(names: Sequence[str] = (), count: int | None = EACH, seed: int = 0) -> list[Row]:
    names = names or [operator.name for operator in OPERATORS]
    copy_rate()  # First, because CUDA holds the clocks up once it has started.
    context = multiprocessing.get_context("spawn")
    workers = 1 if vki.ComputeGraph().device.is_software else min(os.cpu_count() or 1, MOST_WORKERS, len(names))
    with ProcessPoolExecutor(workers, context, share_device, [context.Lock()]) as pool:
        found = pool.map(partial(first_rows, count=count, seed=seed), names)
        return sorted(itertools.chain.from_iterable(tqdm(found, total=len(names), disable=None)), key=badness)


def badness(row: Row) -> tuple[int, float]:
    """The kind of row, and a figure that is lowest for the worst of that kind."""
    if row.us is None:
        return 0, 0
    if row.size == "small":
        return 3, -row.us
    return (2, 2 * row.multiplications / row.us / 1e6) if row.multiplications else (1, row.bytes / row.us / 1000)


def summary(rows: Sequence[Row]) -> str:
    wrong, large, products, small = ([row for row in rows if badness(row)[0] == kind] for kind in range(4))
    parts = [f"{len(rows):,} calls of {len({row.operator for row in rows})} operators, {len(wrong)} of them wrong."]

    def share(row: Row) -> float:
        return badness(row)[1] / copy_rate()

    def worst(chosen: Sequence[Row], count: int, columns: dict[str, Any]) -> None:
        """One row for each operator."""
        firsts = [row for row in chosen if row is next(other for other in chosen if other.operator == row.operator)]
        lines = [(*row[:4], *(cell(row) for cell in columns.values())) for row in firsts[:count]]
        parts.extend([table(("Operator", "Arguments", "dtype", "Layout", *columns), lines)] if lines else [])

    by_dtype = {dtype: [share(row) for row in large if row.dtype == dtype] for dtype in DTYPES}
    lines = [
        (dtype, len(each), *(f"{part:.0%}" for part in (median(each), np.mean(np.less(each, 0.6)), min(each))))
        for dtype, each in by_dtype.items()
        if each
    ]
    parts.append(table(("Large calls", "Count", "Median share of a copy", "Under 60%", "Worst"), lines))
    worst(wrong, len(wrong), {"Result": lambda _: "wrong"})
    padded = {"With padding": lambda row: f"{share(row) * row.padded_bytes / row.bytes:.0%}"}
    worst(large, 18, {"Of a copy": lambda row: f"{share(row):.0%}", **padded})
    worst(products, 4, {"TFLOP/s": lambda row: badness(row)[1]})
    worst(small, 4, {"Dispatches": lambda row: row.dispatches, "µs": lambda row: row.us})
    if small:
        parts.append(f"The median small call takes {median(row.us for row in small):.3g} µs.")
    return "\n\n".join(parts)


def report() -> str:
    return summary(sweep())


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.operators", description=__doc__)
    parser.add_argument("names", nargs="*", choices=[operator.name for operator in OPERATORS], metavar="OPERATOR")
    parser.add_argument("--each", type=int, default=EACH, help="how many combinations of each operator")
    parser.add_argument("--all", action="store_const", const=None, dest="each", help="every combination")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--csv", type=Path, help="a file for all the rows")
    arguments = parser.parse_args()
    rows = sweep(arguments.names, arguments.each, arguments.seed)
    if arguments.csv:
        with arguments.csv.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([Row._fields, *rows])
    print(summary(rows))


if __name__ == "__main__":
    main()
