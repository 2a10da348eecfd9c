"""Reads a device in a thread of its own, since any call to a device may hang."""

import threading
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Generic, TypeVar

from rig.errors import BenchFault

OPEN_DEADLINE_S = 10
READ_DEADLINE_S = 4
"""How long a source of video or sound may take to open, and to give its next piece."""
GRACE_S = 1.0
"""How much longer than those its reader waits, so that the source's exact complaint comes first."""

_Piece = TypeVar("_Piece")


class Drain(Generic[_Piece]):
    """A thread that hands each piece from a source to `take`, until it is closed or fails.

    `take` is called with `changed` held, and then all who wait on that are woken.
    """

    def __init__(
        self,
        name: str,
        pieces: Generator[_Piece, None, None],
        take: Callable[[_Piece], None],
        ended: str,
    ) -> None:
        self.changed = threading.Condition()
        self.failure: Exception | None = None
        """Why no more will come, for the thread that waits to raise."""
        self.is_closing = False
        self._thread = threading.Thread(
            target=self._run, args=[pieces, take, ended], name=name, daemon=True
        )
        self._thread.start()

    def close(self, within_s: float) -> None:
        """Ask the thread to stop. One that is stuck in its device is left behind."""
        self.is_closing = True
        self._thread.join(within_s)

    def _run(
        self, pieces: Generator[_Piece, None, None], take: Callable[[_Piece], None], ended: str
    ) -> None:
        try:
            with closing(pieces):
                for piece in pieces:
                    if self.is_closing:
                        break
                    with self.changed:
                        take(piece)
                        self.changed.notify_all()
            raise BenchFault(ended)
        except Exception as error:  # noqa: BLE001 - raised again in the thread that waits
            with self.changed:
                self.failure = error
                self.changed.notify_all()
