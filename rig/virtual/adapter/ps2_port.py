"""An FPGA machine's end of the PS/2 lines."""

from collections import deque

from rig.virtual.adapter.board import Board, Edge, Output
from rig.wires.ps2 import byte_of, frame_bits

_FRAME_BITS = 11
_LONGEST_BIT_S = 0.001
_INHIBIT_S = 110e-6
_COMMAND_DEADLINE_S = 0.02
_REACTION_S = 10e-6


class Ps2Port:
    """Bytes to and from a board's pins."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._data = 1
        self._heard: list[int] = []
        self._last_fall_s = 0.0
        self._commands: deque[list[int]] = deque()
        self._sending: list[int] = []
        """The levels to put on the data line, one at each fall of the clock."""
        self._inhibited = False
        self._due_s = 0.0

    def send(self, byte: int) -> None:
        self.send_bits(frame_bits(byte))

    def send_bits(self, bits: list[int]) -> None:
        # The start bit is the request itself. The last pulse is the keyboard's acknowledgement.
        self._commands.append([*bits[1:], 1])

    def advance(self, now_s: float, wanted_s: float) -> float:
        """Act on the lines, and say how far the board may run before the port must act again."""
        self._act(now_s)
        if self._commands or self._sending:
            return min(now_s + _REACTION_S, wanted_s)
        return wanted_s

    def _act(self, now_s: float) -> None:
        if self._inhibited:
            if now_s >= self._due_s:
                self._inhibited = False
                self._sending = self._commands.popleft()
                self._due_s = now_s + _COMMAND_DEADLINE_S
                self._board.pull_ps2(clock=False, data=True)
        elif self._sending:
            if now_s >= self._due_s:
                self._sending = []
                self._board.pull_ps2(clock=False, data=False)
        elif self._commands and (not self._heard or now_s - self._last_fall_s > _LONGEST_BIT_S):
            self._inhibited = True
            self._due_s = now_s + _INHIBIT_S
            self._board.pull_ps2(clock=True, data=False)

    def see(self, edge: Edge) -> int | None:
        """The byte that this edge completes, if any."""
        if edge.output is Output.PS2_DATA:
            self._data = 1 - edge.value
        if edge.output is not Output.PS2_CLOCK or not edge.value or self._inhibited:
            return None
        if self._sending:
            self._board.pull_ps2(clock=False, data=not self._sending.pop(0))
            return None
        if edge.time_s - self._last_fall_s > _LONGEST_BIT_S:
            self._heard = []
        self._last_fall_s = edge.time_s
        self._heard.append(self._data)
        if len(self._heard) < _FRAME_BITS:
            return None
        bits, self._heard = self._heard, []
        return byte_of(bits)
