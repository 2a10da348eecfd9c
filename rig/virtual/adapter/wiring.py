"""The wires from the adapter's board to the Spectrum, with the mistakes that a builder may make."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from rig.spectrum.keys import KEYS_PER_HALF_ROW, Joy, Key
from rig.virtual.adapter.board import Board, Edge, Output, switch_of
from rig.virtual.adapter.ps2_port import (
    UNO_KEY_MAPS,
    KeyDecoder,
    NextKeys,
    Ps2Port,
    UnoKeyMap,
    UnoKeys,
)
from rig.virtual.adapter.twin import Twin
from rig.virtual.connectors import Burst, Change, Signal
from rig.wires.adapter import Interface


@dataclass(frozen=True)
class Miswiring:
    """The mistakes that a builder may have made, for the doctor to find."""

    swapped_rows: tuple[int, int] | None = None
    """Two half-rows whose wires are exchanged, numbered as in Key.half_row."""
    dead_column: int | None = None
    """A column whose wire is broken, numbered as in Key.bit."""
    no_ear: bool = False
    no_reset: bool = False
    no_joystick: bool = False
    no_frame_wire: bool = False
    ps2_to_mouse: bool = False
    """Whether the socket's main pins go to the mouse's port, as on a Next with `ps2=1`."""

    def reached(self, key: Key) -> int:
        """The bit of Signal.MATRIX that the switch meant for `key` really closes, if any."""
        if key.bit == self.dead_column:
            return 0
        half_row = key.half_row
        if self.swapped_rows and half_row in self.swapped_rows:
            half_row = sum(self.swapped_rows) - half_row
        return 1 << half_row * KEYS_PER_HALF_ROW + key.bit


class VirtualAdapter:
    """Turns a board's pins into the Spectrum's signals. Over PS/2 no switch reaches a key.

    `frame_s` fits the frame wire, to a machine whose interrupts come at each multiple of it.
    """

    def __init__(
        self,
        board: Board,
        interface: Interface,
        relay: bool,
        miswiring: Miswiring,
        uno_key_map: UnoKeyMap,
        frame_s: float | None,
    ) -> None:
        self.board = board
        self.frame_s = None if miswiring.no_frame_wire else frame_s
        self._has_power = True
        self._miswiring = miswiring
        self._now_s = 0.0
        self._ps2_port = Ps2Port(board)
        decoders: dict[Interface, KeyDecoder] = {
            Interface.PS2_NEXT: NextKeys(self._ps2_port.send),
            Interface.PS2_UNO: UnoKeys(uno_key_map),
        }
        self._ps2 = None if miswiring.ps2_to_mouse else decoders.get(interface)
        self._levels = dict.fromkeys((Signal.MATRIX, Signal.JOYSTICK, Signal.RESET), 0)
        self._has_matrix = not interface.is_ps2
        wires = {switch_of(key): miswiring.reached(key) for key in Key}
        stick = {} if miswiring.no_joystick else {switch_of(joy): 1 << joy.bit for joy in Joy}
        wired = {
            Output.EAR: not miswiring.no_ear,
            Output.RESET: not interface.is_ps2 and not miswiring.no_reset,
            Output.RELAY: relay,
        }
        self._unwired = tuple(output for output, fitted in wired.items() if not fitted)
        # Cached, because the `keys` link goes through the same 32 states over and over.
        self._reached = cache(lambda closed: (_through(wires, closed), _through(stick, closed)))

    def hear(self, burst: Burst) -> None:
        self.board.hear(burst)

    def take_sent(self) -> Sequence[tuple[float, int]]:
        return self.board.take_sent()

    def restart(self) -> None:
        """Restart the board, as opening its port or a dip in its supply does."""
        self.board.restart()

    def run_until(self, time_s: float) -> Sequence[Change]:
        changes: list[Change] = []
        if self.frame_s and self._has_power:
            first, last = (math.floor(each_s / self.frame_s) for each_s in (self._now_s, time_s))
            for frame in range(first + 1, last + 1):
                self.board.interrupt(frame * self.frame_s)
        while self._now_s < time_s:
            self._now_s = self._ps2_port.advance(self._now_s, time_s)
            changes += self._changes(self.board.run_until(self._now_s))
        return changes

    def _changes(self, edges: Iterable[Edge]) -> Iterator[Change]:
        for edge in edges:
            time_s, output, value = edge
            if output in self._unwired:
                continue
            if output is Output.SWITCHES:
                yield from self._switch_changes(value, time_s)
            elif output is Output.EAR:
                yield Change(time_s, Signal.EAR, value)
            elif output is Output.RESET:
                yield Change(time_s, Signal.RESET, value)
            elif output is Output.RELAY:
                self._has_power = not value
                yield Change(time_s, Signal.POWER, 1 - value)
            elif self._ps2 and (byte := self._ps2_port.see(edge)) is not None:
                self._ps2.take(byte)
                yield from self._ps2_changes(self._ps2, time_s)

    def _switch_changes(self, closed: int, time_s: float) -> Iterator[Change]:
        matrix, joystick = self._reached(closed)
        yield from self._set(Signal.JOYSTICK, joystick, time_s)
        if self._has_matrix:
            yield from self._set(Signal.MATRIX, matrix, time_s)

    def _ps2_changes(self, ps2: KeyDecoder, time_s: float) -> Iterator[Change]:
        resetting = ps2.resetting and not self._miswiring.no_reset
        yield from self._set(Signal.MATRIX, ps2.matrix, time_s)
        yield from self._set(Signal.RESET, int(resetting), time_s)
        if ps2.joystick is not None:
            yield from self._set(Signal.JOYSTICK, ps2.joystick, time_s)

    def _set(self, signal: Signal, value: int, time_s: float) -> Iterator[Change]:
        if value != self._levels[signal]:
            self._levels[signal] = value
            yield Change(time_s, signal, value)


_WELL_WIRED = Miswiring()


def make_adapter(
    interface: Interface = Interface.MT8808,
    *,
    relay: bool = False,
    seed: int = 0,
    key_faults: float = 0.0,
    miswiring: Miswiring = _WELL_WIRED,
    board: Board | None = None,
    uno_key_map: UnoKeyMap = UNO_KEY_MAPS["built-in"],
    frame_s: float | None = None,
) -> VirtualAdapter:
    """Wire up an adapter: `board`, or else a twin of the firmware.

    `key_faults` is the chance that the twin loses or doubles a press.
    """
    if board is not None and key_faults:
        raise ValueError("Only the twin can lose or double a press.")
    board = board or Twin(key_faults, seed)
    return VirtualAdapter(board, interface, relay, miswiring, uno_key_map, frame_s)


def _through(wires: Mapping[int, int], closed: int) -> int:
    """The bits that the closed crosspoints reach."""
    return sum(bit for switch, bit in wires.items() if closed & switch)
