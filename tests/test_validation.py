"""Proof that the validation layer, and its synchronization checks, really watch this suite."""

from dataclasses import replace

import pytest

import vkinteractive as vki
from vkinteractive.gpu.instance import validation_messages

from .helpers import gpu_limits, limits, watched_limits


@pytest.mark.parametrize(
    ("storage", "device_limits"), [("texture3d", limits), ("buffer", watched_limits), ("buffer", gpu_limits)]
)
def test_a_missing_barrier_is_reported(storage, device_limits):
    graph = vki.ComputeGraph(storage, fuse=False, limits=device_limits())
    graph.input([1.0]).neg().neg().output("y")
    plan = graph.plan()
    careless = replace(plan, dispatches=tuple(replace(dispatch, barriers=()) for dispatch in plan.dispatches))
    graph.session.borrow(careless, graph.session.execute)
    assert any("READ_AFTER_WRITE" in message for message in validation_messages)
    validation_messages.clear()
