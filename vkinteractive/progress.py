"""The progress bar of every long job."""

import threading
from typing import Any


def progress_bar(**options: Any) -> Any:
    """A tqdm bar that leaves nothing behind: neither its line nor a process."""
    from tqdm.auto import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        # tqdm's own lock is multiprocessing's, which starts a tracker process that outlives the job.
        _lock = threading.RLock()

    return Bar(leave=False, **options)
