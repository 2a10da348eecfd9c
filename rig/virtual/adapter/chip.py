"""The twin's time and pins."""

from collections import deque
from collections.abc import Generator
from typing import TypeAlias, TypeVar

from rig.virtual.adapter.board import Edge, Output

_Result = TypeVar("_Result")
Task: TypeAlias = Generator[float, None, _Result]
"""Code that takes time. It yields when it wants to be woken, and may be woken sooner."""


class Chip:
    def __init__(self) -> None:
        self.now_s = 0.0
        self.edges: deque[Edge] = deque()
        """In order. Some may lie a little ahead of now."""
        self.levels = dict.fromkeys(Output, 0)
        self.machine_pulls_clock = False
        self.machine_pulls_data = False

    def set(self, output: Output, value: int) -> None:
        if value != self.levels[output]:
            self.levels[output] = value
            self.edges.append(Edge(self.now_s, output, value))

    def spin(self, seconds: float) -> Task[None]:
        """A wait that nothing cuts short."""
        end_s = self.now_s + seconds
        while self.now_s < end_s:
            yield end_s
