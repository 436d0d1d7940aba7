"""The puzzles and pictures of the lessons in notebooks/."""

from typing import Any

from ..errors import one_of
from . import layouts, moves, running, shaders
from .drawings import show_move, show_photos, show_workgroups
from .puzzles import Verdict

__all__ = ["puzzle", "show_move", "show_photos", "show_workgroups"]

PUZZLES = {**layouts.PUZZLES, **moves.PUZZLES, **running.PUZZLES, **shaders.PUZZLES}


def puzzle(name: str, answer: Any = ..., *more: Any) -> Verdict:
    """Asks a puzzle's question. With an answer, it also says whether that is right, and draws what is wrong."""
    return PUZZLES[one_of("puzzle", name, PUZZLES)].attempt(name, (answer, *more) if more else answer)
