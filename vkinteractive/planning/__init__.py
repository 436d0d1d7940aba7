"""Turns values into a plan: dispatches, barriers and memory slots. Pure functions of a device's limits."""

from .plan import Dispatch, Hazard, Lifetime, Plan, Transfer
from .planner import make_plan

__all__ = ["Dispatch", "Hazard", "Lifetime", "Plan", "Transfer", "make_plan"]
