"""Proof that the validation layer, and its synchronization checks, really watch this suite."""

from dataclasses import replace

import vkinteractive as vki
from vkinteractive.gpu.instance import validation_messages


def test_a_missing_barrier_is_reported():
    graph = vki.ComputeGraph("buffer", fuse=False)
    graph.input([1.0]).neg().neg().output("y")
    plan = graph.plan()
    careless = replace(plan, dispatches=tuple(replace(dispatch, barriers=()) for dispatch in plan.dispatches))
    graph.session.borrow(careless, graph.session.execute)
    assert any("READ_AFTER_WRITE" in message for message in validation_messages)
    validation_messages.clear()
