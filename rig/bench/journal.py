"""A running account of what the host did on the wires, for whoever is listening."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from rig.wires.ends import Clock

Listener: TypeAlias = Callable[[float, str, str], None]
"""Told the time, the channel (such as `keys` or `adapter>`) and one line of text."""


class Journal:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._listeners: list[Listener] = []

    def note(self, channel: str, text: str) -> None:
        for listener in self._listeners:
            listener(self._clock.now_s(), channel, text)

    @contextmanager
    def listening(self, listener: Listener) -> Iterator[None]:
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)
