import numpy as np
import pytest

from vkinteractive.planning import Dispatch, Plan
from vkinteractive.tuning import memory
from vkinteractive.tuning.timer import Timer


@pytest.fixture(autouse=True)
def stored(monkeypatch):
    """Stands in for the disk, which must not learn from made-up times."""

    class Cache(dict):
        load, store = dict.get, dict.__setitem__

    monkeypatch.setattr(memory, "disk_cache", cache := Cache())
    return cache


@pytest.fixture
def timed_by(monkeypatch):
    """Makes each dispatch take `cost(dispatch)`, and gives the list of jobs that get timed."""

    def install(cost, noise=0):
        jobs_timed = []

        def time(job):
            return (
                sum(map(cost, job.dispatches))
                if isinstance(job, Plan)
                else cost(job)
                if isinstance(job, Dispatch)
                else 0
            )

        def samples_us(_, jobs, rounds):
            jobs_timed.extend(jobs)
            return np.outer(1 + noise * np.linspace(-1, 1, rounds), list(map(time, jobs)))

        monkeypatch.setattr(Timer, "samples_us", samples_us)
        return jobs_timed

    return install
