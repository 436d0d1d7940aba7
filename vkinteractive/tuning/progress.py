"""The progress bar of what-ifs and tuning."""

from collections.abc import Iterable, Sequence

from ..progress import progress_bar


def progress[T](title: str, steps: Sequence[T], shows: bool = True) -> Iterable[T]:
    return progress_bar(iterable=steps, desc=title) if shows and steps else steps
