import os

import numpy as np
import pytest

import vkinteractive as vki

from . import browser as browsers


@pytest.fixture
def graph():
    """x → permute → y (upsampled), where each element of x is its own number."""
    graph = vki.ComputeGraph()
    x = graph.input(np.arange(36, dtype="float32").reshape(1, 6, 2, 3), name="x")
    x.permute(0, 1, 3, 2).upsample_nearest2d(scale_factors=(1, 2)).output("y")
    return graph


@pytest.fixture(scope="module")
def browser():
    if not browsers.find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the browser tests need chromium on PATH")
    with browsers.chromium() as started:
        yield started


@pytest.fixture
def page(browser):
    """Fails the test on any console error, and on any request to another host."""
    page, faults = browsers.watched_page(browser)
    yield page
    page.close()
    assert not faults
